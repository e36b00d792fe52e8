"""Learning curves: a panel for each family of runs, such as en-zh/conformer/end30, with each run's recipe."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from vidgloss.artifacts.model import ModelCard
from vidgloss.artifacts.tables import Column, Row, Table
from vidgloss.experiments.captioning import CaptionPlan, CaptionRun, Method
from vidgloss.experiments.plans import CORPORA, labels_of
from vidgloss.reporting.charts import Chart, Line
from vidgloss.reporting.colours import RunColours, method_colour, student_colours
from vidgloss.reporting.recipes import settings_of, size_of
from vidgloss.runs import Run

MEASURES = {"loss": "Training loss", "chrf": "Validation chrF", "validation_meteor": "Validation METEOR"}


@dataclass(frozen=True)
class Curve:
    card: ModelCard
    panel: str
    label: str
    colour: str
    dashed: bool = False  # a pretraining

    @property
    def settings(self) -> dict[str, Any]:
        return settings_of(self.card)

    @property
    def recipe(self) -> str:
        settings, card = self.settings, self.card
        rate = settings["finetuning_learning_rate" if card.parent else "learning_rate"]
        size = size_of(settings) if "weights" in settings else size_of(settings).capitalize()
        return (
            f"{size}, {card.parameters:,} parameters. "
            f"{settings['optimizer'].capitalize()} at {rate:g}, batches of {settings['batch_size']}, seed {card.seed}. "
            f"Epoch {card.training.best_epoch} of {card.training.epochs} was kept."
        )

    def line(self, measure: str) -> Line:
        points = [(row["epoch"], row[measure]) for row in self.card.training.history if measure in row]
        kept = next((point for point in points if point[0] == self.card.training.best_epoch), None)
        return Line(self.card.name, self.colour, points, kept, self.dashed)


@dataclass(frozen=True)
class Panel:
    title: str
    curves: list[Curve]

    @property
    def family(self) -> str:
        return self.curves[0].card.name.rpartition("/")[0]

    @property
    def charts(self) -> list[Chart]:
        lines = {title: [curve.line(measure) for curve in self.curves] for measure, title in MEASURES.items()}
        drawn = {title: [line for line in own if line.points] for title, own in lines.items()}
        return [Chart("Epoch", title, own, x_values=[0]) for title, own in drawn.items() if own]

    def points(self, generated: bool) -> Table:
        rows: list[Row] = [{"run": c.card.name, **epoch} for c in self.curves for epoch in c.card.training.history]
        columns = [Column(key=key, heading=key) for key in ("run", "epoch", *MEASURES)]
        return Table(title=self.title, columns=columns, rows=rows, generated=generated)


def learning_curves(cards: Sequence[ModelCard], colours: RunColours, captions: CaptionPlan | None) -> list[Panel]:
    cards = sorted(
        (card for card in cards if card.training.steps and card.training.history), key=lambda card: card.name
    )
    masked_last = sorted(cards, key=lambda card: "/none/" not in card.name)
    translators = (_translator(card, colours) for card in masked_last if card.task == "translation")
    captioners = _captioners([card for card in cards if card.task == "captioning"], captions) if captions else ()
    panels: dict[str, list[Curve]] = defaultdict(list)
    for curve in (*translators, *captioners):
        panels[curve.panel].append(curve)
    return [Panel(title, curves) for title, curves in panels.items()]


def _translator(card: ModelCard, colours: RunColours) -> Curve:
    run = replace(Run.parse(card.name), text_only=not card.features)
    model, mask, pretraining = labels_of(run, ["Model", "Mask", "Pretraining"])
    corpus, pretrains = CORPORA.get(run.corpus, run.corpus), run not in colours
    label = f"Pretraining on {corpus}" if pretrains else f"Trained on {corpus}"
    if run.parent:
        label = f"Fine-tuned on {corpus}, after {pretraining}"
    return Curve(card, f"{model}, {mask.lower().replace('%', '% masked')}, {run.pair}", label, colours[run], pretrains)


def _captioners(cards: Sequence[ModelCard], plan: CaptionPlan) -> Iterator[Curve]:
    """A run has the colour of the first method that rests on it, the control aside."""
    runs, labels = [CaptionRun.parse(card.name) for card in cards], [method.label for method in plan.methods]
    students = student_colours((run.similarity for run in runs if run.similarity), plan.similarity)
    shown = [method for method in plan.methods if method != plan.control]
    for card, run in zip(cards, runs, strict=True):
        method: Method | None = next((m for m in shown if m.run and run in m.run.repeats(run.repeat)), None)
        role = f"Student, S = {run.similarity:g}" if run.similarity else "Teacher"
        yield Curve(
            card,
            "Captioners that see and hear" if run.modality == "av" else "Captioners that only see",
            f"{role}: {method.label}" if method else role,
            method_colour(method.label, labels) if method else students[run.similarity or 0],
        )
