"""What each result was made from, and so whether it is stale.

Snakemake compares a job only with its direct inputs, by their dates, and forgets a job that failed. A signature here
covers a job's settings and all that lies before it, so it holds whatever has happened to the jobs in between.
"""

import json
import os
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

from vidgloss.artifacts.files import content_digest, digest
from vidgloss.artifacts.journal import Journal

FOLDER = ".origins"  # in a study's
HASHED_BYTES = 1 << 27  # a larger file is known by its size and date, so that planning stays quick
PACKAGES = (
    *("vidgloss", "torch", "numpy", "scipy", "sacrebleu", "sentencepiece", "lexicalrichness", "pycocoevalcap"),
    *("open_clip_torch", "imageio-ffmpeg", "snakemake"),
)
TIMESTAMP = ".snakemake_timestamp"  # its date is a folder's
BROKEN = "half made or half deleted"  # in place of a signature


@dataclass(frozen=True)
class Origin:
    """One job. Paths are as Snakemake has them."""

    rule: str
    outputs: list[str]
    inputs: list[str]
    settings: dict[str, Any]
    user_paths: list[str]  # what it reads that its settings watch, such as a folder of features
    signature: str = ""
    packages: dict[str, str] | None = None  # None: it was made before vidgloss kept this record


@cache
def package_versions() -> dict[str, str]:
    return {"python": python_version(), **{package: version(package) for package in PACKAGES}}


class StudyJournal:
    """A journal whose paths are stored under the study's first name, so that it also holds for a renamed copy."""

    def __init__(self, folder: Path, study: Path) -> None:
        self._journal, self._name = Journal(folder), str(study)
        first = Path(next(iter(self._journal.entries), ""))
        self._first_name = str(Path(*first.parts[:2])) if first.is_relative_to("results") else self._name
        self.entries: dict[str, Any] = _renamed(self._journal.entries, self._first_name, self._name)
        self.written: set[str] = set()

    def record(self, entries: dict[str, Any]) -> None:
        self._journal.record(self.as_stored(entries))
        self.entries.update(entries)
        self.written.update(entries)

    def as_stored(self, value: Any) -> Any:
        return _renamed(value, self._name, self._first_name)


def _renamed(value: Any, old: str, new: str) -> Any:
    return value if old == new else json.loads(json.dumps(value).replace(f'"{old}/', f'"{new}/'))


