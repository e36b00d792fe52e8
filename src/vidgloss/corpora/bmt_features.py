"""Features of whole videos as BMT (Iashin and Rahtu 2020) publishes them: .npy files, in a folder or a zip file.

A video has `<id>_rgb.npy` and `<id>_flow.npy`, which are added, or else `<id>.npy` or `<id>_<encoder>.npy`.
"""

import logging
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from vidgloss.artifacts.features import FeatureSpec, write_features
from vidgloss.errors import UserError
from vidgloss.experiments.folders import list_files

logger = logging.getLogger(__name__)

BMT_SPECS = {
    "i3d": FeatureSpec("i3d", "BMT's: RGB plus PWC-Net flow", 1024, 2.56),
    "vggish": FeatureSpec("vggish", "BMT's", 128, 0.96),
}
NO_FILE = "no features given"
NO_ROWS = "features are empty"

File = Path | zipfile.Path


def import_video_features(media_ids: Sequence[str], path: Path, spec: FeatureSpec, folder: Path) -> None:
    """Write a feature store. A `spec` of width 0 takes the width of the first file."""
    with ExitStack() as stack:
        files = _by_stem(_list_arrays(path, stack))
        found = {media_id: parts for media_id in media_ids if (parts := _parts(media_id, files, spec.encoder))}
        if not found:
            example = f", such as {next(iter(files))}.npy," if files else ""
            raise UserError(
                f"None of the {len(files)} .npy files in {path}{example} holds the {spec.encoder} features of an "
                f"annotated video. Check the path: files are named like {media_ids[0]}.npy or {media_ids[0]}_rgb.npy."
            )
        widths = (rows.shape[1] for parts in found.values() if (rows := _read_sum(parts)).size)
        store = stack.enter_context(write_features(folder, replace(spec, width=spec.width or next(widths, 1))))
        for media_id in tqdm(media_ids, unit="video", disable=None):
            if media_id not in found:
                store.skip(media_id, NO_FILE)
            elif (rows := _read_sum(found[media_id])).any():
                store.add(media_id, rows)
            else:
                store.skip(media_id, NO_ROWS)
    logger.info("%d of %d videos have %s features.", len(store.lengths), len(media_ids), spec.encoder)


def _list_arrays(path: Path, stack: ExitStack) -> Iterator[File]:
    if not path.exists():
        raise UserError(f"{path} does not exist. Name a folder of .npy files, or a zip file of them.")
    if path.is_dir():
        yield from list_files(path, (".npy",))
        return
    try:
        archive = stack.enter_context(zipfile.ZipFile(path))
    except zipfile.BadZipFile:
        raise UserError(f"{path} is neither a folder nor a complete zip file. Delete or replace it.") from None
    yield from [zipfile.Path(archive, name) for name in archive.namelist() if name.lower().endswith(".npy")]


def _by_stem(files: Iterable[File]) -> dict[str, File]:
    found: dict[str, File] = {}
    for file in files:
        if (first := found.setdefault(file.stem, file)) is not file and first.read_bytes() != file.read_bytes():
            raise UserError(f"{first} and {file} differ, and have the same name. Remove one of them.")
    return found


def _parts(media_id: str, files: dict[str, File], encoder: str) -> list[File]:
    """The files to add up for one video. One folder may hold the features of both streams."""
    pair = [f"{media_id}_rgb", f"{media_id}_flow"]
    if encoder == "i3d" and (halves := [files[stem] for stem in pair if stem in files]):
        if len(halves) == 1:
            raise UserError(f"{halves[0]} lacks its other half. I3D features need both {pair[0]} and {pair[1]}.")
        return halves
    return [files[stem] for stem in (f"{media_id}_{encoder}", media_id) if stem in files][:1]


def _read_sum(parts: Sequence[File]) -> NDArray[np.float32]:
    first, *others = map(_read, parts)
    if any(other.shape != first.shape for other in others):
        raise UserError(f"{parts[0]} and {parts[1]} differ in shape, so they cannot be added. Replace them.")
    return sum(others, first)


def _read(file: File) -> NDArray[np.float32]:
    try:
        with file.open("rb") as opened:
            rows = np.lib.format.read_array(opened).astype(np.float32)
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise UserError(f"{file} is not an array of numbers ({error}). Replace or remove it.") from None
    if rows.size and rows.ndim != 2:
        raise UserError(f"{file} has shape {rows.shape}, but features must be (rows, width). Replace it.")
    return rows
