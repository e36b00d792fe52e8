"""Events to be captioned, and which of their feature rows exist at each moment.

A row exists once its window has ended. An event's rows are those that end during it, and at least one of each stream.
A video without sound has one row of zeros as its audio, from the start.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.features import FeatureStore
from vidgloss.artifacts.predictions import read_predictions, write_predictions
from vidgloss.catalog.policies import Moment, Policy
from vidgloss.inference.emission import TIME_DECIMALS, Floats, Integers, Polls


@dataclass(frozen=True)
class Stream:
    """Where each event's rows lie in one store."""

    store: FeatureStore
    present: NDArray[np.bool_]
    offsets: Integers  # of the first row, in the store
    firsts: Integers  # of the first row, in its video
    counts: Integers

    @classmethod
    def locate(cls, store: FeatureStore, events: Sequence[Mapping[str, Any]], optional: bool) -> Self:
        present = np.array([not optional or event["media_id"] in store for event in events], bool)
        found = [event for event, is_present in zip(events, present, strict=True) if is_present]
        media_ids, starts, ends = ([event[key] for event in found] for key in ("media_id", "start", "end"))
        offsets, firsts, counts = (np.full(len(events), value, np.int64) for value in (0, -1, 1))
        offsets[present], counts[present] = store.locate(media_ids, starts, ends)
        firsts[present], _ = store.spec.span([store.lengths[media_id] for media_id in media_ids], starts, ends)
        return cls(store, present, offsets, firsts, counts)

    def row_ends(self, event: int) -> Floats:
        rows = self.firsts[event] + 1 + np.arange(self.counts[event])
        return (rows * self.store.spec.seconds_per_row).round(TIME_DECIMALS)

    def read(self, events: Integers, counts: Integers) -> NDArray[np.float16]:
        """The first `counts` rows of each event, end to end."""
        places = np.repeat(self.offsets[events] - counts.cumsum() + counts, counts) + np.arange(counts.sum())
        rows = self.store.rows[places]
        rows[np.repeat(~self.present[events], counts)] = 0
        return rows


class Events:
    def __init__(self, rows: Sequence[Mapping[str, Any]], stores: Mapping[str, FeatureStore]) -> None:
        """`rows` have an id, media_id, start, end and text. `stores` has the "video", and perhaps the "audio"."""
        self.rows = rows
        self.starts, self.ends = (np.array([row[key] for row in rows], float) for key in ("start", "end"))
        self.streams = {name: Stream.locate(store, rows, optional=name == "audio") for name, store in stores.items()}
        self.counts = np.stack([stream.counts for stream in self.streams.values()], axis=1)  # [events, streams]
        first_ends = [(stream.firsts + 1) * stream.store.spec.seconds_per_row for stream in self.streams.values()]
        self.ready = np.maximum(self.starts, np.max(first_ends, axis=0).round(TIME_DECIMALS))  # each stream has a row

    def __len__(self) -> int:
        return len(self.rows)

    def counts_at(self, events: Integers, times: Floats) -> Integers:
        """The rows of each stream that these events have at these times, or when they are ready if that is later."""
        times = np.maximum(times, self.ready[events])
        ended = [stream.store.spec.rows_before(times) - stream.firsts[events] for stream in self.streams.values()]
        return np.clip(np.stack(ended, axis=1), 1, self.counts[events])

    def levels(
        self, policy: Policy, polls: Polls, draft: Callable[[int], str], probabilities: Floats | None = None
    ) -> Floats:
        """A policy's level at each of these events' `polls`. `draft` gives the caption at a poll."""

        def rows(event: int, poll: int, stream: str) -> NDArray[np.float16]:
            return self.streams[stream].read(np.array([event]), polls.counts[[poll], [*self.streams].index(stream)])

        level, levels, times, chances = policy.load_level(), [], polls.times.tolist(), polls.next_times.tolist()
        for event, (start, end) in enumerate(zip(polls.starts.tolist(), polls.ends.tolist(), strict=True)):
            memory: dict[str, Any] = {}
            for poll in range(*polls.bounds[event : event + 2]):
                probability = None if probabilities is None else float(probabilities[poll])
                arrived = times[poll] - start, partial(rows, event, poll), partial(draft, poll), probability, memory
                future = (chances[poll] - start, end - start) if policy.foresees else (None, None)
                levels.append(level(Moment(*arrived, *future)))
        return np.array(levels)

    @cached_property
    def polls(self) -> Polls:
        """Every moment at which a row arrives, once each stream has one."""
        times, counts = [], []
        for event in range(len(self)):
            row_ends = [stream.row_ends(event) for stream in self.streams.values()]
            times.append(np.unique(np.maximum(np.concatenate(row_ends), self.ready[event])))
            counts.append(np.stack([np.searchsorted(ends, times[-1], side="right") for ends in row_ends], axis=1))
        bounds = np.cumsum([0, *map(len, times)])
        return Polls(self.starts, self.ends, bounds, np.concatenate(times), np.concatenate(counts))


def read_events(corpus: Corpus, split: str) -> list[dict[str, Any]]:
    """A split's rows, with the caption under "text" whatever its language."""
    return corpus.read(split).rename_columns({corpus.languages[0]: "text"}).to_pylist()


def write_probabilities(path: Path, events: Events, probabilities: Floats) -> None:
    """As predictions: for each event, the `times` of its polls and the detector's `probabilities`."""
    times, values = (np.split(column, events.polls.bounds[1:-1]) for column in (events.polls.times, probabilities))
    rows = (
        {"id": row["id"], "times": own_times.tolist(), "probabilities": own_values.tolist()}
        for row, own_times, own_values in zip(events.rows, times, values, strict=True)
    )
    write_predictions(path, rows, {"holds": "the end detector's probabilities"})


def read_probabilities(path: Path, events: Events) -> Floats:
    return np.concatenate([row["probabilities"] for row in read_predictions(path, [row["id"] for row in events.rows])])
