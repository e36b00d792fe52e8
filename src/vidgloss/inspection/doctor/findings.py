"""What the checks read, and what they say."""

from dataclasses import dataclass
from typing import Literal

from vidgloss.engine.jobs import Job
from vidgloss.settings.study import Study


@dataclass(frozen=True)
class Outlook:
    """A study, and the jobs that a dry run found for it."""

    study: Study
    jobs: list[Job]

    def pending(self, *rules: str) -> list[Job]:
        """The jobs that a run would start: all, or those of `rules`."""
        return [job for job in self.jobs if job.needed and (not rules or job.rule in rules)]


@dataclass(frozen=True)
class Finding:
    state: Literal["ok", "note", "to fetch", "PROBLEM"]  # a problem is what would stop the run
    subject: str
    detail: str = ""
