"""Store a student's probability of emitting at every poll of val_2 and val_1, so that any F is read from one pass.

python pipeline/detect_ends.py --model captioning/av/student-s0.6/model --corpus corpora/activitynet \
    --video features/activitynet-video --audio features/activitynet-audio \
    --probabilities captioning/av/student-s0.6/probabilities
"""

from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.files import atomic_folder
from vidgloss.cli.stage import run_stage
from vidgloss.inference.captioning import CaptionModel
from vidgloss.inference.events import Events, read_events, write_probabilities


def main(model: Path, corpus: Path, video: Path, probabilities: Path, audio: Path | None = None) -> None:
    student = CaptionModel.load(model)
    stores = student.open_stores(video=video, audio=audio)
    with atomic_folder(probabilities) as folder:
        for split in ("validation", "test"):
            events = Events(read_events(Corpus(corpus), split), stores)
            write_probabilities(folder / f"{split}.jsonl", events, student.detect(events))


if __name__ == "__main__":
    run_stage(main)
