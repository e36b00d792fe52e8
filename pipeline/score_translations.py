"""Score a run's predictions against the raw references of its corpus's test split.

python pipeline/score_translations.py --predictions predictions/test.jsonl --corpus results/paper/corpora/vatex \\
    --language zh --metrics bleu chrf --scores scores/test.json
"""

from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.predictions import prediction_details, read_predictions
from vidgloss.artifacts.scores import write_translation_scores
from vidgloss.cli.stage import run_stage
from vidgloss.evaluation.scoring import score_split


def main(predictions: Path, corpus: Path, language: str, metrics: list[str], scores: Path) -> None:
    rows = Corpus(corpus).read("test").to_pylist()
    said = read_predictions(predictions, [row["id"] for row in rows])
    hypotheses, cut = [row["text"] for row in said], sum(row.get("cut", False) for row in said)
    mask_rate = prediction_details(predictions).get("mask_rate")
    write_translation_scores(scores, score_split(hypotheses, rows, language, mask_rate, cut, metrics))


if __name__ == "__main__":
    run_stage(main)
