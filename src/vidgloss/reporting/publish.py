"""Fills in the plan of a table or a figure, and writes it in all its formats.

Only the JSON file says where it came from, so equal results give equal tables.
"""

import pkgutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from vidgloss.artifacts.files import write_text
from vidgloss.artifacts.model import ModelCard, read_model_card
from vidgloss.artifacts.predictions import prediction_details
from vidgloss.artifacts.tables import Table, store_table
from vidgloss.experiments.plans import Plan
from vidgloss.experiments.tables import TABLES, AnyPlan
from vidgloss.experiments.translation_paper import CITATION
from vidgloss.reporting.body import Body
from vidgloss.reporting.caption_figures import draw_charts, publish_figure
from vidgloss.reporting.charts import Chart
from vidgloss.reporting.formats import as_latex, as_markdown, as_tsv
from vidgloss.reporting.provenance import provenance
from vidgloss.reporting.recipes import describe_precisions, describe_recipes

FORMATS = {".tsv": as_tsv, ".md": as_markdown, ".tex": as_latex}


def reporting_code(name: str) -> Any:
    """A function that `TABLES` names."""
    return pkgutil.resolve_name(f"vidgloss.reporting.{name}")


def publish_plan(path: Path, plan: AnyPlan, generated: bool) -> None:
    """Write `path`, which is <name>.json in results/<study>/tables or figures, and the formats beside it."""
    study, definition = path.parent.parent, TABLES[path.stem]
    body: Body = reporting_code(definition.code)(study, plan)
    cards = {study / name: read_model_card(study / name) for name in plan.inputs() if name.endswith("/model")}
    # A model is known by its card: hashing every table's weights would read many gigabytes.
    inputs = [file / "model.json" if file in cards else file for file in map(study.joinpath, plan.inputs())]
    if isinstance(plan, Plan):
        body, inputs = _annotated(study, body, plan, [*cards.values()]), [*inputs, *map(Path, plan.sheets)]
    table = Table(
        title=plan.title,
        columns=body.columns,
        rows=body.rows,
        generated=generated,
        stamps=body.stamps,
        notes=body.notes,
    )
    settings, ids = plan.model_dump(mode="json", exclude_defaults=True), {"test": body.ids} if body.ids else {}
    seeds = [card.seed for card in cards.values()]
    charts = (
        reporting_code(definition.charts)(table, plan)[0]
        if definition.charts and path.parent.name == "figures"
        else None
    )
    publish_table(path, table, charts, inputs=inputs, settings=settings, seeds=seeds, ids=ids)


def publish_table(path: Path, table: Table, charts: list[Chart] | None = None, **made_from: Any) -> None:
    """With `charts`, it is published as a figure. `made_from` holds the keywords of `provenance`."""
    store_table(path, table, provenance(path, **made_from))
    if charts:
        publish_figure(path, draw_charts(charts), table)
    else:
        for suffix, render in FORMATS.items():
            write_text(path.with_suffix(suffix), render(table))


def _annotated(study: Path, body: Body, plan: Plan, cards: list[ModelCard]) -> Body:
    """With what every translation table says."""
    notes = [*plan.notes, *body.notes]
    if any(row.get(column.key) is not None for column in body.columns if column.is_papers for row in body.rows):
        own_split = ", on its own random test split" if body.ids else ""
        notes.append(f"The paper's figures are from {plan.source} of {CITATION}{own_split}.")
    if not cards:
        return replace(body, notes=notes)
    files = [study / name for name in plan.decodings()] if body.ids else []
    precisions = describe_precisions(cards, map(prediction_details, filter(Path.exists, files)))
    stamps = {"Recipe": describe_recipes(cards)} | ({"Precision": precisions} if precisions else {})
    return replace(body, notes=notes, stamps=body.stamps | stamps)
