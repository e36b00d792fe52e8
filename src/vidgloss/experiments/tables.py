"""The names that the `tables` setting takes, and which of them a study builds."""

from collections.abc import Mapping

from vidgloss.errors import UserError
from vidgloss.experiments.translation import TABLES
from vidgloss.settings.base import unknown_name
from vidgloss.settings.study import Study

CAPTIONING = ("caption-latency", "caption-training", "latency-quality")
NAMES = [*TABLES, *CAPTIONING]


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
