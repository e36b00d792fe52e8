"""Draw latency-quality, the whole trade-off curve of each method.

python pipeline/draw_latency_quality.py --scores results/paper/captioning/scores --plan "$JSON" \
    --png results/paper/figures/latency-quality.png
"""

from pathlib import Path

from vidgloss.cli.stage import run_stage
from vidgloss.experiments.captioning import CaptionPlan
from vidgloss.reporting.caption_figures import draw_trade_off, publish_figure
from vidgloss.reporting.caption_table import Results, caption_table


def main(scores: Path, plan: CaptionPlan, png: Path) -> None:
    points = caption_table(Results(scores, plan))
    publish_figure(png, draw_trade_off(points), points)


if __name__ == "__main__":
    run_stage(main)
