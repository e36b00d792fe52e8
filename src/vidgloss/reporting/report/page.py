"""Gathers the page. It shows only what its results rest on, so nothing that an earlier run left behind gets in."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.model import read_model_card
from vidgloss.artifacts.tables import load_table
from vidgloss.errors import UserError
from vidgloss.experiments.captioning import CaptionPlan
from vidgloss.experiments.jobs import FILE, JobRecord
from vidgloss.experiments.plans import Plan
from vidgloss.reporting.formats import GENERATED, full_notes, full_title, printed_rows
from vidgloss.reporting.report.caption_examples import caption_views
from vidgloss.reporting.report.curves import learning_curves
from vidgloss.reporting.report.rule_graph import draw_rules
from vidgloss.reporting.report.thumbnails import thumbnails
from vidgloss.reporting.report.translation_examples import translation_views

PACKAGE = "vidgloss.reporting.report"


def render_report(folder: Path, results: Sequence[str], captions: CaptionPlan | None, threads: int = 1) -> str:
    """The page of the study in `folder`. `results` has a file of each table and each figure's PNG, as jobs name it."""
    record = JobRecord.read(folder) if (folder / FILE).exists() else None
    if record is None or not record.makers.keys() >= set(results):
        raise UserError(f"{folder / FILE} does not say how the results were made. Run again, without --no-hooks.")
    jobs, paths = record.leading_to(results), [record.locate(name) for name in results]
    stored = {path.stem: load_table(path.with_suffix(".json")) for path in paths if path.suffix != ".png"}
    settings = {name: provenance["settings"] for name, (_, provenance) in stored.items()}
    plans = {name: Plan.model_validate(plan) for name, plan in settings.items() if "groups" in plan}
    views = [*translation_views(record, plans), *(caption_views(record, jobs, captions) if captions else [])]
    clips = (example.clip for view in views for chosen in view.lists.values() for example in chosen if example.clip)
    strips = thumbnails(record, clips, threads)
    made = dict.fromkeys(record.locate(name) for job in jobs for name in (*job.inputs, *job.outputs))
    cards = [read_model_card(path) for path in made if (path / "model.json").exists()]
    # A corpus passes through several folders, each of which inherits the drops of the one before.
    corpora = {corpus.name: corpus for corpus in (Corpus(path) for path in made if (path / "corpus.json").exists())}
    return _render(
        study=Path(record.study).name,
        generated=GENERATED if record.generated else None,
        tables={name: table for name, (table, _) in stored.items()},
        figures={path.stem: path.read_bytes() for path in paths if path.suffix == ".png"},
        views=views,
        strips=strips,
        strip_numbers={clip: number for number, clip in enumerate(strips)},
        cards=cards,
        panels=learning_curves(cards),
        corpora=dict(sorted(corpora.items())),
        jobs=len(jobs),
        graph=draw_rules(record, jobs) if jobs else None,
    )


def _render(**content: Any) -> str:
    environment = Environment(
        loader=PackageLoader(PACKAGE), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        base64=_base64, full_title=full_title, full_notes=full_notes, printed_rows=printed_rows, count="{:,}".format
    )
    # The page's policy lets this one script run, and lets nothing be fetched.
    script = files(PACKAGE).joinpath("templates/browser.js").read_text(encoding="utf-8")
    script_hash = _base64(hashlib.sha256(script.encode()).digest())
    template = environment.get_template("page.html")
    return template.render(content, script=script, script_hash=script_hash, version=version("vidgloss"))


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
