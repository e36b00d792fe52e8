"""Caption val_1 by each policy at each target latency, with the threshold that meets the target on val_2.

The captions at `--latencies` are also exported in the challenge's format, under challenge/.

    python pipeline/predict_captions.py --model captioning/av/teacher/model --corpus corpora/activitynet \
        --video features/activitynet-video --audio features/activitynet-audio --policies whole share seconds \
        --latencies 0.55 0.3 --curve 0.1 0.9 --predictions captioning/av/teacher/predictions
"""

from pathlib import Path

import numpy as np

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.files import atomic_folder
from vidgloss.artifacts.predictions import write_predictions
from vidgloss.artifacts.timed_captions import write_submission
from vidgloss.catalog.policies import POLICIES
from vidgloss.cli.stage import run_stage
from vidgloss.experiments.captioning import system_name, targets_of
from vidgloss.inference.captioning import CaptionModel
from vidgloss.inference.events import Events, read_events, read_probabilities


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
    test = splits["test"]
    ends = {s: read_probabilities(probabilities / f"{s}.jsonl", splits[s]) for s in splits} if probabilities else {}

    systems, emissions = [], []
    for policy in policies:
        for_choosing, for_testing = (captioner.levels(POLICIES[policy], splits[s], ends.get(s)) for s in splits)
        for target in targets_of(policy, [*latencies, *curve]):
            threshold = splits["validation"].polls.threshold_for(for_choosing, target) if target else None
            systems.append((policy, target, threshold))
            emissions.append(test.polls.emit(for_testing, threshold or 0))
    texts = iter(captioner.caption(test, np.concatenate([chosen for chosen, _ in emissions])))

    with atomic_folder(predictions) as folder:
        for (policy, target, threshold), (_, times) in zip(systems, emissions, strict=True):
            rows = [{**row, "text": next(texts), "emitted": time} for row, time in zip(test.rows, times, strict=True)]
            name, details = system_name(policy, target), {"policy": policy, "target": target, "threshold": threshold}
            write_predictions(folder / f"{name}.jsonl", rows, details)
            if target in (None, *latencies):
                write_submission(folder / "challenge" / f"{name}.json", rows)


if __name__ == "__main__":
    run_stage(main)
