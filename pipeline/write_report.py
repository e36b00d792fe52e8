"""Write a study's report: its tables and figures, and the examples, curves, drops and rules behind them.

python pipeline/write_report.py --results results/demo/tables/masking.md results/demo/figures/latency-quality.png \\
    --captions "$JSON" --threads 2 --page results/demo/report.html
"""

from pathlib import Path

from vidgloss.artifacts.files import write_text
from vidgloss.cli.stage import run_stage
from vidgloss.experiments.captioning import CaptionPlan
from vidgloss.reporting.report.page import render_report


def main(results: list[str], threads: int, page: Path, captions: CaptionPlan | None = None) -> None:
    write_text(page, render_report(page.parent, results, captions, threads))


if __name__ == "__main__":
    run_stage(main)
