"""Extracted rows, kept clip by clip under the content of the video and the settings that made them."""

import logging
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from tokenize import TokenError

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from vidgloss.artifacts.files import atomic_file, digest, remembered_digest, write_text
from vidgloss.catalog.encoders import AUTO, EXACT
from vidgloss.errors import UserError
from vidgloss.media.cache_upgrade import were_read_rightly
from vidgloss.media.decoding import Source
from vidgloss.media.encoders import Encoder
from vidgloss.media.extraction import extract
from vidgloss.media.faults import MediaError, PassingFault, patiently, reading
from vidgloss.media.feature_precision import file_name, follow_folder, require_speed
from vidgloss.media.listings import Whereabouts

logger = logging.getLogger(__name__)

REVISION = 2  # raise it when a change to the code changes the rows
CHUNK_ROWS = 8192
MAX_PASSING_FAULTS = 10  # by then the disk or ffmpeg is at fault, and each further clip would only add to the wait


def extract_to_cache(
    sources: Sequence[Source],
    encoder: Encoder,
    cache: Path,
    stall_seconds: float,
    workers: int | None = None,
    precision: str = AUTO,
) -> Whereabouts:
    """The .npy file of each source, or what is bad about its video. Only what `cache` lacks is extracted.

    Rows of each precision are kept apart, and by default `encoder` is set to the one in which the cache began.
    A passing fault that persists is an error, which is raised once the other clips are cached.
    """
    targets: dict[str, Path] = {}
    faults: dict[str, PassingFault] = {}
    folder = cache / file_name(encoder.spec.encoder)
    follow_folder(encoder, folder, "*/*.npy", precision)
    variant = _other_weights(encoder, folder) + [encoder.precision] * (encoder.precision != EXACT)

    def target_of(source: Source) -> Path:
        with reading(path := Path(source.path)):
            content = remembered_digest(path, cache / "checksums")
        span = [float(source.start), source.end and float(source.end)]
        keys = (digest(content, span, encoder.spec.identity, revision, *variant) for revision in (1, REVISION))
        earlier, target = (folder / key[:2] / f"{key}.npy" for key in keys)
        rows = None if target.exists() else read_cached_rows(earlier)
        if rows is not None and were_read_rightly(len(rows), source, encoder, stall_seconds):
            target.parent.mkdir(exist_ok=True)
            with suppress(FileNotFoundError):  # moved meanwhile, for a copy of this video
                earlier.replace(target)
        return target

    def note(source: Source, fault: PassingFault) -> None:
        faults[str(source.path)] = fault
        if len(faults) == MAX_PASSING_FAULTS:
            raise _unfinished(faults)

    with ThreadPoolExecutor(workers or 1) as pool:
        jobs = [pool.submit(patiently, partial(target_of, source), source.path) for source in sources]
        try:
            for source, job in zip(sources, jobs, strict=True):
                try:
                    targets[source.id] = job.result()
                except PassingFault as fault:
                    note(source, fault)
        finally:
            pool.shutdown(cancel_futures=True)
    distinct = {targets[source.id]: source for source in sources if source.id in targets}  # copies share their rows
    new = [source for target, source in distinct.items() if read_cached_rows(target) is None]
    logger.info("Clips to extract: %d. Already cached: %d.", len(new), len(distinct) - len(new))
    if new and precision == AUTO:
        require_speed(encoder, folder, f"set precision to {EXACT}, which extracts them all again")
    bad: dict[Path, MediaError] = {}
    extracted = extract(new, encoder, stall_seconds, workers, full_batches=True)
    for source, rows in tqdm(extracted, total=len(new), unit="clip", disable=None):
        if isinstance(rows, PassingFault):
            note(source, rows)
        elif isinstance(rows, MediaError):
            bad[targets[source.id]] = MediaError(rows.reason, f"{source.path}: {rows.detail or rows.reason}")
            logger.warning("%s is left out: %s", source.id, bad[targets[source.id]])
        else:
            _store(targets[source.id], rows)
    if faults:
        raise _unfinished(faults)
    return {media_id: bad.get(target) or Source(media_id, target) for media_id, target in targets.items()}


def _unfinished(faults: dict[str, PassingFault]) -> UserError:
    lines = "".join(f"  {path}: {fault}\n" for path, fault in faults.items())
    return UserError(
        f"These videos could not be read, for reasons that do not show them to be bad:\n{lines}"
        "Finished clips are kept. Check the disk, the files' permissions and the job's memory, or raise stall_seconds, "
        "and run again. To go on without a video of your own, take it out of its folder."
    )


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


def _other_weights(encoder: Encoder, folder: Path) -> list[str]:
    """The hash of weights that no published checksum pins down, unless they are those that the cache began with."""
    if not (unchecked := encoder.entry.unchecked_checkpoints):
        return []
    from vidgloss.media.checkpoints import find  # which loads torch

    if len(files := [file for file in map(find, unchecked) if file]) < len(unchecked):
        return []
    weights = digest([remembered_digest(file, folder.with_name("checksums")) for file in files])
    if not (first := folder / ".weights").exists():
        write_text(first, weights)
    return [] if first.read_text() == weights else [weights]
