"""Build one table or figure from its plan, which names its rows and so its inputs.

python pipeline/make_table.py --plan '{"kind": "richness", ...}' --generated false \\
    --table results/paper/tables/lexical-richness.json
"""

from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from vidgloss.cli.stage import run_stage
from vidgloss.experiments.tables import AnyPlan
from vidgloss.reporting.publish import publish_plan


def main(plan: dict[str, Any], generated: bool, table: Path) -> None:
    publish_plan(table, TypeAdapter(AnyPlan).validate_python(plan), generated)


if __name__ == "__main__":
    run_stage(main)
