"""A study's figures, each with its caption and the files to take it away in."""

from dataclasses import dataclass
from pathlib import Path

from vidgloss.artifacts.tables import Table, load_table
from vidgloss.experiments.captioning import CaptionPlan
from vidgloss.experiments.tables import TABLES
from vidgloss.reporting.charts import COINCIDING, Chart, Line
from vidgloss.reporting.formats import LATEX, full_title
from vidgloss.reporting.publish import reporting_code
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


def read_figure(path: Path, plan: CaptionPlan | None) -> Figure:
    points, _ = load_table(path.with_suffix(".json"))
    charts, caption = reporting_code(str(TABLES[path.stem].charts))(points, plan)
    return Figure(path, points, charts, f"{caption} {COINCIDING}")
