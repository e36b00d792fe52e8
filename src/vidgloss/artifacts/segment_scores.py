"""A set of COMET scores: one for each segment, their mean, and the signature of what gave them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Self

from vidgloss.artifacts.files import read_metadata, write_metadata
from vidgloss.errors import UserError

KIND = "set of COMET scores"
VERSION = 1


@dataclass(frozen=True)
class SegmentScores:
    signature: str
    ids: list[str]
    segments: list[float]

    @classmethod
    def read(cls, path: Path) -> Self:
        fields = read_metadata(path, KIND, VERSION)
        return cls(fields["signature"], fields["ids"], fields["segments"])

    def write(self, path: Path) -> None:
        write_metadata(path, KIND, VERSION, {"score": fmean(self.segments), **asdict(self)})

    def of(self, ids: Sequence[str]) -> list[float]:
        by_id = dict(zip(self.ids, self.segments, strict=True))
        try:
            return [by_id[row_id] for row_id in ids]
        except KeyError as error:
            raise UserError(f"The COMET scores lack id {error}. Delete them and run again.") from None