class Origins:
    """A study's record. A job is entered before it runs, with its outputs' dates, which later show whether it did."""

    def __init__(self, study: Path) -> None:
        self._jobs = StudyJournal(study / FOLDER / "jobs", study)
        self._files = Journal(study / FOLDER / "files")
        self._makers = {name: entry for entry in self._jobs.entries.values() for name in entry["origin"]["outputs"]}
        self._seen: dict[str, dict[str, str]] = {}  # by input file: its first and its latest state

    @property
    def outputs(self) -> list[str]:
        """Of every job that the study has had."""
        return list(self._makers)

    def behind(self, output: str) -> list[Origin]:
        """The job that makes `output`, and then all those that it rests on."""
        found: dict[str, Origin] = {}
        waiting = [output]
        while waiting:
            if (entry := self._makers.get(waiting.pop())) and (first := entry["origin"]["outputs"][0]) not in found:
                found[first] = Origin(**entry["origin"])
                waiting += found[first].inputs
        return list(found.values())

    def sign(self, jobs: Sequence[Origin]) -> list[Origin]:
        """`jobs` with the signatures that running them now would give."""
        makers = {name: job for job in jobs for name in job.outputs}

        @cache
        def signature(name: str) -> str:
            if job := makers.get(name):
                return self._signature(job, signature)
            return self._makers[name]["origin"]["signature"] if name in self._makers else self._edition(name)

        return [replace(job, signature=signature(job.outputs[0])) for job in jobs]

    def is_stale(self, job: Origin) -> bool:
        """Whether any output of a signed job is there, and was made from something else."""
        if not (entry := self._jobs.entries.get(job.outputs[0])) or not any(map(_stamp, job.outputs)):
            return False
        if made := _made_by(entry):
            return bool(made["signature"] != job.signature)
        return bool(entry["origin"]["signature"] == job.signature)  # unrecorded, but found stale under these settings

    def has_lost_output(self, job: Origin) -> bool:
        """Whether a job has run, and one of its outputs has been deleted since."""
        made = self._made(job.outputs[0])
        return bool(made and made["packages"]) and not all(map(_stamp, job.outputs))

    def intact(self, *rules: str) -> list[Origin]:
        """The finished jobs of these rules whose inputs are still the results that they were made from."""

        def signature(name: str) -> str:
            return str(made["signature"]) if (made := self._made(name)) else BROKEN

        jobs = [Origin(**made) for name in self._jobs.entries if (made := self._made(name)) and made["rule"] in rules]
        return [job for job in jobs if job.signature == self._signature(job, signature)]

    def renew_dates(self) -> None:
        """Give all results one date, after a copy has lost theirs. Their signatures still show which are stale."""
        unknown = {
            name: {"origin": {**entry["origin"], "signature": BROKEN}}
            for name, entry in self._jobs.entries.items()
            if any(entry.get("dates", ()))  # only its dates showed whether the job has replaced its earlier outputs
        }
        self._jobs.record(unknown)
        self._makers |= {output: entry for entry in unknown.values() for output in entry["origin"]["outputs"]}
        stamps = [path / TIMESTAMP if path.is_dir() else path for path in map(Path, self._makers)]
        now = None
        for stamp in filter(Path.exists, stamps):
            os.utime(stamp, ns=(now, now)) if now else stamp.touch()  # by the file system's clock
            now = stamp.stat().st_mtime_ns

    def begin(self, jobs: Iterable[Origin], to_run: Collection[str]) -> None:
        """Enter signed jobs. `to_run` has the first output of each that is about to run."""
        entries = {}
        for job in jobs:
            entry = self._jobs.entries.get(first := job.outputs[0])
            made = _made_by(entry) if entry else None
            if first in to_run:
                origin = asdict(replace(job, packages=package_versions()))
                entries[first] = {"origin": origin, "dates": [*map(_stamp, job.outputs)], "earlier": made}
                continue
            if not made or (made["signature"] != job.signature and not any(map(_stamp, job.outputs))):
                made = asdict(job)  # what rests on it is up to date, or is about to be
            if entry != {"origin": made}:
                entries[first] = {"origin": made}
        self._jobs.record(entries)
        self._record_files()

    def end(self) -> None:
        """Mark the jobs that have run, and note the files that were downloaded meanwhile."""
        pending = {name: entry for name, entry in self._jobs.entries.items() if name in self._jobs.written}
        ran = {name: entry for name, entry in pending.items() if "dates" in entry and _has_run(entry)}
        self._jobs.record({name: {"origin": entry["origin"]} for name, entry in ran.items()})
        for name in [name for name, states in self._seen.items() if not states]:
            self._edition(name)
        self._record_files()

    def _signature(self, job: Origin, of_input: Callable[[str], str]) -> str:
        return digest(*self._jobs.as_stored([job.settings, {name: of_input(name) for name in job.inputs}]))

    def _made(self, output: str) -> dict[str, Any] | None:
        return _made_by(self._makers[output]) if output in self._makers else None

    def _edition(self, name: str) -> str:
        """Nothing for an input file that is as it first was, since it may be yet to be downloaded. Else its state.

        One that has been deleted, to save space, counts as it last was.
        """
        states = self._seen[name] = dict(self._files.entries.get(name, {}))
        if (path := Path(name)).is_file():
            status = path.stat()
            small = status.st_size <= HASHED_BYTES
            states["latest"] = content_digest(path) if small else digest(status.st_size, int(status.st_mtime))
            states.setdefault("first", states["latest"])
        return "" if states.get("latest") == states.get("first") else states["latest"]

    def _record_files(self) -> None:
        known = self._files.entries
        self._files.record({name: states for name, states in self._seen.items() if states != known.get(name, {})})


def _stamp(name: str) -> list[int]:
    """When an output was finished, or 0, and how many files it holds. Nothing if it is absent."""
    if not (path := Path(name)).is_dir():
        return [path.stat().st_mtime_ns, 1] if path.exists() else []
    finished = path / TIMESTAMP
    return [finished.stat().st_mtime_ns if finished.exists() else 0, sum(1 for _ in path.iterdir())]


def _has_run(entry: dict[str, Any]) -> bool:
    stamps = zip(map(_stamp, entry["origin"]["outputs"]), entry["dates"], strict=True)
    return all(now and now[0] not in (0, *before[:1]) for now, before in stamps)


def _made_by(entry: dict[str, Any]) -> dict[str, Any] | None:
    """The origin of an entry's outputs as they lie now, if it is known."""
    if "dates" not in entry or _has_run(entry):
        return dict(entry["origin"])
    if [*map(_stamp, entry["origin"]["outputs"])] == entry["dates"]:
        return entry["earlier"] and dict(entry["earlier"])
    return {**entry["origin"], "signature": BROKEN}
