"""Score a run's predictions against the raw references of its corpus's test split.

python pipeline/score_translations.py --predictions predictions/test.jsonl --corpus results/paper/corpora/vatex \\
    --language zh --scores scores/test.json
"""

from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.predictions import prediction_details, read_predictions
from vidgloss.artifacts.scores import TranslationScores, clip_of, write_translation_scores
from vidgloss.cli.stage import run_stage
from vidgloss.evaluation.translation import score_translations


def main(predictions: Path, corpus: Path, language: str, scores: Path) -> None:
    rows = Corpus(corpus).read("test").to_pylist()
    ids = [row["id"] for row in rows]
    hypotheses = [prediction["text"] for prediction in read_predictions(predictions, ids)]
    metrics = score_translations(hypotheses, [row[language] for row in rows], language)
    result = TranslationScores(
        bleu=metrics["bleu"].value,
        chrf=metrics["chrf"].value,
        signatures={name: score.signature for name, score in metrics.items()},
        mask_rate=prediction_details(predictions).get("mask_rate"),
        ids=ids,
        clips=[clip_of(row) for row in rows],
        counts={name: score.counts for name, score in metrics.items()},
    )
    write_translation_scores(scores, result)


if __name__ == "__main__":
    run_stage(main)
