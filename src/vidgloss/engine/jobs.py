"""The jobs that a study's last run planned: what is pending, and what each result rests on."""

import os
import tempfile
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from graphlib import TopologicalSorter
from pathlib import Path
from typing import TYPE_CHECKING, Self

from vidgloss.artifacts.files import content_digest, digest, read_metadata, write_metadata
from vidgloss.errors import UserError

if TYPE_CHECKING:
    from vidgloss.settings.study import Study

FILE, KIND, VERSION = "jobs.json", "record of jobs", 1
WRITING_NANOSECONDS = 10**9


@dataclass(frozen=True, eq=False)
class Job:
    """Paths are as Snakemake has them, and times are the file system's, in nanoseconds."""

    rule: str
    outputs: list[str]
    inputs: list[str] = field(default_factory=list)
    ancient: list[str] = field(default_factory=list)  # those inputs whose age does not matter
    log: str | None = None
    needed: bool = False  # whether Snakemake meant to run it
    planned: int = 0  # when it decided so


@dataclass(frozen=True)
class JobRecord:
    folder: Path  # where the study lies now
    study: str  # its folder in the jobs' paths, such as results/demo
    generated: bool
    settings: str  # a hash
    settings_files: dict[str, str]  # path: a hash of its content
    jobs: list[Job]
    whole: bool = False  # whether it lists all that the study's settings ask for

    @classmethod
    def read(cls, folder: Path) -> Self:
        fields = read_metadata(folder / FILE, KIND, VERSION)
        try:
            return cls(folder, **{**fields, "jobs": [Job(**job) for job in fields["jobs"]]})
        except TypeError:
            raise UserError(f"{folder / FILE} is damaged. Delete it, and the next run writes it again.") from None

    def store(self, whole_study: bool) -> None:
        """Record the jobs as planned now. A run of a few targets adds to what the same settings planned before."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=self.folder) as probe:  # a file server has a clock of its own
            now = os.fstat(probe.fileno()).st_mtime_ns
        jobs = [replace(job, planned=now) for job in self.jobs]
        whole = self.whole
        if not whole_study and (self.folder / FILE).exists():
            earlier = self.read(self.folder)
            if earlier.settings == self.settings:
                jobs += [job for job in earlier.jobs if self.makers.keys().isdisjoint(job.outputs)]
                whole = earlier.whole
        fields = asdict(replace(self, jobs=jobs, whole=whole))
        del fields["folder"]
        write_metadata(self.folder / FILE, KIND, VERSION, fields)
        replace(self, jobs=jobs).mark_dates_as_true()

    @property
    def planned(self) -> int:
        return max((job.planned for job in self.jobs), default=0)

    def has_lost_its_dates(self) -> bool:
        """The record's file bears the time that it holds, unless the study was copied without its dates."""
        return (self.folder / FILE).stat().st_mtime_ns > self.planned + WRITING_NANOSECONDS

    def mark_dates_as_true(self) -> None:
        os.utime(self.folder / FILE, ns=(self.planned, self.planned))

    def locate(self, name: str) -> Path:
        """Where a job's file is, whatever the current folder, and also in a copy of the study."""
        if name.startswith(f"{self.study}/"):
            return self.folder / name.removeprefix(f"{self.study}/")
        return Path(os.path.abspath(self.folder / "../.."), name)  # noqa: PTH100 (the study's folder may be a link)

    @cached_property
    def makers(self) -> dict[str, Job]:
        return {name: job for job in self.jobs for name in job.outputs}

    def parents(self, job: Job) -> list[Job]:
        return list(dict.fromkeys(self.makers[name] for name in job.inputs if name in self.makers))

    def leading_to(self, names: Iterable[str]) -> list[Job]:
        """The jobs that make these files or anything that they rest on, each after those that it needs."""
        graph: dict[Job, list[Job]] = {}
        waiting = [self.makers[name] for name in names if name in self.makers]
        while waiting:
            if (job := waiting.pop()) not in graph:
                graph[job] = self.parents(job)
                waiting += graph[job]
        return list(TopologicalSorter(graph).static_order())

    def changed_settings(self) -> list[str]:
        """The settings files that have been edited since."""
        files = {name: self.locate(name) for name in self.settings_files}
        return [
            name for name, path in files.items() if path.is_file() and content_digest(path) != self.settings_files[name]
        ]


def hash_files(paths: Iterable[Path | str]) -> dict[str, str]:
    """For `settings_files`. A pipe cannot be read twice, and is left out."""
    return {str(path): content_digest(Path(path)) for path in paths if Path(path).is_file()}


def hash_settings(study: Study, recipes: Iterable[Path]) -> str:
    return digest(study.model_dump(mode="json"), [*map(content_digest, recipes)])
