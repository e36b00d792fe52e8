"""Draw caption-training, Figure 3 of the captioning paper, from the histories of a teacher and its students.

python pipeline/draw_caption_training.py --models captioning/av/teacher/model captioning/av/student-s0.6/model \
    --generated False --png results/paper/figures/caption-training.png
"""

from pathlib import Path

from vidgloss.artifacts.model import read_model_card
from vidgloss.artifacts.tables import store_table
from vidgloss.cli.stage import run_stage
from vidgloss.experiments.captioning import CaptionRun
from vidgloss.reporting.caption_figures import (
    PAPERS_SIMILARITY,
    draw_charts,
    publish_figure,
    training_charts,
    training_points,
)
from vidgloss.reporting.provenance import provenance


def main(models: list[Path], generated: bool, png: Path, similarity: float = PAPERS_SIMILARITY) -> None:
    """The student with S = `similarity` is the proposed method, and has its colour."""
    points = training_points(
        {CaptionRun.parse(card.name): card.training for card in map(read_model_card, models)}, generated
    )
    cards = [model / "model.json" for model in models]
    store_table(png.with_suffix(".json"), points, provenance(png, inputs=cards, settings={"generated": generated}))
    publish_figure(png, draw_charts(training_charts(points, similarity)), points)


if __name__ == "__main__":
    run_stage(main)
