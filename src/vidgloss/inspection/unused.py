"""What lies under results/ that no study uses. A study uses what its last run asked for."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vidgloss.artifacts.files import read_json
from vidgloss.engine import jobs, kept
from vidgloss.engine.origins import Origins
from vidgloss.errors import UserError
from vidgloss.evaluation.comet_environment import environment_folder
from vidgloss.experiments.plans import RANKING_KEY

RESULTS = Path("results")
CACHE = RESULTS / "cache"
RUN_DEPTHS = {"translation": 7, "captioning": 5}  # how many parts the path of a run's folder has
# A cache of clips: its files, each study's lists of those that it uses, and the rules that fill it before they list.
CLIP_CACHES = {
    "features": ("*/*/*.npy", "clips/*/rows/*.json", ("extract_features",)),
    "downloads": ("*/*.mp4", "clips/*/downloaded.json", ("download_clips", "finish_downloads")),
}


@dataclass(frozen=True)
class Unused:
    place: Path
    what: str
    paths: list[Path]


def find_unused() -> list[Unused]:
    studies = sorted(folder for folder in RESULTS.glob("*/") if folder != CACHE)
    records = [jobs.JobRecord.read(study) for study in studies if (study / jobs.FILE).exists()]
    found = [item for record in records for item in _results(record)]
    going = {path for item in found for path in item.paths}

    def staying(pattern: str) -> list[Path]:
        paths = (path for study in studies for path in study.glob(pattern))
        return [path for path in paths if going.isdisjoint([path, *path.parents])]

    for state in staying("*/**/resume/*.pt"):
        if not state.stem.endswith(kept.key_of(state.parent.with_name("model")) or ""):
            found.append(Unused(state, "an unfinished training of other settings", [state]))
    keys = {path.read_text() for path in staying("**/.*.key")}
    for entry in sorted(kept.FOLDER.glob("[!.]*")):
        if entry.name not in keys:
            what = "a damaged result"
            with suppress(UserError):
                what = f"an earlier {kept.describe(entry).removeprefix(f'{RESULTS}/')}"
            found.append(Unused(entry, what, [entry]))
    for name, (files, lists, rules) in CLIP_CACHES.items():
        if not any(_is_unfinished(record, rules) for record in records):
            used = {Path(at["path"]).absolute() for path in staying(lists) for at in read_json(path)["found"].values()}
            if clips := [path for path in (CACHE / name).glob(files) if path.absolute() not in used]:
                found.append(Unused(CACHE / name, f"{len(clips):,} of its clips", clips))
    current = environment_folder(CACHE)
    earlier = (folder for folder in sorted(current.parent.glob("*/")) if folder != current)
    return found + [Unused(folder, "an earlier environment for COMET", [folder]) for folder in earlier]


def sizes(items: Iterable[Unused]) -> list[int]:
    """The bytes that deleting all of `items` frees. A file with several links counts where its last one goes."""
    links: Counter[tuple[int, int]] = Counter()

    def freed(file: Path) -> int:
        status = file.lstat()
        links[status.st_dev, status.st_ino] += 1
        return status.st_size * (links[status.st_dev, status.st_ino] == status.st_nlink)

    return [sum(freed(file) for path in item.paths for file in _files(path)) for item in items]


def _files(path: Path) -> list[Path]:
    return [folder / name for folder, _, names in path.walk() for name in names] if path.is_dir() else [path]


def _results(record: jobs.JobRecord) -> Iterator[Unused]:
    """Only what a job has made, so never a file of the user's. What raters were shown stays too."""
    if not record.whole:
        return
    origins, study = Origins(record.folder), record.folder
    used = {
        study / Path(name).relative_to(record.study)
        for name in record.makers
        if Path(name).is_relative_to(record.study)
    }
    used |= {Path(name) for job in origins.behind(str(study / RANKING_KEY)) for name in job.outputs}
    needed = {folder for path in used for folder in path.parents}
    places = set()
    for path in set(map(Path, origins.outputs)) - used:
        run = Path(*path.parts[: RUN_DEPTHS.get(path.parts[2])])
        places.add(path if run in needed else run)
    for place in sorted(filter(Path.exists, places - needed)):
        yield Unused(place, "its study no longer asks for it", [place, *filter(Path.exists, [kept.key_file(place)])])


def _is_unfinished(record: jobs.JobRecord, rules: tuple[str, ...]) -> bool:
    """Clips that are fetched, and that no list names yet, are not unused."""
    planned = [job for job in record.jobs if job.rule in rules]
    return bool(planned) and not (record.whole and all(record.locate(job.outputs[0]).exists() for job in planned))
