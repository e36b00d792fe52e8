"""Gathers the page. It shows only what its results rest on, so nothing that an earlier run left behind gets in."""

import hashlib
from collections.abc import Sequence
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.model import read_model_card
from vidgloss.artifacts.tables import Table
from vidgloss.engine.jobs import FILE, JobRecord
from vidgloss.errors import UserError
from vidgloss.experiments.captioning import CaptionPlan
from vidgloss.reporting.colours import RunColours
from vidgloss.reporting.formats import as_latex, as_tsv, full_notes, full_title
from vidgloss.reporting.report.caption_examples import caption_sets, events_folder
from vidgloss.reporting.report.curves import learning_curves
from vidgloss.reporting.report.examples import as_base64
from vidgloss.reporting.report.figures import read_figure
from vidgloss.reporting.report.findings import findings
from vidgloss.reporting.report.layout import cells, parts
from vidgloss.reporting.report.results import StoredTable, scored_rows
from vidgloss.reporting.report.rule_graph import draw_rules
from vidgloss.reporting.report.subject import subjects
from vidgloss.reporting.report.terms import terms_in
from vidgloss.reporting.report.thumbnails import thumbnails
from vidgloss.reporting.report.translation_examples import translation_sets
from vidgloss.reporting.report.unfolding import unfoldings
from vidgloss.reporting.report.video import video_effects, video_table

PACKAGE = "vidgloss.reporting.report"
SCRIPTS = ("printing", "elements", "words", "timeline", "cards", "examples")  # each may use those before it


def render_report(folder: Path, results: Sequence[str], captions: CaptionPlan | None, threads: int = 1) -> str:
    """The page of the study in `folder`. `results` has a file of each table and each figure's PNG, as jobs name it."""
    record = JobRecord.read(folder) if (folder / FILE).exists() else None
    if record is None or not record.makers.keys() >= set(results):
        raise UserError(f"{folder / FILE} does not say how the results were made. Run again, without --no-hooks.")
    jobs, paths = record.leading_to(results), [record.locate(name) for name in results]
    made = dict.fromkeys(record.locate(name) for job in jobs for name in (*job.inputs, *job.outputs))
    cards = [read_model_card(path) for path in made if (path / "model.json").exists()]
    # A corpus passes through several folders, each of which inherits the drops of the one before.
    corpora = {corpus.name: corpus for corpus in (Corpus(path) for path in made if (path / "corpus.json").exists())}

    tables = [StoredTable.read(path) for path in paths if path.suffix != ".png"]
    rows = list(scored_rows(tables))
    effects = video_effects(rows)
    runs = [run for stored in tables if stored.plan for run in stored.plan.runs]
    colours = RunColours(runs)
    events = events_folder(record, jobs)
    sets = [*translation_sets(record, tables, colours)]
    sets += caption_sets(record, events, captions) if events and captions else []
    figures = [read_figure(path, captions) for path in paths if path.suffix == ".png"]
    panels = learning_curves(cards, colours, captions)
    wording = [text for stored in tables for text in _wording(stored.table)]
    wording += [term for figure in figures for term in (figure.caption, *(line.label for line in figure.legend))]
    return _render(
        study=Path(record.study).name,
        generated=record.generated,
        subjects=list(subjects(runs, corpora, Corpus(record.locate(events)) if events else None)),
        findings=findings(tables, rows, effects),
        video=video_table(effects, rows[0].metric, record.generated) if effects else None,
        tables=tables,
        figures=figures,
        examples=[own.packed(thumbnails(record, own.corpus, own.pictured, threads)) for own in sets],
        unfoldings=list(unfoldings(folder, tables)),
        cards=cards,
        panels=panels,
        corpora=dict(sorted(corpora.items())),
        terms=terms_in(*wording, *(f"{panel.family} {curve.label}" for panel in panels for curve in panel.curves)),
        graph=draw_rules(record, jobs) if jobs else None,
    )


def _wording(table: Table) -> list[str]:
    labels = [cell for row in table.rows for cell in row.values() if isinstance(cell, str)]
    return [*(column.heading for column in table.filled_columns), *labels]


def _render(**content: Any) -> str:
    environment = Environment(
        loader=PackageLoader(PACKAGE), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    helpers = (as_base64, as_latex, as_tsv, cells, full_notes, full_title, parts, terms_in)
    environment.filters.update({helper.__name__: helper for helper in helpers}, count="{:,}".format)
    # The page's policy lets this one script run, and lets nothing be fetched.
    script = "".join(files(PACKAGE).joinpath(f"templates/{name}.js").read_text(encoding="utf-8") for name in SCRIPTS)
    script_hash = as_base64(hashlib.sha256(script.encode()).digest())
    template = environment.get_template("page.html")
    return template.render(content, script=script, script_hash=script_hash, version=version("vidgloss"))
