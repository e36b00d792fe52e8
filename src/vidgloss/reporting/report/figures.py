"""The captioning study's figures, each with its caption and the files to take it away in."""

from dataclasses import dataclass
from pathlib import Path

from vidgloss.artifacts.tables import Table, load_table
from vidgloss.experiments.captioning import CaptionPlan
from vidgloss.reporting.caption_figures import trade_off_charts, training_charts
from vidgloss.reporting.charts import COINCIDING, Chart, Line
from vidgloss.reporting.formats import LATEX, full_title
from vidgloss.reporting.report.curves import proposed_similarity
from vidgloss.reporting.report.terms import terms_in


@dataclass(frozen=True)
class Figure:
    path: Path  # of its PNG
    points: Table
    charts: list[Chart]
    caption: str

    @property
    def legend(self) -> list[Line]:
        return list({line.label: line for line in self.charts[0].lines}.values())

    @property
    def terms(self) -> dict[str, str]:
        return terms_in(self.caption, *(line.label for line in self.legend))

    @property
    def files(self) -> dict[str, bytes]:
        """By suffix."""
        stored = [self.path.with_suffix(suffix) for suffix in (".tsv", ".pdf", ".png")]
        return {".tex": self._latex.encode()} | {path.suffix: path.read_bytes() for path in stored if path.exists()}

    @property
    def _latex(self) -> str:
        terms = (f"{term}: {meaning}" for term, meaning in self.terms.items())
        caption = " ".join([f"{full_title(self.points)}.", self.caption, *terms]).translate(LATEX)
        lines = [r"% Needs \usepackage{graphicx}", r"\begin{figure*}", r"\centering"]
        lines += [rf"\includegraphics[width=\linewidth]{{{self.path.stem}.pdf}}", rf"\caption{{{caption}}}"]
        return "\n".join([*lines, "\\end{figure*}\n"])


def read_figure(path: Path, plan: CaptionPlan) -> Figure:
    points, _ = load_table(path.with_suffix(".json"))
    if path.stem == "caption-training":
        similarity = proposed_similarity(plan)
        caption = (
            "How soon each student speaks (latency) and how well (METEOR) as its training goes on, at the threshold "
            f"F = 0.5. The student with S = {similarity:g} is the method Proposed. The dashed line is the finished "
            "teacher."
        )
        return Figure(path, points, training_charts(points, similarity), f"{caption} {COINCIDING}")
    caption = (
        "Each method's METEOR as it is allowed to wait longer. Up and to the left is better: a good caption with "
        f"little latency. Bands are {plan.statistics.confidence:.0%} intervals. A dashed line is a method with no wait "
        "to adjust."
    )
    return Figure(path, points, trade_off_charts(points), f"{caption} {COINCIDING}")
