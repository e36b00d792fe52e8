"""Features that the user already has, one array for each clip or video, as a feature store."""

import logging
import os
import shutil
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from tqdm import tqdm

from vidgloss.artifacts.arrays import NotAnArray
from vidgloss.artifacts.checksums import verify_checksums
from vidgloss.artifacts.features import COPY_ROWS, VERSION, FeatureSpec, write_features
from vidgloss.artifacts.files import atomic_folder, digest, remembered_digest
from vidgloss.catalog.encoders import ENCODERS
from vidgloss.errors import UserError
from vidgloss.experiments.folders import FEATURE_SUFFIXES
from vidgloss.media.encoders import spec_of
from vidgloss.media.faults import MediaError
from vidgloss.media.feature_files import Array, list_arrays
from vidgloss.media.feature_precision import common_precision, noted_precision
from vidgloss.media.listings import WantedClip, composed, match_names, name_of
from vidgloss.settings.given_features import Naming, Published

logger = logging.getLogger(__name__)

SHARED_KEY = "features are keyed by a YouTube id that several clips share"
TOO_MANY_ROWS = "features are much longer than the clip"

# Of the rows that a clip's length calls for. Single clips may be short, because their videos end early.
USUAL_SHARE = (0.65, 1.25)
GREATEST_SHARE = 2
WIDTH_SAMPLE = 25

Parts = list[list[Array]]  # to be added. Each may have several copies


def given_spec(naming: Naming, encoder: str, seconds_per_row: float | None = None) -> FeatureSpec:
    """An unknown encoder has the width 0, for that of its files. A later revision of a known one did not make them."""
    entry, published = ENCODERS.described(encoder), naming.published.get(encoder, Published())
    spec = spec_of(replace(entry, revision=1)) if entry else FeatureSpec(encoder, "the user's", 0, 0)
    seconds = seconds_per_row or published.seconds_per_row or spec.seconds_per_row
    return replace(spec, weights=published.weights or spec.weights, seconds_per_row=seconds)


def import_features(clips: Sequence[WantedClip], path: Path, naming: Naming, spec: FeatureSpec, folder: Path) -> None:
    """Store each clip's rows, a piece at a time, or the reason why it has none."""
    step = naming.published.get(spec.encoder, Published()).step
    clips_of_video = Counter(clip.youtube_id for clip in clips)
    shares: list[float] = []
    with ExitStack() as stack:
        found = _find(clips, path, naming, spec.encoder, stack)
        spec = replace(
            spec, width=spec.width or _usual_width(found.values(), path), precision=_precision(found.values(), spec)
        )
        store = stack.enter_context(write_features(folder, spec))
        for clip in tqdm(clips, unit="clip", disable=None):
            key = clip.media_id if clip.media_id in found else clip.youtube_id
            if key not in found:
                store.skip(clip.media_id, naming.absent)
                continue
            try:
                if key != clip.media_id and clips_of_video[key] > 1:
                    raise MediaError(SHARED_KEY)
                rows = _usable_rows(found[key], spec, naming)
                rows = rows[::step] if step > 1 else rows  # a slice of an HDF5 data set is read at once
                if clip.seconds:
                    shares.append(len(rows) / max(1, clip.seconds / spec.seconds_per_row))
                    if shares[-1] > GREATEST_SHARE:
                        raise MediaError(TOO_MANY_ROWS, f"{len(rows)} rows for {clip.seconds:g} s")
                store.add(clip.media_id, rows)
            except MediaError as error:
                logger.warning("%s is left out: %s", clip.media_id, error)
                store.skip(clip.media_id, error.reason)
        if shares and not USUAL_SHARE[0] <= (share := statistics.median(shares)) <= USUAL_SHARE[1]:
            rate = step / spec.seconds_per_row
            raise UserError(
                f"The features in {path} have about {share * rate:.3g} rows for each second of a clip, but "
                f"{spec.encoder} features must have {rate:g}. Give features of the clips alone, not of whole "
                f"videos, at that rate; or set video.source to 'videos' to extract them."
            )
    logger.info("%d of %d clips have %s features.", len(store.lengths), len(clips), spec.encoder)


def import_once(
    clips: Sequence[WantedClip], file: Path, naming: Naming, spec: FeatureSpec, folder: Path, cache: Path
) -> None:
    """The same for all studies: the store lies in `cache`, and `folder` is made of links to its files."""
    content = remembered_digest(file, cache / "checksums")
    stored = cache / f"{folder.name}-{digest(VERSION, content, [clip.media_id for clip in clips], spec.identity)}"
    with FileLock(f"{stored}.lock"):
        if not stored.exists():
            import_features(clips, file, naming, spec, stored)
    verify_checksums(stored)
    with atomic_folder(folder) as temporary:
        shutil.copytree(stored, temporary, copy_function=_link, dirs_exist_ok=True)


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)  # outlives the cache
    except OSError:  # the cache is on another disk
        Path(target).symlink_to(Path(source).resolve())


