"""The policies of simultaneous translation: which words to write, given what has been read.

Each has one number, its level, that trades delay for quality.
"""

import math
import re
from dataclasses import dataclass

from vidgloss.catalog.base import Catalog, Component
from vidgloss.errors import UserError


@dataclass(frozen=True, kw_only=True)
class WritingPolicy(Component):
    """Its code is a subclass of `vidgloss.inference.writing.Rule`."""

    label: str  # of its rows
    symbol: str  # of its level
    default: float
    lowest: float = 0
    highest: float = math.inf
    counts: bool = False  # its level is a whole number

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_-]*", self.name):
            raise ValueError(f"'{self.name}' cannot name a policy's files. Use lower-case letters, digits, - and _.")

    def check_level(self, level: float) -> None:
        if not (math.isfinite(level) and self.lowest <= level <= self.highest) or (self.counts and level % 1):
            kind = "a whole number" if self.counts else "a number"
            limit = f"to {self.highest:g}" if math.isfinite(self.highest) else "up"
            raise UserError(f"The policy '{self.name}' takes {kind} from {self.lowest:g} {limit}, not {level:g}.")


WRITING_POLICIES = Catalog("policy of simultaneous translation", WritingPolicy)
WAIT_K = WritingPolicy(
    name="wait-k",
    label="Wait-k",
    summary="Reads k words, and then writes one for each that it reads",
    code="vidgloss.inference.writing:WaitK",
    symbol="k",
    default=3,
    lowest=1,
    counts=True,
)
BUILT_IN = [
    WAIT_K,
    WritingPolicy(
        name="agreement",
        label="Local agreement",
        summary="Writes the words on which the translations of the last n prefixes of the source agree",
        code="vidgloss.inference.writing:Agreement",
        symbol="n",
        default=2,
        lowest=1,
        counts=True,
    ),
    WritingPolicy(
        name="confidence",
        label="Confidence",
        summary="Writes a word as soon as the model gives it a probability of at least p",
        code="vidgloss.inference.writing:Confidence",
        symbol="p",
        default=0.5,
        highest=1,
    ),
]
