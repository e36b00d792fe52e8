"""The names that the `tables` setting takes, and which of them a study builds."""

from collections.abc import Mapping

from vidgloss.catalog.base import unknown_name
from vidgloss.errors import UserError
from vidgloss.experiments.own import OWN_TABLES
from vidgloss.experiments.plans import Plan
from vidgloss.experiments.translation import TABLES
from vidgloss.settings.study import Study

CAPTIONING = ("caption-latency", "caption-training", "latency-quality")
NAMES = [*TABLES | OWN_TABLES, *CAPTIONING]
NO_ROWS = Plan(kind="comparison", title="", headings=[], groups=[])


def plan_tables(study: Study) -> tuple[dict[str, Plan], dict[str, str | None]]:
    """Each translation table's plan, and what it needs that this study lacks, or None if it can be built."""
    if study.follows_the_paper:
        offered, otherwise = TABLES, "a corpus of your own in translation.corpus or translation.pretraining"
    else:
        offered, otherwise = OWN_TABLES, "the paper's study: translation.corpus vatex, and no translation.pretraining"
    unskipped = ", with runs that translation.skip leaves in" if study.translation.skip else ""
    plans = {name: offered[name].plan(study) if name in offered else NO_ROWS for name in TABLES | OWN_TABLES}
    needs = {name: offered[name].needs + unskipped if name in offered else otherwise for name in plans}
    if study.translation.corpus and not study.follows_the_paper and not plans["comparison"].groups:
        raise UserError(cannot_build("comparison", needs["comparison"]))
    return plans, {name: None if plan.groups else needs[name] for name, plan in plans.items()}


def select_tables(study: Study, obstacles: Mapping[str, str | None]) -> list[str]:
    """Which of one paper's tables and figures to build.

    `obstacles` has each of their names, with what it needs that this study lacks, or None if it can be built.
    """
    for name in study.tables or []:
        if name not in NAMES:
            raise UserError(f"Please correct the study's settings:\n  tables: {unknown_name('table', name, NAMES)}")
        if obstacle := obstacles.get(name):
            raise UserError(cannot_build(name, obstacle))
    return [name for name in obstacles if not obstacles[name] and (study.tables is None or name in study.tables)]


def cannot_build(name: str, obstacle: str) -> str:
    return f"This study cannot build '{name}', which needs {obstacle}."
