"""Whether video helped: each video model against text alone, beside its wrong-clip control."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from vidgloss.artifacts.tables import Column, Row, Table
from vidgloss.catalog.metrics import Metric
from vidgloss.experiments.plans import labels_of
from vidgloss.reporting.report.differences import Difference, Verdict
from vidgloss.reporting.report.results import Decoding, Scored, precedence
from vidgloss.runs import Run

LABELS = ("Model", "Mask", "Pretraining")
GAINS = {
    Verdict.GAIN: "Better than text only",
    Verdict.LOSS: "Worse than text only",
    Verdict.NONE: "No measurable difference from text only",
    Verdict.UNTESTED: "Too little test data to set it against text only",
}
CONTROLS = {
    Verdict.GAIN: "Gains from a wrong clip",
    Verdict.LOSS: "Loses with a wrong clip",
    Verdict.NONE: "No measurable difference with a wrong clip",
    Verdict.UNTESTED: "Too little test data for the control",
}


@dataclass(frozen=True)
class VideoEffect:
    run: Run
    gain: Difference | None = None  # over the text-only model
    control: Difference | None = None  # another clip less the right one


def video_effects(rows: Sequence[Scored]) -> list[VideoEffect]:
    """The papers' main model comes first, and under each the plainest run. The order never depends on a result."""
    effects: dict[Run, VideoEffect] = {}
    for table, system, _, cells, metric in rows:
        effect = effects.get(system.run, VideoEffect(system.run))
        if gain := Difference.of(table, system.name, "text only", cells, "vs_text", metric):
            effects[system.run] = replace(effect, gain=effect.gain or gain)
        elif system.condition == "test-other-clip":
            one = f"{Decoding(system.run).name} with a wrong clip"
            effects[system.run] = replace(
                effect, control=Difference.of(table, one, "the right one", cells, "delta", metric)
            )
    return sorted(effects.values(), key=lambda effect: precedence(effect.run))


def video_table(effects: Sequence[VideoEffect], metric: Metric, generated: bool) -> Table:
    gain, control, digits = f"vs_text_{metric.name}", f"other_clip_{metric.name}", f"+.{metric.digits}f"

    def row(effect: VideoEffect) -> Row:
        parts = {gain: (effect.gain, GAINS), control: (effect.control, CONTROLS)}
        cells: Row = {key.lower(): label for key, label in zip(LABELS, labels_of(effect.run, LABELS), strict=True)}
        cells |= {key: part.estimate for key, (part, _) in parts.items() if part}
        return cells | {"reading": " ".join(f"{words[part.verdict]}." for part, words in parts.values() if part)}

    columns = [
        *(Column(key=heading.lower(), heading=heading, label=True) for heading in LABELS),
        Column(key=gain, heading=f"{metric.heading}, video less text only", format=digits),
        Column(key=control, heading=f"{metric.heading}, wrong clip less right clip", format=digits),
        Column(key="reading", heading="Reading"),
    ]
    sources = dict.fromkeys(part.table for effect in effects for part in (effect.gain, effect.control) if part)
    notes = [
        f"From the tables {', '.join(sources)}, whose notes say how the intervals were made. Differences are paired, "
        "and the intervals do not allow for the number of comparisons.",
        "Each model is set against the text-only model with the same mask and pretraining. A cell is empty where no "
        "table has that comparison.",
    ]
    rows = [row(effect) for effect in effects]
    return Table(
        title="What video adds, and the wrong-clip control",
        columns=columns,
        rows=rows,
        generated=generated,
        notes=notes,
    )
