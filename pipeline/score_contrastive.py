"""Whether a model finds each test row's translation likelier than its contrastive one.

python pipeline/score_contrastive.py --model model --corpus corpora/talks --features features/talks \\
    --source tokens/pieces/talks/en-none --language de --scores scores/test.contrastive.json
"""

from dataclasses import replace
from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.features import FeatureStore
from vidgloss.artifacts.scores import write_translation_scores
from vidgloss.artifacts.tokens import Sentences, read_details, read_split
from vidgloss.cli.stage import run_stage
from vidgloss.errors import UserError
from vidgloss.evaluation.contrastive import contrastive_score
from vidgloss.evaluation.scoring import split_scores
from vidgloss.inference.sources import Clips, Sources
from vidgloss.inference.translation import score_tokens
from vidgloss.inference.translator import Translator
from vidgloss.settings.extra_columns import CONTRASTIVE


def main(model: Path, corpus: Path, source: Path, language: str, scores: Path, features: Path | None = None) -> None:
    data, text = Corpus(corpus), read_split(source, "test")
    test = data.read("test").to_pylist()
    if not (places := [place for place, row in enumerate(test) if row[CONTRASTIVE]]):
        raise UserError(f"No test row has a wrong translation. Check corpora.{data.name}.columns.{CONTRASTIVE}.")
    clips = Clips.of_corpus(data, "test", FeatureStore(features)) if features else None
    clips = replace(clips, of_sentence=clips.of_sentence[places]) if clips else None
    sources, rows = Sources(Sentences.of([text[place] for place in places]), clips), [test[place] for place in places]
    translator, means = Translator(model), []
    for column in (language, CONTRASTIVE):
        targets = Sentences.of(translator.tokenizer.encode([row[column] for row in rows], language))
        means.append(score_tokens(translator.network, translator.recipe, sources, targets))
    mask_rate = read_details(source)["mask_rates"]["test"]
    write_translation_scores(scores, split_scores({CONTRASTIVE: contrastive_score(*means)}, rows, mask_rate))


if __name__ == "__main__":
    run_stage(main)
