"""What a published model would say at every poll of a study's events. Any policy is then read from one pass."""

from collections.abc import Mapping, Sequence

import numpy as np

from vidgloss.inference.emission import Polls
from vidgloss.inference.events import Events
from vidgloss.inference.systems import Speaker

Drafts = Sequence[tuple[float, str]]  # of one event: the time and the caption of each poll


def speaker_of(events: Events, drafts: Mapping[str, Drafts]) -> Speaker:
    """`drafts` are by the event's id. An event that lies beyond its video's picture says nothing, at its end."""
    own = [drafts[row["id"]] or [(row["end"], "")] for row in events.rows]
    times, texts = np.array([time for each in own for time, _ in each]), [text for each in own for _, text in each]
    counts = events.counts_at(np.repeat(np.arange(len(events)), [*map(len, own)]), times)
    polls = Polls(events.starts, events.ends, np.cumsum([0, *map(len, own)]), times, counts)
    return Speaker(
        events.rows,
        polls,
        lambda policy: events.levels(policy, polls, texts.__getitem__),
        lambda chosen: [texts[poll] for poll in chosen],
    )
