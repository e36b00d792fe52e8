"""A study's systems: one model under each policy, with the threshold that meets each target latency."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vidgloss.artifacts.files import atomic_folder
from vidgloss.artifacts.predictions import write_predictions
from vidgloss.artifacts.timed_captions import write_submission
from vidgloss.catalog.policies import POLICIES, Policy
from vidgloss.experiments.captioning import control_name, system_name, targets_of
from vidgloss.inference.emission import Floats, Integers, Polls


class Speaker(NamedTuple):
    """A model on the events of one split."""

    events: Sequence[Mapping[str, Any]]
    polls: Polls
    levels: Callable[[Policy], Floats]  # at every poll
    captions: Callable[[Integers], list[str]]  # at the chosen polls


def write_systems(
    predictions: Path,
    validation: Speaker,
    test: Speaker,
    policies: list[str],
    latencies: list[float],
    curve: list[float],
) -> None:
    controls = [test.levels(POLICIES[policy]) for policy in policies if POLICIES[policy].control]
    systems, emissions, exported = dict[str, dict[str, Any]](), [], []
    for policy in policies:
        for_choosing, for_testing = (split.levels(POLICIES[policy]) for split in (validation, test))
        for target in targets_of(policy, [*latencies, *curve]):
            threshold = validation.polls.threshold_for(for_choosing, target) if target else None
            name = system_name(policy, target)
            systems[name] = {"policy": policy, "target": target, "threshold": threshold}
            emissions.append(test.polls.emit(for_testing, threshold or 0))
            if target in (None, *latencies):
                exported.append(name)
                if controls and not POLICIES[policy].control:
                    systems[control_name(name)] = {"control_of": name}
                    emissions.append(test.polls.emit_at(controls[0], test.polls.pooled_latency(emissions[-1][1])))
    texts = iter(test.captions(np.concatenate([chosen for chosen, _ in emissions])))

    with atomic_folder(predictions) as folder:
        for (name, details), (_, times) in zip(systems.items(), emissions, strict=True):
            rows = [{**row, "text": next(texts), "emitted": time} for row, time in zip(test.events, times, strict=True)]
            write_predictions(folder / f"{name}.jsonl", rows, details)
            if name in exported:
                write_submission(folder / "challenge" / f"{name}.json", rows)
