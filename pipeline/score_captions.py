"""Score every system's captions of val_1, and the best constant caption. One job, because METEOR is slow to start.

python pipeline/score_captions.py --corpus corpora/activitynet --predictions captioning/av/*/predictions \
    --scores captioning/scores
"""

from pathlib import Path

from tqdm import tqdm

from vidgloss.artifacts.caption_scores import write_caption_scores
from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.files import atomic_folder
from vidgloss.artifacts.predictions import prediction_details, read_predictions
from vidgloss.catalog.policies import CONSTANT
from vidgloss.cli.stage import run_stage
from vidgloss.evaluation.caption_latency import score_system
from vidgloss.evaluation.captions import CaptionScorer
from vidgloss.inference.events import read_events


def main(corpus: Path, predictions: list[Path], scores: Path) -> None:
    train, validation, test = (read_events(Corpus(corpus), split) for split in ("train", "validation", "test"))
    files, ids = [file for run in predictions for file in sorted(run.glob("*.jsonl"))], [row["id"] for row in test]
    with CaptionScorer() as scorer, atomic_folder(scores) as folder:
        constant = CONSTANT.load()([event["text"] for event in train], validation, scorer)
        scorer.prepare(row["text"] for file in files for row in read_predictions(file))
        rows = [{"text": constant, "emitted": event["start"]} for event in test]
        write_caption_scores(folder / f"{CONSTANT.name}.json", score_system(test, rows, {"text": constant}, scorer))
        for file in tqdm(files, unit="system", disable=None):
            scored = score_system(test, read_predictions(file, ids), prediction_details(file), scorer)
            modality, role = file.parts[-4:-2]
            write_caption_scores(folder / modality / role / f"{file.stem}.json", scored)


if __name__ == "__main__":
    run_stage(main)
