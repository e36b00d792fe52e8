"""The captioning study's two figures. Each is drawn from a table of its points, which is published beside it."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vidgloss.artifacts.files import atomic_file, write_text
from vidgloss.artifacts.model import read_model_card
from vidgloss.artifacts.tables import Column, Row, Table
from vidgloss.catalog.metrics import METRICS, metrics_of, most_trusted
from vidgloss.catalog.policies import WHOLE
from vidgloss.experiments.captioning import CaptionPlan, CaptionRun, SweepPlan
from vidgloss.reporting.body import Body
from vidgloss.reporting.charts import COINCIDING, Chart, Line
from vidgloss.reporting.colours import METHODS, method_colour, student_colours
from vidgloss.reporting.formats import as_tsv, full_title

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LATENCY, QUALITY = "Latency, pooled (%)", most_trusted(metrics_of("captioning").values())
MARKERS = "osD^vP*Xh"  # so that lines differ without colour


def training_points(study: Path, plan: SweepPlan) -> Body:
    """Each student after each validated epoch, and each teacher as it was kept."""
    cards = (read_model_card(study / path) for path in plan.models)
    records = {CaptionRun.parse(card.name): card.training for card in cards}
    rows: list[Row] = [
        {
            "model": f"S = {run.similarity:g}" if run.teacher else WHOLE.label,
            "repeat": run.repeat,
            "epoch": epoch["epoch"],
            "latency": 100 * epoch["test_latency"],
            "meteor": epoch["test_meteor"],
        }
        for run, record in records.items()
        for epoch in record.history
        if "test_meteor" in epoch and (run.teacher or epoch["epoch"] == record.best_epoch)
    ]
    return Body([Column(key=key, heading=key) for key in rows[0]], rows)


def training_charts(points: Table, plan: CaptionPlan | SweepPlan) -> tuple[list[Chart], str]:
    """Figure 3 of the paper. Each seed has a line of its own, because they stop at different epochs."""
    models = _grouped(points.rows, "model")
    students = student_colours((float(name.split()[-1]) for name in models if name != WHOLE.label), plan.similarity)
    colours = {WHOLE.label: METHODS[WHOLE.label]} | {f"S = {s:g}": colour for s, colour in students.items()}

    def line(model: str, rows: list[Any], key: str) -> Line:
        teacher = model == WHOLE.label
        return Line(model, colours[model], [(row["epoch"], row[key]) for row in rows], dashed=teacher, level=teacher)

    runs = [(model, own) for model, rows in models.items() for own in _grouped(rows, "repeat").values()]
    charts = [
        Chart("Epoch", title, [line(model, rows, key) for model, rows in runs])
        for key, title in {"latency": LATENCY, "meteor": METRICS["meteor"].heading}.items()
    ]
    return charts, (
        "How soon each student speaks (latency) and how well (METEOR) as its training goes on, at the threshold "
        f"F = 0.5. The student with S = {plan.similarity:g} is the method Proposed. The dashed line is the finished "
        "teacher."
    )


def trade_off_charts(points: Table, plan: CaptionPlan) -> tuple[list[Chart], str]:
    """Quality against latency, with intervals: a curve for each method with a threshold, and a level for the rest."""
    methods, lines = _grouped(points.rows, "method"), []
    for method, rows in methods.items():
        rows.sort(key=lambda row: row["pooled"].value)
        level = rows[0]["target"] is None
        course = [(row["pooled"].value, row[QUALITY.name].value) for row in rows]
        band = [row[QUALITY.name].interval for row in rows if row[QUALITY.name].interval and not level]
        lines.append(Line(method, method_colour(method, methods), course, dashed=level, level=level, band=band))
    return [Chart(LATENCY, QUALITY.heading, lines, x_values=(0, 100))], (
        f"Each method's {QUALITY.heading} as it is allowed to wait longer. Up and to the left is better: a good "
        f"caption with little latency. Bands are {plan.statistics.confidence:.0%} intervals. A dashed line is a "
        "method with no wait to adjust."
    )


def draw_charts(charts: Sequence[Chart]) -> Figure:
    """Side by side, with one legend."""
    from matplotlib.figure import Figure  # here, because the report needs only the charts

    figure = Figure(figsize=(9, 4.2), layout="constrained")
    keys = {}
    for axes, chart in zip(figure.subplots(1, len(charts), squeeze=False)[0], charts, strict=True):
        labels = list(dict.fromkeys(line.label for line in chart.lines))
        for line in chart.drawn:
            marker = "" if line.level else MARKERS[labels.index(line.label) % len(MARKERS)]
            style: dict[str, Any] = {"color": line.colour, "marker": marker, "ls": "--" if line.dashed else "-"}
            (keys[line.label],) = axes.plot(*zip(*line.points, strict=True), label=line.label, ms=3.5, **style)
            if line.band:
                low, high = zip(*line.band, strict=True)
                axes.fill_between([x for x, _ in line.points], low, high, color=line.colour, alpha=0.1, linewidth=0)
        x, y = ((axis.low, axis.high, (axis.high - axis.low) / 24) for axis in (chart.x, chart.y))
        axes.set(xlabel=chart.x_title, xticks=chart.x.ticks, xlim=(x[0] - x[2], x[1] + x[2]))
        axes.set(ylabel=chart.y_title, yticks=chart.y.ticks, ylim=(y[0] - y[2], y[1] + y[2]))
        axes.grid(alpha=0.3)
    if any(chart.moves_lines for chart in charts):
        figure.supxlabel(COINCIDING, fontsize="small", color="dimgrey")
    figure.legend(handles=list(keys.values()), loc="outside right center", frameon=False)
    return figure


def publish_figure(path: Path, figure: Figure, points: Table) -> None:
    """Write a PNG file, a PDF and the points as TSV, each with `path`'s name."""
    figure.suptitle(full_title(points))
    for suffix, metadata in {".png": {}, ".pdf": {"CreationDate": None}}.items():
        with atomic_file(path.with_suffix(suffix)) as temporary:
            figure.savefig(temporary, dpi=150, metadata=metadata)
    write_text(path.with_suffix(".tsv"), as_tsv(points))


def _grouped(rows: Sequence[Any], key: str) -> dict[Any, list[Any]]:
    return {value: list(group) for value, group in groupby(rows, lambda row: row[key])}
