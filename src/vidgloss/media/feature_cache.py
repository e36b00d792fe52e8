"""Extracted rows, kept clip by clip under the content of the video and the settings that made them."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
from tqdm import tqdm

from vidgloss.artifacts.files import atomic_file, content_digest, digest, write_text
from vidgloss.media.decoding import UNREADABLE, MediaError, Source
from vidgloss.media.encoders import Encoder
from vidgloss.media.extraction import extract
from vidgloss.media.listings import Whereabouts

logger = logging.getLogger(__name__)

REVISION = 1  # raise it when a change to the code changes the rows


def extract_to_cache(
    sources: Sequence[Source], encoder: Encoder, cache: Path, stall_seconds: float, workers: int | None = None
) -> Whereabouts:
    """The .npy file of each source, extracting only what `cache` lacks. Failures are not cached: they may pass."""
    targets: dict[str, Path] = {}
    failures: dict[str, MediaError] = {}
    for source in sources:
        try:
            content = _remembered_digest(Path(source.path), cache / "checksums")
        except (FileNotFoundError, PermissionError) as error:
            if error.filename != str(source.path):
                raise
            failures[source.id] = MediaError(UNREADABLE, str(error))
            continue
        span = [float(source.start), source.end and float(source.end)]
        key = digest(content, span, asdict(encoder.spec), REVISION)
        targets[source.id] = cache / encoder.spec.encoder / key[:2] / f"{key}.npy"
    distinct = {targets[source.id]: source for source in sources if source.id in targets}  # copies share their rows
    new = [source for target, source in distinct.items() if not target.exists()]
    logger.info("Clips to extract: %d. Already cached: %d.", len(new), len(distinct) - len(new))
    for source, rows in tqdm(extract(new, encoder, stall_seconds, workers), total=len(new), unit="clip", disable=None):
        if isinstance(rows, MediaError):
            failures[source.id] = MediaError(rows.reason, f"{source.path}: {rows.detail or rows.reason}")
            continue
        with atomic_file(targets[source.id]) as temporary:
            stored = np.lib.format.open_memmap(temporary, "w+", np.float16, rows.shape)
            stored[:] = rows
            stored.flush()
    failures |= {name: failures[distinct[path].id] for name, path in targets.items() if distinct[path].id in failures}
    for media_id, failure in failures.items():
        logger.warning("%s is left out: %s", media_id, failure)
    return {source.id: failures.get(source.id) or Source(source.id, targets[source.id]) for source in sources}


def _remembered_digest(path: Path, memory: Path) -> str:
    """The hash of a file's bytes. They are read only once while the file stays as it is: videos come in terabytes."""
    status = path.stat()
    key = digest(path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    if not (note := memory / key[:2] / key).exists():
        write_text(note, content_digest(path))
    return note.read_text()
