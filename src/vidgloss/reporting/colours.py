"""One colour for each system, in every figure, curve and example."""

from collections.abc import Collection, Iterable
from itertools import cycle

from vidgloss.catalog.policies import WHOLE
from vidgloss.runs import Run

BLUE, ORANGE, GREEN, PINK, VIOLET, GOLD = "#2a78d6", "#e0701a", "#1c9c6b", "#d1479f", "#8a63d2", "#c2a000"
CYAN, BROWN, RED, OLIVE, SLATE, GREY = "#22b3cc", "#96613c", "#d63a3a", "#7fa82a", "#566a8a", "#a0a6ad"
PALETTE = (BLUE, ORANGE, GREEN, PINK, VIOLET, GOLD, CYAN, BROWN, RED, OLIVE, SLATE, GREY)

METHODS = {
    "Baseline": SLATE,
    "Naive method": GREEN,
    "Cut after fixed seconds": ORANGE,
    "Student, cut after fixed seconds": VIOLET,
    "Proposed (w/o ST)": PINK,
    "Proposed": BLUE,
    "Baseline (visual only)": BROWN,
    "Proposed (visual only)": GOLD,
    "Best constant caption": GREY,
}
OTHER_STUDENTS = (RED, OLIVE, CYAN)


def method_colour(label: str, labels: Collection[str]) -> str:
    """Of a captioning method, among those of its study. Without sound, the visual-only methods are the main ones."""
    own = {name: name if WHOLE.label in labels else name.removesuffix(" (visual only)") for name in labels}
    others = dict(zip((name for name in own.values() if name not in METHODS), cycle(reversed(OTHER_STUDENTS))))
    return (METHODS | others)[own[label]]


def student_colours(similarities: Iterable[float], proposed: float) -> dict[float, str]:
    """By S. One of the students is the proposed method."""
    return dict(zip(sorted({*similarities} - {proposed}), cycle(OTHER_STUDENTS))) | {proposed: METHODS["Proposed"]}


class RunColours:
    """A translation system is a model and its pretraining, whatever the mask, the seed or the clip."""

    def __init__(self, runs: Iterable[Run]) -> None:
        self._colours = dict(zip(sorted({(run.model, run.stages) for run in runs}), cycle(PALETTE)))

    def __contains__(self, run: Run) -> bool:
        return (run.model, run.stages) in self._colours

    def __getitem__(self, run: Run) -> str:
        """A pretraining takes the colour of a system that it leads to, of its own model if there is one."""
        if run in self:
            return self._colours[run.model, run.stages]
        heirs = [key for key in self._colours if key[1][:-1] == run.stages]
        return self._colours[min(heirs, key=lambda key: key[0] != run.model)] if heirs else GREY
