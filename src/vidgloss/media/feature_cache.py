"""Extracted rows, kept clip by clip under the content of the video and the settings that made them."""

import logging
import zlib
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from vidgloss.artifacts.files import atomic_file, digest, remembered_digest, write_text
from vidgloss.media.decoding import UNREADABLE, MediaError, Source
from vidgloss.media.encoders import Encoder
from vidgloss.media.extraction import extract
from vidgloss.media.listings import Whereabouts

logger = logging.getLogger(__name__)

REVISION = 1  # raise it when a change to the code changes the rows
CHUNK_ROWS = 8192


class FullBatches:
    """An encoder that pads a short batch. A row's last bits depend on its batch's size, and so on where a job began."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder

    def __getattr__(self, name: str) -> Any:
        return getattr(self._encoder, name)

    def encode(self, windows: NDArray[Any], /) -> NDArray[np.float32]:
        padded = (
            np.resize(windows, (self.batch_size, *windows.shape[1:])) if len(windows) < self.batch_size else windows
        )
        return self._encoder.encode(padded)[: len(windows)]


def extract_to_cache(
    sources: Sequence[Source], encoder: Encoder, cache: Path, stall_seconds: float, workers: int | None = None
) -> Whereabouts:
    """The .npy file of each source, extracting only what `cache` lacks. Failures are not cached: they may pass."""
    targets: dict[str, Path] = {}
    failures: dict[str, MediaError] = {}
    weights = _other_weights(encoder, cache)
    for source in sources:
        try:
            content = remembered_digest(Path(source.path), cache / "checksums")
        except (FileNotFoundError, PermissionError) as error:
            if error.filename != str(source.path):
                raise
            failures[source.id] = MediaError(UNREADABLE, str(error))
            continue
        span = [float(source.start), source.end and float(source.end)]
        key = digest(content, span, asdict(encoder.spec), REVISION, *weights)
        targets[source.id] = cache / encoder.spec.encoder / key[:2] / f"{key}.npy"
    distinct = {targets[source.id]: source for source in sources if source.id in targets}  # copies share their rows
    new = [source for target, source in distinct.items() if read_cached_rows(target) is None]
    logger.info("Clips to extract: %d. Already cached: %d.", len(new), len(distinct) - len(new))
    for source, rows in tqdm(extract(new, encoder, stall_seconds, workers), total=len(new), unit="clip", disable=None):
        if isinstance(rows, MediaError):
            failures[source.id] = MediaError(rows.reason, f"{source.path}: {rows.detail or rows.reason}")
            continue
        _store(targets[source.id], rows)
    failures |= {name: failures[distinct[path].id] for name, path in targets.items() if distinct[path].id in failures}
    for media_id, failure in failures.items():
        logger.warning("%s is left out: %s", media_id, failure)
    return {source.id: failures.get(source.id) or Source(source.id, targets[source.id]) for source in sources}


def read_cached_rows(path: Path) -> NDArray[np.float16] | None:
    """None if the file is absent or damaged."""
    try:
        rows = np.load(path, mmap_mode="r")
    except FileNotFoundError, ValueError, EOFError, SyntaxError, TokenError:
        return None
    with path.open("rb") as file:
        file.seek(rows.offset + rows.nbytes)
        checksum = file.read()  # earlier versions wrote none
    return rows if checksum in (b"", zlib.crc32(rows).to_bytes(4)) else None


def _store(path: Path, rows: NDArray[np.float32]) -> None:
    """A .npy file, with a checksum after its rows. Not through a memory map, which a full disk ends by a signal."""
    with atomic_file(path) as temporary, temporary.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f2", "fortran_order": False, "shape": rows.shape})
        checksum = 0
        for first in range(0, len(rows), CHUNK_ROWS):
            file.write(piece := rows[first : first + CHUNK_ROWS].astype("<f2").tobytes())
            checksum = zlib.crc32(piece, checksum)
        file.write(checksum.to_bytes(4))


def _other_weights(encoder: Encoder, cache: Path) -> list[str]:
    """The hash of weights that no published checksum pins down, unless they are those that the cache began with."""
    files = [checkpoint.find() for checkpoint in getattr(encoder, "checkpoints", ()) if not checkpoint.sha256]
    if not files or None in files:
        return []
    weights = digest([remembered_digest(file, cache / "checksums") for file in files])
    if not (first := cache / encoder.spec.encoder / ".weights").exists():
        write_text(first, weights)
    return [] if first.read_text() == weights else [weights]
