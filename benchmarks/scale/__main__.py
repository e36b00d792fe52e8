"""Run a study's data stages on generated inputs, and check each job's memory against what its rule asks for.

    python -m benchmarks.scale --part translation --share 0.1 --folder scratch
    python -m benchmarks.scale --part captioning --share 1 --folder scratch
    python -m benchmarks.scale --part tables --share 1 --folder scratch
    python -m benchmarks.scale --part caption-tables --share 1 --folder scratch

The first two end with trainings of one step at the papers' model sizes, unless `--train False` is given. MAD's features
take 74 GB at full size: `--movie-minutes` shortens its movies. `tables` builds the translation tables and the report
from made-up results, and `caption-tables` runs the captioning study with tiny models of one step. Everything stays in
`--folder`, and a repeated call measures only the jobs that are left.
"""

import sys
from pathlib import Path
from typing import Any, Literal

import yaml

from benchmarks.scale.inputs import MAD_TRANSLATIONS, MOVIE_MINUTES, VATEX_FEATURES, Inputs
from benchmarks.scale.jobs import Usage, run_measured
from benchmarks.scale.results import make_up_results
from vidgloss.artifacts.files import write_json
from vidgloss.cli.stage import run_stage
from vidgloss.errors import UserError
from vidgloss.locations import BUNDLE
from vidgloss.settings.base import merged
from vidgloss.settings.study import Study

RESULTS = "results/scale"
STAGES = {
    "translation": [
        *(f"richness/{corpus}.json" for corpus in ("vatex", "mad", "opensubtitles", "msrvtt")),
        *(f"tokens/pieces/{corpus}/{side}" for corpus in ("vatex", "mad") for side in ("en-none", "en-random30")),
        *(f"tokens/pieces/{corpus}/zh-none" for corpus in ("vatex", "mad", "opensubtitles")),
        "tokens/pieces/opensubtitles/en-none",
        "tokens/words/vatex/zh-none",
    ],
    "captioning": ["tokenizer/captions"],
    "tables": ["report.html"],
    "caption-tables": ["report.html"],
}
TRAININGS = {
    "translation": [
        f"translation/en-zh/{run}/model"
        for run in ("text/none/opensubtitles", "conformer/none/mad", "conformer/none/vatex")
    ],
    "captioning": ["captioning/av/teacher/model"],
}
TABLE_SETTINGS = {"study": "scale", "captioning": {"enabled": False}}
ONE_STEP = {"training": {"epoch_size": 1, "max_epochs": 1, "validation_size": 1}, "search": {"max_tokens": 2}}
TINY = {f"{name}_width": 8 for name in ("audio", "video", "caption", "attention")}
TINY |= {"heads": 1, "encoder_blocks": 1, "decoder_blocks": 1}
CAPTION_TABLE_SETTINGS = {
    "study": "scale",
    "threads": 1,
    "translation": {"corpus": None},
    "captioning": {
        "embeddings": "learned",
        "sweep": [],
        "ablation": False,
        "recipe": {**ONE_STEP, "architecture": TINY, "detector": {"width": 8}, "search": {"max_tokens": 14}},
    },
}
OTHER_SETTINGS = {"tables": TABLE_SETTINGS, "caption-tables": CAPTION_TABLE_SETTINGS}


def data_settings(share: float) -> dict[str, Any]:
    """The paper's, with features and translations given, no COMET, and samples as much smaller as the inputs."""
    return {
        "study": "scale",
        "threads": 1,
        "vatex": {"video": {"source": "features", "path": f"resources/{VATEX_FEATURES}"}},
        "mad": {
            "validation_size": max(1, round(10_000 * share)),
            "translation": {"file": f"resources/{MAD_TRANSLATIONS}"},
        },
        "comet": {"enabled": False},
        "tokenizer": {"sample": max(1, round(1_000_000 * share))},
        "translation": {"recipes": {"transformers": ONE_STEP}},
        "captioning": {"recipe": ONE_STEP},
    }


def generate(folder: Path, part: str, share: float, movie_minutes: float) -> None:
    if part == "tables":
        paper = yaml.safe_load((BUNDLE / "workflow/config/paper.yaml").read_text())
        make_up_results(folder / RESULTS, Study.parse(merged(paper, TABLE_SETTINGS), "the settings"), share)
        return
    inputs = Inputs(folder / "resources", share)
    if part == "translation":
        inputs.vatex()
        inputs.mad(movie_minutes)
        inputs.opensubtitles()
        inputs.msrvtt()
    else:
        inputs.activitynet()
    if part == "captioning":
        inputs.glove()


def print_table(jobs: list[Usage]) -> None:
    print("| Rule | Output | CPU seconds | Peak memory, MB | Asked for, MB | Disk, MB |\n" + "|---" * 6 + "|")
    for job in jobs:
        figures = f"{job.cpu_seconds:.1f} | {job.peak_mb:.0f} | {job.asked_mb} | {job.disk_mb:.1f}"
        print(f"| {job.rule} | {job.output.removeprefix(RESULTS + '/')} | {figures} |")


def main(
    part: Literal["translation", "captioning", "tables", "caption-tables"],
    share: float,
    folder: Path,
    movie_minutes: float = MOVIE_MINUTES,
    train: bool = True,
    cores: int = 1,
) -> None:
    if not 0 < share <= 1 or not 1 <= movie_minutes <= MOVIE_MINUTES:
        raise UserError(f"--share must be above 0 and at most 1, and --movie-minutes from 1 to {MOVIE_MINUTES}.")
    folder = folder / f"{part}-{share:g}-{movie_minutes:g}"
    if not (settings := folder / "settings.json").exists():
        generate(folder, part, share, movie_minutes)
        write_json(settings, OTHER_SETTINGS.get(part) or data_settings(share))
    targets = [f"{RESULTS}/{target}" for target in STAGES[part] + TRAININGS.get(part, []) * train]
    jobs = run_measured(
        folder, [*targets, "--configfile", settings.name, "--cores", str(cores), "--scheduler", "greedy"]
    )
    print_table(sorted(jobs, key=lambda job: (job.rule, job.output)))
    if over := [job.output for job in jobs if job.peak_mb > job.asked_mb]:
        sys.exit(f"These jobs took more memory than their rules ask for: {', '.join(over)}")


if __name__ == "__main__":
    run_stage(main)
