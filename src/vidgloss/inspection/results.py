"""Predictions, scores and tables."""

from collections.abc import Mapping
from pathlib import Path

from vidgloss.artifacts.caption_scores import read_caption_scores
from vidgloss.artifacts.predictions import prediction_details, read_predictions
from vidgloss.artifacts.scores import read_translation_scores
from vidgloss.artifacts.tables import load_table
from vidgloss.catalog.metrics import METRICS
from vidgloss.inspection.layout import Blocks, evenly, facts, grid, spread
from vidgloss.reporting.formats import full_notes, full_title, printed_rows


def predictions(path: Path) -> Blocks:
    details, rows = prediction_details(path), read_predictions(path.with_suffix(".jsonl"))
    summary = {**details, "rows": len(rows)}
    if texts := [row["text"] for row in rows if "text" in row]:
        summary |= {"different texts": len(set(texts)), "empty texts": texts.count("")}
        summary["characters"] = spread(map(len, texts))
    if waits := [row["emitted"] - row["start"] for row in rows if "emitted" in row]:
        summary["seconds waited"] = spread(waits)
    yield facts("Predictions", summary)
    for row in evenly(rows):
        yield facts("Sample", row)


def translation_scores(path: Path) -> Blocks:
    scores = read_translation_scores(path)
    summary = {
        **_headed(scores.model_extra or {}),
        "segments": len(scores.ids),
        "clips": len(set(scores.clips)),
        "source masked": f"{scores.mask_rate:.1%}" if scores.mask_rate else None,
    }
    yield facts("Translation scores", summary)
    yield facts("Signatures", scores.signatures)


def caption_scores(path: Path) -> Blocks:
    scores = read_caption_scores(path)
    means = scores.means
    summary = {
        **_headed({name: mean for name, mean in means.items() if name in scores.by_video}),
        "latency": f"{means['pooled']:.1f}% pooled, {means['by_event']:.1f}% by event, {means['seconds']:.2f} s",
        "videos": len(scores.videos),
        "events": round(sum(scores.by_video["events"])),
        "captioned after their end": scores.overruns,
        **scores.details,
        "signature": scores.signature,
    }
    yield facts("Caption scores", summary)


def _headed(scores: Mapping[str, float]) -> dict[str, object]:
    """The package of a metric may not be installed here."""
    known = {METRICS[name].heading: METRICS[name].format(score) for name, score in scores.items() if name in METRICS}
    return {**known, **{name: score for name, score in scores.items() if name not in METRICS}}


def table(path: Path) -> Blocks:
    loaded, provenance = load_table(path)
    columns = loaded.filled_columns
    headings, numeric = [column.heading for column in columns], [bool(column.format) for column in columns]
    yield grid(full_title(loaded), headings, printed_rows(loaded), numeric)
    yield grid("Notes", [], ([note] for note in full_notes(loaded)))
    made_from = {
        "input files": len(provenance["inputs"]),
        "jobs behind it": len(provenance.get("jobs", ())) or None,
        "sources": provenance.get("sources") or None,
        "seeds": [str(seed) for seed in provenance["seeds"]],
        **{f"{split} ids": ids for split, ids in provenance["ids"].items()},
        "packages": provenance["packages"],
    }
    yield facts("Provenance", made_from)
