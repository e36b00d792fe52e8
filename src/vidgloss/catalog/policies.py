"""The emission policies: whether a captioner speaks, given what has arrived.

A policy gives each poll of an event a level. The caption comes at the first poll whose level exceeds a threshold, or
else at the event's end. One method can therefore tune all policies to the same latency.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from vidgloss.catalog import simultaneous
from vidgloss.catalog.base import Catalog, Component, UnknownName
from vidgloss.errors import UserError

INTERVAL = 2  # seconds from poll to poll of a published model, which sees one frame at each


class Moment(NamedTuple):
    """A poll: feature rows have just arrived. Times are seconds since the event began."""

    waited: float
    rows: Callable[[str], Any]  # of "video" or "audio": an array of the event's rows so far
    draft: Callable[[], str]  # what the model would say now. Each call costs a search
    probability: float | None  # a student's, of the end
    memory: dict[str, Any]  # the policy's own, from one poll of an event to the next
    next_chance: float | None = None  # to speak. This and the event's length are only for a policy that `foresees`
    length: float | None = None


@dataclass(frozen=True, kw_only=True)
class Policy(Component):
    """Its `code` is a function from a `Moment` to a level. `summary` explains it in the report's glossary."""

    label: str  # of its rows
    model: Literal["teacher", "student"] | None = "teacher"  # who speaks. With None, `code` chooses one caption for all
    tuned: bool = True  # its threshold is chosen for each target latency. Otherwise it is 0, so a level may be a bool
    foresees: bool = False  # it is told of times to come, and so cannot run live
    detects: bool = False  # its level is the detector's probability, which the report draws
    highest: float = math.inf  # of its levels, and so of the thresholds that a user may give
    control: bool = False  # its model's other policies are set against it, at the latency that each reaches

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_-]*", self.name):
            raise ValueError(f"'{self.name}' cannot name a policy's files. Use lower-case letters, digits, - and _.")

    def check_threshold(self, threshold: float) -> None:
        if not 0 <= threshold <= self.highest:
            allowed = f"from 0 to {self.highest:g}" if math.isfinite(self.highest) else "of 0 or more"
            raise UserError(f"Give the policy '{self.name}' a threshold {allowed}, not {threshold:g}.")

    def load_level(self) -> Callable[[Moment], float]:
        code = self.load()

        def level(moment: Moment) -> float:
            if (value := code(moment)) is None or not math.isfinite(value):
                raise UserError(f"The policy '{self.name}' gives the level {value}. It must give a finite number.")
            return float(value)

        return level


POLICIES = Catalog("policy", Policy)


def speaking_policy(name: str) -> str:
    """For a validator of settings."""
    if not POLICIES[name].model:
        raise UnknownName(f"The policy '{name}' asks no model, so it cannot be chosen.")
    return name


def live_policy(name: str, has_detector: bool) -> Policy:
    """A policy that this model can follow on a video as it comes."""
    policy = POLICIES[speaking_policy(name)]
    if policy.foresees or (policy.model == "student" and not has_detector):
        lacking = "times that are yet to come" if policy.foresees else "a student, and this model is a teacher"
        raise UserError(f"The policy '{name}' cannot caption this live: it needs {lacking}.")
    return policy


WHOLE = Policy(
    name="whole",
    label="Baseline",
    summary="The teacher, speaking when the event has ended",
    code="vidgloss.inference.policies:never",
    tuned=False,
)
SHARE = Policy(
    name="share",
    label="Naive method",
    summary="The teacher, stopped after a share of the event. It must know when the event will end",
    code="vidgloss.inference.policies:share",
    foresees=True,
)
SECONDS = Policy(
    name="seconds",
    label="Cut after fixed seconds",
    summary="The teacher, stopped after the same number of seconds in every event",
    code="vidgloss.inference.policies:seconds",
    foresees=True,
)
STUDENT_SECONDS = Policy(
    name="student-seconds",
    label="Student, cut after fixed seconds",
    summary="The detector's control: the same student, stopped by a clock",
    code=SECONDS.code,
    model="student",
    foresees=True,
    control=True,
)
DETECTOR = Policy(
    name="detector",
    label="Proposed",
    summary="The paper's method: a student, which speaks as soon as its end detector fires",
    code="vidgloss.inference.policies:probability",
    model="student",
    detects=True,
    highest=1,
)
AGREEMENT = Policy(
    name="agreement",
    label="Agreement",
    summary="A model without a detector, speaking once its successive captions of the growing event agree",
    code="vidgloss.inference.policies:agreement",
    highest=1,
)
CONSTANT = Policy(
    name="constant",
    label="Best constant caption",
    summary="One sentence for every event: the score of not looking at all",
    code="vidgloss.evaluation.constant_caption:best_constant_caption",
    model=None,
    tuned=False,
)
BUILT_IN = [
    WHOLE,
    SHARE,
    SECONDS,
    STUDENT_SECONDS,
    DETECTOR,
    AGREEMENT,
    CONSTANT,
    *simultaneous.BUILT_IN,
]  # one entry point
