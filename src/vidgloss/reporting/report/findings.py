"""The main findings in sentences, all from the stored tables. Which row is quoted never depends on how it came out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from vidgloss.catalog.metrics import Metric, metrics_of
from vidgloss.catalog.policies import CONSTANT, DETECTOR, SECONDS, WHOLE, Policy
from vidgloss.reporting.caption_figures import QUALITY
from vidgloss.reporting.report.differences import Difference, Verdict, tally, with_interval
from vidgloss.reporting.report.results import Decoding, Scored, StoredTable, precedence
from vidgloss.reporting.report.video import VideoEffect
from vidgloss.reporting.simultaneous import RIVALS

SAVED = Metric(name="saved", heading="words", code="", digits=2)


@dataclass(frozen=True)
class Finding:
    question: str
    answer: str  # in a word or two
    evidence: str
    context: str
    table: str


def findings(tables: Sequence[StoredTable], rows: Sequence[Scored], effects: Sequence[VideoEffect]) -> list[Finding]:
    return [
        *_best_score(rows),
        *_summed_up("Does video help?", [effect.gain for effect in effects]),
        *_summed_up("Does the model use its clip?", [effect.control for effect in effects], yes=Verdict.LOSS),
        *_summed_up("Does pretraining help?", _pretraining(rows)),
        *_summed_up("Does video in pretraining help?", _ablation(tables)),
        *_summed_up("Does video save delay?", [gain for stored in tables for gain in _delay_saved(stored)]),
        *(finding for stored in tables if stored.name == "caption-latency" for finding in _captioning(stored)),
    ]


def _summed_up(
    question: str, candidates: Sequence[Difference | None], yes: Verdict = Verdict.GAIN
) -> Iterator[Finding]:
    """It quotes the first difference, and answers for them all."""
    if differences := [difference for difference in candidates if difference]:
        first, *others = differences
        alike = all(other.verdict == first.verdict for other in others)
        answer = _in_short(first.verdict, yes) if alike else "It varies."
        yield Finding(question, answer, first.sentence, tally(differences) if others else "", first.table)


def _in_short(verdict: Verdict, yes: Verdict = Verdict.GAIN) -> str:
    return {yes: "Yes.", Verdict.NONE: "Not measurably.", Verdict.UNTESTED: "Unknown."}.get(verdict, "No.")


def _best_score(rows: Sequence[Scored]) -> Iterator[Finding]:
    """The one place where a result chooses the row, which the sentence says."""
    plain = [row for row in rows if row.system.condition == "test"]
    plain = [row for row in plain if row.system.run.mask == "none"] or plain
    scores = {row.system: (score, row.table) for row in reversed(plain) if (score := row.estimate(row.metric.name))}
    if not scores:
        return
    metric = plain[0].metric
    merits = {system: metric.sign * score.value for system, (score, _) in reversed(scores.items())}
    best, worst = max(merits, key=merits.__getitem__), min(reversed(merits), key=merits.__getitem__)
    (score, table), last = scores[best], "lowest" if metric.sign > 0 else "highest"
    context = f"None of the {len(scores)} systems scores {metric.better}. "
    context += f"The {last} is {with_interval(scores[worst][0], metric)}."
    evidence = f"{best.name} scores {with_interval(score, metric)}."
    yield Finding("How good are the translations?", "", evidence, context * (len(scores) > 1), table)


def _pretraining(rows: Sequence[Scored]) -> list[Difference | None]:
    """Each pretrained run whose row is set against the same model without pretraining."""
    found: dict[Decoding, Difference | None] = {}
    for table, system, first, cells, metric in sorted(rows, key=lambda row: precedence(row.system.run)):
        if system.run.parent and not first.run.parent and system.run.model == first.run.model:
            found.setdefault(system, Difference.of(table, system.name, "no pretraining", cells, "delta", metric))
    return list(found.values())


def _ablation(tables: Sequence[StoredTable]) -> list[Difference | None]:
    return [
        Difference.of(
            stored.name, f"{row['model']} pretrained with video", "text pretraining", row, "delta", stored.metric
        )
        for stored in tables
        if stored.plan and stored.plan.kind == "ablation"
        for row in reversed(stored.table.rows)
    ]


def _delay_saved(stored: StoredTable) -> Iterator[Difference | None]:
    """In simultaneous translation, each point of a video model against the text model, or else against a wrong clip."""
    if not (stored.plan and stored.plan.simultaneous):
        return
    for row in stored.table.rows:
        one = f"Delay saved at equal {stored.metric.heading} by {row['model']} ({row['policy']}, {row['level']})"
        gains = (Difference.of(stored.name, one, rival, row, f"vs_{key}", SAVED) for key, rival in RIVALS.items())
        yield next(filter(None, gains), None)


def _captioning(stored: StoredTable) -> Iterator[Finding]:
    """At the shortest wait that was asked for, from the paired difference between the detector and its control."""
    rows: list[Any] = stored.table.rows
    target = min(row["target"] for row in rows if row.get("target"))

    def row_of(policy: Policy) -> Any:
        aim = target if policy.tuned else None
        labels = policy.label, f"{policy.label} (visual only)"
        return next(row for row in rows if row["method"] in labels and row.get("target") == aim)

    def score(row: Any) -> str:
        return with_interval(row[QUALITY.name], replace(QUALITY, digits=1))

    proposed = row_of(DETECTOR)
    gains = {
        metric: gain
        for metric in metrics_of("captioning").values()
        if (gain := Difference.of(stored.name, "The detector", "the clock", proposed, "delta", metric))
    }
    if not (main := gains.pop(QUALITY, None)):  # a table that an earlier version stored
        return
    evidence = (
        f"Captioning when the end detector fires scores {score(proposed)} after {proposed['pooled'].value:.0f}% of "
        "the events' time. Against the same student, cut after fixed seconds at the same latency, that is "
        f"{with_interval(main.estimate, QUALITY, '+')}, {main.verdict}."
    )
    others = "; ".join(f"{with_interval(gain.estimate, metric, '+')}, {gain.verdict}" for metric, gain in gains.items())
    context = (
        f"By the other scores: {others}. The teacher gives {score(row_of(SECONDS))} under a cut and "
        f"{score(row_of(WHOLE))} after the whole event, and one constant caption {score(row_of(CONSTANT))}."
    )
    yield Finding("Does the detector beat a fixed cut?", _in_short(main.verdict), evidence, context, stored.name)
