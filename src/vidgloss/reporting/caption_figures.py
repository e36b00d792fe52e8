"""The captioning study's two figures. Each is drawn from a table of its points, which is published beside it."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from vidgloss.artifacts.files import atomic_file, write_text
from vidgloss.artifacts.model import TrainingRecord
from vidgloss.artifacts.tables import Column, Row, Table
from vidgloss.experiments.captioning import CaptionRun
from vidgloss.reporting.formats import as_tsv, full_title

LATENCY, METEOR = "Latency, pooled (%)", "METEOR"
MARKERS = "osD^vP*Xh"  # so that lines differ without colour


def training_points(records: Mapping[CaptionRun, TrainingRecord], generated: bool) -> Table:
    """Each student after each validated epoch, and each teacher as it was kept."""
    rows: list[Row] = [
        {
            "model": f"S = {run.similarity:g}" if run.teacher else "Baseline",
            "repeat": run.repeat,
            "epoch": epoch["epoch"],
            "latency": 100 * epoch["test_latency"],
            "meteor": epoch["test_meteor"],
        }
        for run, record in records.items()
        for epoch in record.history
        if "test_meteor" in epoch and (run.teacher or epoch["epoch"] == record.best_epoch)
    ]
    columns = [Column(key=key, heading=key) for key in rows[0]]
    return Table(
        title="Latency and METEOR on the test split during training", columns=columns, rows=rows, generated=generated
    )


def draw_training(points: Table) -> Figure:
    """Figure 3 of the paper. Each seed has a line of its own, because they stop at different epochs."""
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    for axes, (key, title) in zip(figure.subplots(1, 2), {"latency": LATENCY, "meteor": METEOR}.items(), strict=True):
        for number, (model, rows) in enumerate(_grouped(points.rows, "model").items()):
            for repeat, own in _grouped(rows, "repeat").items():
                style: dict[str, Any] = {"color": f"C{number}", "label": model if repeat == 1 else None}
                if model == "Baseline":
                    axes.axhline(own[0][key], linestyle="--", **style)
                else:
                    marker = MARKERS[number % len(MARKERS)]
                    axes.plot([row["epoch"] for row in own], [row[key] for row in own], marker=marker, ms=3, **style)
        axes.set(xlabel="Epoch", ylabel=title)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


def draw_trade_off(points: Table) -> Figure:
    """METEOR against latency, with intervals: a curve for each method with a threshold, and a level for the rest."""
    figure = Figure(figsize=(9, 4.5), layout="constrained")
    axes = figure.subplots()
    for number, (method, rows) in enumerate(_grouped(points.rows, "method").items()):
        style: dict[str, Any] = {"color": f"C{number}", "label": method}
        rows.sort(key=lambda row: row["pooled"].value)
        latencies, scores = ([row[key].value for row in rows] for key in ("pooled", "meteor"))
        if rows[0]["target"] is None:
            axes.axhline(scores[0], linestyle=("--", ":")[number % 2], **style)
            continue
        axes.plot(latencies, scores, marker=MARKERS[number % len(MARKERS)], ms=4, **style)
        if rows[0]["meteor"].interval:
            low, high = np.transpose([row["meteor"].interval for row in rows])
            axes.fill_between(latencies, low, high, color=style["color"], alpha=0.08, linewidth=0)
    axes.set(xlabel=LATENCY, ylabel=METEOR, xlim=(0, 102))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    return figure


def publish_figure(path: Path, figure: Figure, points: Table) -> None:
    """Write `path`, a PNG file, and beside it a PDF and the points as TSV."""
    figure.suptitle(full_title(points))
    for suffix, metadata in {".png": {}, ".pdf": {"CreationDate": None}}.items():
        with atomic_file(path.with_suffix(suffix)) as temporary:
            figure.savefig(temporary, dpi=150, metadata=metadata)
    write_text(path.with_suffix(".tsv"), as_tsv(points))


def _grouped(rows: Sequence[Any], key: str) -> dict[Any, list[Any]]:
    return {value: list(group) for value, group in groupby(rows, lambda row: row[key])}
