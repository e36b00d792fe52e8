"""A metric and two policies, as a user's package would declare them."""

from vidgloss.catalog.metrics import Metric
from vidgloss.catalog.policies import Policy

SLIPS = Metric(
    name="slips",
    heading="Slips",
    summary="Wrong characters in a sentence",
    code="own_components:Slips",
    digits=2,
    range=(0, 8),
    better="lower",
)
THIRD_ROW = Policy(name="third-row", label="Third row", code="own_components:third_row", tuned=False)
STEADY = Policy(name="steady", label="Steady draft", summary="Speaks once drafts agree", code="own_components:steady")
COMPONENTS = [SLIPS, THIRD_ROW, STEADY]


class Slips:
    signature = "slips|1"

    def statistics(self, hypotheses, references, language):
        return [[text.count("错"), 1] for text in hypotheses]

    def score(self, totals):
        slips, sentences = totals
        return slips / sentences


def third_row(moment):
    return len(moment.rows("video")) >= 3


def steady(moment):
    """For how many seconds the draft has not changed."""
    if (draft := moment.draft()) != moment.memory.get("draft"):
        moment.memory.update(draft=draft, since=moment.waited)
    return moment.waited - moment.memory["since"]
