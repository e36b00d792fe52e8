"""Learning curves: a panel for each family of runs, such as en-zh/conformer/end30, and a line for each run."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from vidgloss.artifacts.model import ModelCard
from vidgloss.reporting.report.charts import Chart, Line

MEASURES = {"loss": "Training loss", "chrf": "Validation chrF", "validation_meteor": "Validation METEOR"}


@dataclass(frozen=True)
class Panel:
    title: str
    charts: list[Chart]
    legend: dict[str, int]  # label: colour


def learning_curves(cards: Iterable[ModelCard]) -> list[Panel]:
    """Runs with the same stages share a colour in every panel, whatever their seed."""
    families: dict[str, list[tuple[str, ModelCard]]] = defaultdict(list)
    colours: dict[str, dict[str, int]] = defaultdict(dict)  # by task
    for card in sorted(cards, key=lambda card: (card.task != "translation", card.name)):
        family, _, name = card.name.rpartition("/")
        label, palette = name.partition(".seed")[0], colours[card.task]
        palette.setdefault(label, len(palette))
        families[family].append((label, card))
    panels = []
    for family, members in families.items():
        legend, charts = {label: colours[card.task][label] for label, card in members}, []
        for measure, title in MEASURES.items():
            lines = [_line(card, measure, legend[label]) for label, card in members]
            if lines := [line for line in lines if line.points]:
                charts.append(Chart("Epoch", title, lines))
        if charts:
            panels.append(Panel(family, charts, legend))
    return panels


def _line(card: ModelCard, measure: str, colour: int) -> Line:
    points = [(row["epoch"], row[measure]) for row in card.training.history if measure in row]
    kept = next((point for point in points if point[0] == card.training.best_epoch), None)
    return Line(card.name, colour, points, kept)
