"""Build one table of the translation study from its plan, which names its rows and so its inputs.

python pipeline/translation_table.py --plan '{"kind": "richness", ...}' --generated false \\
    --table results/paper/tables/lexical-richness.json
"""

from pathlib import Path

from vidgloss.cli.stage import run_stage
from vidgloss.experiments.plans import Plan
from vidgloss.reporting.translation_tables import publish_plan


def main(plan: Plan, generated: bool, table: Path) -> None:
    publish_plan(table, plan, generated)


if __name__ == "__main__":
    run_stage(main)
