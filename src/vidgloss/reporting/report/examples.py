"""Every test sentence with every system's output, for either task, packed for the page's script."""

import base64
import gzip
import json
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import batched
from math import inf
from typing import Any, NamedTuple, Self

MAX_OUTPUTS = 1_000_000  # sentences times systems, of a test set. Beyond that the page holds a sample
MAX_CLIPS = 1_500  # with frames, of a test set
BLOCK = 250  # examples that are unpacked in one go, during which the page cannot answer


class Clip(NamedTuple):
    media_id: str
    start: float | None
    end: float | None

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Self | None:
        """A row of a text corpus has none."""
        end = None if row["end"] == inf else row["end"]
        return cls(row["media_id"], row["start"], end) if row["media_id"] else None


@dataclass(frozen=True)
class System:
    key: str  # its name in an address
    name: str
    group: str  # in the menus
    colour: str
    video: str = "own"  # which clip it was given: "own", "other" or "none"
    fixed_cut: str | None = None  # the key of the cut after fixed seconds, at the same target
    threshold: float | None = None  # of its detector


@dataclass(frozen=True)
class Pair:
    """A comparison that a table makes, by the systems' keys."""

    group: str
    title: str
    a: str
    b: str


@dataclass
class Example:
    """Systems often agree, so each distinct text is held once."""

    id: str
    clip: Clip | None
    source: str | None
    reference: str
    texts: dict[str, int] = field(default_factory=dict)
    said: list[int] = field(default_factory=list)  # for each system, a place in `texts`
    scores: list[float] = field(default_factory=list)  # for each system, sentence chrF
    details: dict[str, dict[int, Any]] = field(default_factory=dict)  # by name and system, of those that have one

    def add(self, text: str, score: float, **details: Any) -> None:
        """The next system's output."""
        for name, value in details.items():
            if value is not None:
                self.details.setdefault(name, {})[len(self.said)] = value
        self.said.append(self.place_of(text))
        self.scores.append(round(score, 1))

    def place_of(self, text: str) -> int:
        return self.texts.setdefault(text, len(self.texts))

    @property
    def clips(self) -> Iterator[Clip]:
        return filter(None, [self.clip, *self.details.get("clip", {}).values()])


@dataclass(frozen=True)
class ExampleSet:
    title: str
    unit: str  # "sentence" or "event"
    corpus: str  # its folder, in the jobs' paths
    languages: tuple[str | None, str]  # of the sources, and of the references
    total: int  # in the test split
    systems: list[System]
    pairs: list[Pair]
    examples: list[Example]  # in random order

    @property
    def pictured(self) -> list[Clip]:
        """The clips that get frames: those of the examples that are shown first."""
        return list(dict.fromkeys(clip for example in self.examples for clip in example.clips))[:MAX_CLIPS]

    def packed(self, strips: Mapping[Clip, bytes]) -> dict[str, Any]:
        """As JSON. All outputs for a sentence lie together, which is what makes them compress well."""
        return {
            **{name: getattr(self, name) for name in ("title", "unit", "languages", "total")},
            "systems": [asdict(system) for system in self.systems],
            "pairs": [asdict(pair) for pair in self.pairs],
            "frames": [(clip, as_base64(image)) for clip, image in strips.items()],
            "blocks": [_packed_block(block) for block in batched(self.examples, BLOCK, strict=False)],
        }


def sample(rows: Sequence[dict[str, Any]], systems: int) -> list[dict[str, Any]]:
    """As many rows as the page holds, in a random order that is the same every time."""
    return random.Random(0).sample(rows, min(len(rows), MAX_OUTPUTS // systems))


def as_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _packed_block(examples: Sequence[Example]) -> str:
    rows = [{**vars(example), "texts": list(example.texts)} for example in examples]
    text = json.dumps(rows, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return as_base64(gzip.compress(text.encode(), compresslevel=6, mtime=0))
