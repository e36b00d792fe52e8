"""The disk space that a study's remaining jobs will fill, against what is free."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from huggingface_hub.constants import HF_HUB_CACHE

from vidgloss.catalog.encoders import ENCODERS
from vidgloss.engine.jobs import Job
from vidgloss.inspection.doctor.findings import Finding, Outlook

# Gigabytes that one job leaves, at the papers' sizes. A key is a rule, and perhaps a part of its output's path.
# The first that fits counts.
GIGABYTES = {
    ("fetch", "activitynet/i3d"): 5.1,
    ("fetch", "glove"): 2.2,
    ("fetch", "activitynet/vggish"): 0.5,
    ("fetch", "opensubtitles"): 0.4,
    ("fetch", ""): 0.05,
    ("finish_downloads", "vatex"): 45,
    ("finish_downloads", "activitynet"): 230,
    ("store_features", "vatex"): 4.5,  # with the rows in the cache
    ("store_features", "activitynet"): 5,
    ("import_features", "vatex"): 2.2,
    ("import_mad_features", ""): 24.7,
    ("import_features", "activitynet-video"): 1.4,
    ("import_features", "activitynet-audio"): 0.5,
    ("prepare_opensubtitles", ""): 0.7,
    ("tokenize_corpus", "opensubtitles"): 0.6,
    ("tokenize_corpus", ""): 0.02,
    ("train_translator", ""): 0.4,
    ("train_captioner", ""): 0.25,
}
OTHER_JOB = 0.002
COMET_WEIGHTS = 2.3  # in Hugging Face's cache
COMET_ENVIRONMENT = 6


def check_disk(outlook: Outlook) -> Iterator[Finding]:
    """One finding for each file system."""
    wanted: dict[int, dict[Path, float]] = {}
    for folder, gigabytes in _to_write(outlook).items():
        wanted.setdefault(_existing(folder).stat().st_dev, {})[folder] = gigabytes
    for folders in wanted.values():
        need, free = sum(folders.values()), shutil.disk_usage(_existing(next(iter(folders)))).free / 1e9
        detail = f"{free:,.1f} GB free, and about {need:,.1f} GB to write"
        if need > free:
            detail += ". Make room, or link the folder to a larger disk."
        yield Finding("PROBLEM" if need > free else "ok", ", ".join(map(str, folders)), detail)


def _to_write(outlook: Outlook) -> dict[Path, float]:
    results, study = Path("results"), outlook.study
    totals = defaultdict(float, {results: 0.0})
    for job in outlook.pending():
        if not job.outputs:
            continue
        totals[Path("resources") if job.rule == "fetch" else results] += (
            OTHER_JOB if study.generated else _size(job, study.folder)
        )
        if job.rule == "fetch_clip_weights":
            encoder = job.outputs[0].removeprefix(f"{study.folder}/weights/").removesuffix(".txt")
            totals[Path(HF_HUB_CACHE)] += ENCODERS[encoder].gigabytes
        if job.rule == "set_up_comet":
            totals[Path(HF_HUB_CACHE)] += COMET_WEIGHTS
    if (
        outlook.pending("set_up_comet")
        and not study.comet.python
        and not (results / "cache/comet/environments").exists()
    ):
        totals[results] += COMET_ENVIRONMENT
    return totals


def _size(job: Job, study: str) -> float:
    output = job.outputs[0].removeprefix(study)
    return next((size for (rule, part), size in GIGABYTES.items() if rule == job.rule and part in output), OTHER_JOB)


def _existing(path: Path) -> Path:
    return next(folder for folder in (path.absolute(), *path.absolute().parents) if folder.exists())
