"""The built-in policies of simultaneous translation.

After each source word, the model drafts a continuation of what stands written, for as long as the policy wants one.
The policy then says how many of the draft's words to write. When the source ends, the rest is written without asking.
"""

import math
from collections import deque
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple


class Drafted(NamedTuple):
    text: str
    probability: float
    space: str  # what stands before it: a space or nothing
    stop: int  # how many tokens the translation has with it. Chinese characters may share a token


class Rule:
    """Made anew for each sentence. `read` counts source words, and `written` the words before the draft."""

    def __init__(self, level: float, pace: float, wait: int) -> None:
        self.level, self.pace, self.wait = level, pace, wait

    def allowed(self, read: int) -> int:
        """The most words that may stand written. A translation that outran its source would be invention."""
        return math.ceil(round((read - self.wait + 1) * self.pace, 6))

    def wants_more(self, read: int, written: int, draft: Sequence[Drafted]) -> bool:
        return written + len(draft) < self.allowed(read)

    def accepted(self, read: int, written: int, draft: Sequence[Drafted]) -> int:
        """How many of the draft's words to write, as far as they are allowed. Asked once after each source word."""
        return len(draft)


class WaitK(Rule):
    def __init__(self, level: float, pace: float, wait: int) -> None:
        super().__init__(level, pace, max(wait, int(level)))


class Agreement(Rule):
    def __init__(self, level: float, pace: float, wait: int) -> None:
        super().__init__(level, pace, wait)
        self.drafts: deque[dict[int, str]] = deque(maxlen=int(level))  # each by its words' places

    def wants_more(self, read: int, written: int, draft: Sequence[Drafted]) -> bool:
        """As far as later drafts will be compared with this one."""
        return super().wants_more(read + int(self.level) - 1, written, draft)

    def accepted(self, read: int, written: int, draft: Sequence[Drafted]) -> int:
        self.drafts.append(latest := {place: word.text for place, word in enumerate(draft, written)})
        agreed = (
            sum(other.get(place) == text for other in self.drafts) == self.level for place, text in latest.items()
        )
        return sum(takewhile(bool, agreed))


class Confidence(Rule):
    def wants_more(self, read: int, written: int, draft: Sequence[Drafted]) -> bool:
        return super().wants_more(read, written, draft) and self.accepted(read, written, draft) == len(draft)

    def accepted(self, read: int, written: int, draft: Sequence[Drafted]) -> int:
        return sum(takewhile(bool, (word.probability >= self.level for word in draft)))
