"""Caption val_1 by each policy at each target latency, with the threshold that meets the target on val_2.

The captions at `--latencies` are also exported in the challenge's format, under challenge/. If one of the policies is
a control, it also captions val_1 at the very latency that each of the others reaches there, for paired differences.

    python pipeline/predict_captions.py --model captioning/av/teacher/model --corpus corpora/activitynet \
        --video features/activitynet-video --audio features/activitynet-audio --policies whole share seconds \
        --latencies 0.55 0.3 --curve 0.1 0.9 --predictions captioning/av/teacher/predictions
"""

from functools import partial
from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.cli.stage import run_stage
from vidgloss.inference.captioning import CaptionModel
from vidgloss.inference.events import Events, read_events, read_probabilities
from vidgloss.inference.systems import Speaker, write_systems


def main(
    model: Path,
    corpus: Path,
    video: Path,
    policies: list[str],
    latencies: list[float],
    curve: list[float],
    predictions: Path,
    audio: Path | None = None,
    probabilities: Path | None = None,
) -> None:
    captioner = CaptionModel.load(model)
    stores = captioner.open_stores(video=video, audio=audio)
    splits = {split: Events(read_events(Corpus(corpus), split), stores) for split in ("validation", "test")}
    ends = {s: read_probabilities(probabilities / f"{s}.jsonl", splits[s]) for s in splits} if probabilities else {}
    validation, test = (
        Speaker(
            events.rows,
            events.polls,
            partial(captioner.levels, events=events, probabilities=ends.get(split)),
            partial(captioner.caption, events),
        )
        for split, events in splits.items()
    )
    write_systems(predictions, validation, test, policies, latencies, curve)


if __name__ == "__main__":
    run_stage(main)
