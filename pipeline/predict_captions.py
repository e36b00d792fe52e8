"""Caption val_1 by each policy at each target latency, with the threshold that meets the target on val_2.

The captions at `--latencies` are also exported in the challenge's format, under challenge/. If one of the policies is
a control, it also captions val_1 at the very latency that each of the others reaches there, for paired differences.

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
from vidgloss.experiments.captioning import control_name, system_name, targets_of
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

    controls = [captioner.levels(POLICIES[policy], test) for policy in policies if POLICIES[policy].control]
    systems, emissions, exported = {}, [], []
    for policy in policies:
        for_choosing, for_testing = (captioner.levels(POLICIES[policy], splits[s], ends.get(s)) for s in splits)
        for target in targets_of(policy, [*latencies, *curve]):
            threshold = splits["validation"].polls.threshold_for(for_choosing, target) if target else None
            name = system_name(policy, target)
            systems[name] = {"policy": policy, "target": target, "threshold": threshold}
            emissions.append(test.polls.emit(for_testing, threshold or 0))
            if target in (None, *latencies):
                exported.append(name)
                if controls and not POLICIES[policy].control:
                    systems[control_name(name)] = {"control_of": name}
                    emissions.append(test.polls.emit_at(controls[0], test.polls.pooled_latency(emissions[-1][1])))
    texts = iter(captioner.caption(test, np.concatenate([chosen for chosen, _ in emissions])))

    with atomic_folder(predictions) as folder:
        for (name, details), (_, times) in zip(systems.items(), emissions, strict=True):
            rows = [{**row, "text": next(texts), "emitted": time} for row, time in zip(test.rows, times, strict=True)]
            write_predictions(folder / f"{name}.jsonl", rows, details)
            if name in exported:
                write_submission(folder / "challenge" / f"{name}.json", rows)


if __name__ == "__main__":
    run_stage(main)
