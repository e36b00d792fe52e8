"""Write the table caption-latency.

python pipeline/caption_table.py --scores results/paper/captioning/scores --plan "$JSON" \
    --table results/paper/tables/caption-latency.json
"""

from pathlib import Path

from vidgloss.cli.stage import run_stage
from vidgloss.experiments.captioning import CaptionPlan
from vidgloss.reporting.caption_table import Results, caption_table
from vidgloss.reporting.publish import publish_table


def main(scores: Path, plan: CaptionPlan, table: Path) -> None:
    results = Results(scores, plan)
    publish_table(
        table,
        caption_table(results),
        inputs=[scores],
        settings=plan.model_dump(mode="json"),
        seeds=range(plan.seed, plan.seed + plan.seeds),
        ids={"test": results.constant.videos},
    )


if __name__ == "__main__":
    run_stage(main)
