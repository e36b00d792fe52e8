"""A feature store: the rows of many videos in one memory-mapped float16 file, with an index and metadata.

Row k of a video stands for the time from k to k + 1 times `seconds_per_row`. Rows are stored as the
encoder gave them; `unit_length` says whether models normalise them when loading.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vidgloss.artifacts.checksums import verify_checksums
from vidgloss.artifacts.files import atomic_folder, read_metadata_as, write_metadata
from vidgloss.errors import UserError

VERSION = 1
ROUNDING = 1e-4  # of a row: 0.6 / 0.2 is 2.999... in floating point
COPY_ROWS = 8192


@dataclass(frozen=True)
class FeatureSpec:
    encoder: str
    weights: str
    width: int
    seconds_per_row: float
    unit_length: bool = False
    precision: str | None = field(default=None, compare=False)  # of the encoder's arithmetic, if that was recorded

    @property
    def identity(self) -> dict[str, Any]:
        """What keys are made of. Those of stored rows and models are from before a precision was recorded."""
        return {name: value for name, value in asdict(self).items() if name != "precision"}

    def rows_before(self, seconds: ArrayLike) -> NDArray[np.int64]:
        """How many rows' windows have ended by this time."""
        return np.floor(np.minimum(np.divide(seconds, self.seconds_per_row), 2.0**52) + ROUNDING).astype(np.int64)

    def span(self, rows: ArrayLike, start: ArrayLike, end: ArrayLike) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The first row and the number of rows whose windows end in (start, end], in a video of `rows` rows.

        A span that holds no row, or lies outside the video, takes the nearest one.
        """
        first = np.clip(self.rows_before(start), 0, np.asarray(rows) - 1)
        return first, np.clip(self.rows_before(end), first + 1, rows) - first


@dataclass(frozen=True)
class Index:
    spec: FeatureSpec
    rows: dict[str, int]  # by media id, in the order of the file
    missing: dict[str, str]  # by media id: why it has no rows


class FeatureStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        index = read_metadata_as(Index, folder / "features.json", "feature store", VERSION)
        verify_checksums(folder)
        self.spec, self.lengths, self.missing = index.spec, index.rows, index.missing
        ends = np.cumsum([0, *self.lengths.values()])
        self._offsets = dict(zip(self.lengths, ends.tolist(), strict=False))
        path, shape = folder / "rows.f16", (int(ends[-1]), self.spec.width)
        if path.stat().st_size != 2 * shape[0] * shape[1]:
            raise UserError(f"{path} is damaged: its size does not match its index. Delete {folder} and run again.")
        self.rows: NDArray[np.float16] = (
            np.asarray(np.memmap(path, np.float16, "r", shape=shape)) if shape[0] else np.empty(shape, np.float16)
        )

    def __contains__(self, media_id: str) -> bool:
        return media_id in self.lengths

    def is_still(self, media_id: str) -> bool:
        """A clip of one row, such as an image, serves any span of time."""
        return self.lengths[media_id] == 1

    def locate(
        self, media_ids: Sequence[str], starts: ArrayLike, ends: ArrayLike
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """For many time spans at once: where each begins in `rows`, and how many rows it has."""
        try:
            lengths = np.array([self.lengths[media_id] for media_id in media_ids], np.int64)
        except KeyError as error:
            reason = self.missing.get(error.args[0], "it was never added")
            raise UserError(f"{self.folder} has no features for {error}: {reason}.") from None
        first, counts = self.spec.span(lengths, starts, ends)
        return first + np.array([self._offsets[media_id] for media_id in media_ids], np.int64), counts

    def read(self, media_id: str, start: float = 0, end: float = np.inf) -> NDArray[np.float16]:
        """The raw rows of one time span, as a read-only view."""
        (first,), (count,) = self.locate([media_id], [start], [end])
        return self.rows[first : first + count]


def recent_store(folder: Path) -> FeatureStore:
    """For a caller that asks for one video at a time. A store is opened and checked again only if it has changed."""
    files = [path.stat() for path in (folder / "features.json", folder / "rows.f16") if path.exists()]
    return _opened(folder, tuple((file.st_dev, file.st_ino, file.st_size, file.st_ctime_ns) for file in files))


@lru_cache(maxsize=4)
def _opened(folder: Path, state: tuple[object, ...]) -> FeatureStore:
    return FeatureStore(folder)


class FeatureWriter:
    """Made by `write_features`."""

    def __init__(self, file: IO[bytes], spec: FeatureSpec) -> None:
        self.file, self.spec = file, spec
        self.lengths: dict[str, int] = {}
        self.missing: dict[str, str] = {}

    def add(self, media_id: str, rows: NDArray[np.floating]) -> None:
        """Append one video. `rows` is copied in pieces, so it may be a memory map or an HDF5 data set."""
        if len(rows.shape) != 2 or rows.shape[1] != self.spec.width or not rows.shape[0]:
            raise UserError(
                f"The features of {media_id} have shape {rows.shape}, but {self.spec.encoder} gives rows of width "
                f"{self.spec.width}. Check that the encoder setting names the one that made them."
            )
        if media_id in self.lengths:
            raise UserError(f"The features of {media_id} are given twice. Remove one copy.")
        for first in range(0, rows.shape[0], COPY_ROWS):
            with np.errstate(over="ignore"):
                piece = np.ascontiguousarray(rows[first : first + COPY_ROWS], np.float16)
            if not np.isfinite(piece).all():
                raise UserError(f"The features of {media_id} hold NaN, or values beyond float16. Replace them.")
            self.file.write(piece.data)
        self.lengths[media_id] = int(rows.shape[0])

    def skip(self, media_id: str, reason: str) -> None:
        """Record why a video has no features."""
        self.missing[media_id] = reason


@contextmanager
def write_features(folder: Path, spec: FeatureSpec) -> Iterator[FeatureWriter]:
    with atomic_folder(folder) as temporary:
        with (temporary / "rows.f16").open("wb") as file:
            writer = FeatureWriter(file, spec)
            yield writer
        fields = asdict(Index(spec, writer.lengths, writer.missing))
        write_metadata(temporary / "features.json", "feature store", VERSION, fields)