def _find(clips: Sequence[WantedClip], path: Path, naming: Naming, encoder: str, stack: ExitStack) -> dict[str, Parts]:
    """By media id or YouTube id."""
    if not path.exists():
        raise UserError(f"{path} does not exist. Set {naming.setting} to a folder or zip of .npy files, or to HDF5.")
    arrays = list(list_arrays(path, naming.suffixes or FEATURE_SUFFIXES, stack))

    def ending_in(ending: str) -> dict[str, list[Array]]:
        ids, named = {composed(clip.media_id + ending) for clip in clips}, defaultdict(list)
        for array in arrays:
            if array.path.stem.endswith(ending):
                named[name_of(array.path, ids).removesuffix(ending)].append(array)
        return {key: sum((named[name] for name in names), []) for key, names in match_names(clips, named).items()}

    found: dict[str, Parts] = {}
    singles = [(ending.format(encoder=encoder),) for ending in naming.endings]
    for endings in (naming.published.get(encoder, Published()).parts, *singles):
        parts = [ending_in(ending) for ending in endings]
        for key in [key for part in parts for key in part if key not in found]:
            found[key] = [part[key] for part in parts if key in part]
            if len(found[key]) < len(parts):
                needed = " and ".join(key + ending for ending in endings)
                raise UserError(f"{found[key][0][0].place} lacks its other half. {encoder} features need {needed}.")
    if not found:
        example = f", such as {arrays[0].path.stem}," if arrays else ""
        raise UserError(
            f"None of the {len(arrays)} arrays in {path}{example} is named after a clip. Check {naming.setting}: it "
            f"should hold files such as {clips[0].media_id}.npy, or HDF5 data sets such as {clips[0].media_id}."
        )
    return found


def _precision(found: Iterable[Parts], spec: FeatureSpec) -> str | None:
    """As `vidgloss features` noted it beside its files."""
    arrays = (array for parts in found for copies in parts for array in copies)
    folders = sorted({array.path.parent for array in arrays if isinstance(array.path, Path)})
    noted = ((folder, noted_precision(folder, spec.encoder)) for folder in folders)
    return common_precision(noted, "Extract one of them again, with the other's --precision.")


def _usual_width(found: Iterable[Parts], path: Path) -> int:
    """That of most of the first arrays."""
    problems = ["Save each as (rows, width) with numpy.save."]

    def widths() -> Iterator[int]:
        for parts in found:
            try:
                yield from stored.shape[-1:] if (stored := parts[0][0].open()).size else ()
            except NotAnArray as error:
                problems.append(str(error))

    if not (sample := list(islice(widths(), WIDTH_SAMPLE))):
        raise UserError(f"The arrays in {path} are unreadable or empty. {problems[-1]}")
    return statistics.mode(sample)


def _usable_rows(parts: Parts, spec: FeatureSpec, naming: Naming) -> Any:
    place = parts[0][0].place
    try:
        first, *others = (_agreeing(copies, spec, naming) for copies in parts)
        if any(other.shape != first.shape for other in others):
            raise UserError(f"{place} and {parts[1][0].place} differ in shape, so they cannot be added. Replace them.")
        rows = sum(others, first)
        # The store refuses such values too, and so a strict import reads them only once.
        if not naming.strict and not all(np.isfinite(piece).all() for piece in _pieces(rows)):
            raise ValueError("it holds NaN, or values beyond float16")
        if any(piece.any() for piece in _pieces(rows)):
            return rows
    except (NotAnArray, OSError, ValueError, TypeError) as error:
        if isinstance(error, OSError) and error.errno:  # the system's, which says nothing about the array
            raise
        problem = str(error) if isinstance(error, NotAnArray) else f"{place}: {error}. Replace it."
        raise (UserError(problem) if naming.strict else MediaError(naming.empty, problem)) from None
    raise MediaError(naming.empty, f"{place} has no rows, or only zeros")


def _agreeing(copies: Sequence[Array], spec: FeatureSpec, naming: Naming) -> Any:
    rows = _read(copies[0], spec, naming)
    for copy in copies[1:]:
        other = _read(copy, spec, naming)
        pairs = zip(_pieces(rows), _pieces(other), strict=True)
        if len(rows) != len(other) or not all(np.array_equal(*pair, equal_nan=True) for pair in pairs):
            raise UserError(f"{copies[0].place} and {copy.place} differ, and name one clip. Remove one of them.")
    return rows


def _read(array: Array, spec: FeatureSpec, naming: Naming) -> Any:
    """(rows, width), from that shape or from (1, rows, width) or (rows, 1, width). A long one stays on disk."""
    if not (stored := array.open()).size:
        return np.empty((0, spec.width))
    if stored.shape[-1:] != (spec.width,) or sum(length > 1 for length in stored.shape[:-1]) > 1:
        fitting = [name for name, entry in ENCODERS.items() if stored.shape[-1:] == (entry.width,)]
        hint = f" If {fitting[0]} made them, set encoder to that." if fitting and spec.encoder not in fitting else ""
        raise UserError(f"{array.place} has shape {stored.shape}, but {spec.encoder} gives (rows, {spec.width}).{hint}")
    if stored.ndim == 2 and len(stored) > COPY_ROWS and naming.read_as == Naming.read_as:
        return stored
    with np.errstate(over="ignore"):
        return np.asarray(stored, naming.read_as).reshape(-1, spec.width)


def _pieces(rows: Any) -> Iterator[NDArray[np.float16]]:
    for first in range(0, len(rows), COPY_ROWS):
        with np.errstate(over="ignore"):
            piece = np.asarray(rows[first : first + COPY_ROWS], np.float16)
        yield piece
