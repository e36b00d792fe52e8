"""Score a run's predictions with COMET, against the test split's references and unmasked sources.

python pipeline/score_comet.py --predictions test.jsonl --corpus corpora/vatex --pair en-zh \\
    --model Unbabel/wmt22-comet-da --batch-size 32 --cache results/cache --scores test.comet.json
"""

from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.predictions import read_predictions
from vidgloss.cli.stage import run_stage
from vidgloss.evaluation.comet import open_comet
from vidgloss.runs import languages_of


def main(
    predictions: Path,
    corpus: Path,
    pair: str,
    model: str,
    batch_size: int,
    cache: Path,
    scores: Path,
    python: Path | None = None,
) -> None:
    ids, sources, references = Corpus(corpus).read("test", ["id", *languages_of(pair)]).to_pydict().values()
    samples = [
        {"src": source, "mt": prediction["text"], "ref": reference}
        for source, prediction, reference in zip(sources, read_predictions(predictions, ids), references, strict=True)
    ]
    with open_comet(model, python, cache, batch_size) as comet:
        comet.score(ids, samples).write(scores)


if __name__ == "__main__":
    run_stage(main)
