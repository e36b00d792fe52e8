"""Features that the user already has: .npy files or HDF5 data sets, one for each clip."""

import logging
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from vidgloss.artifacts.arrays import NotAnArray, open_array
from vidgloss.artifacts.features import FeatureSpec, FeatureWriter
from vidgloss.errors import UserError
from vidgloss.experiments.folders import FEATURE_SUFFIXES, list_files
from vidgloss.media.decoding import MediaError
from vidgloss.media.encoders import encoder_spec
from vidgloss.media.listings import WantedClip, composed, match_names, name_of

logger = logging.getLogger(__name__)

IMPORTED_SPECS = {
    **{name: encoder_spec(name) for name in ("clip-l14", "clip-b32")},
    "i3d": FeatureSpec("i3d", "VATEX's", 1024, 1.25),
}
ROW_STEPS = {IMPORTED_SPECS["i3d"]: 4}  # VATEX publishes about 32 rows a clip, and every fourth is kept

NO_FEATURES = "no features given"
SHARED_KEY = "features are keyed by a YouTube id that several clips share"
UNUSABLE = "features are unreadable, empty or not finite"
TOO_MANY_ROWS = "features are much longer than the clip"

# Of the rows that a clip's length calls for. Single clips may be short, because their videos end early.
USUAL_SHARE = (0.65, 1.25)
GREATEST_SHARE = 2
WIDTH_SAMPLE = 25

Array = Path | tuple[h5py.File, str]


def import_features(clips: Sequence[WantedClip], path: Path, store: FeatureWriter) -> None:
    """Add each clip to `store`, or the reason why it cannot be. `path` is an HDF5 file, or a folder."""
    step = ROW_STEPS.get(store.spec, 1)
    clips_of_video = Counter(clip.youtube_id for clip in clips)
    shares: list[float] = []
    with ExitStack() as open_files:
        arrays = _arrays_of(clips, path, open_files)
        for clip in tqdm(clips, unit="clip", disable=None):
            key = clip.media_id if clip.media_id in arrays else clip.youtube_id
            if key not in arrays:
                store.skip(clip.media_id, NO_FEATURES)
                continue
            try:
                if key != clip.media_id and clips_of_video[key] > 1:
                    raise MediaError(SHARED_KEY)
                rows = _read_agreeing(arrays[key], store.spec)[::step]
                if clip.seconds:
                    shares.append(len(rows) / max(1, clip.seconds / store.spec.seconds_per_row))
                    if shares[-1] > GREATEST_SHARE:
                        raise MediaError(TOO_MANY_ROWS, f"{len(rows)} rows for {clip.seconds:g} s")
                store.add(clip.media_id, rows)
            except MediaError as error:
                logger.warning("%s is left out: %s", clip.media_id, error)
                store.skip(clip.media_id, error.reason)
    if shares and not USUAL_SHARE[0] <= (share := statistics.median(shares)) <= USUAL_SHARE[1]:
        rate = step / store.spec.seconds_per_row
        raise UserError(
            f"The features in {path} have about {share * rate:.3g} rows for each second of a clip, but "
            f"{store.spec.encoder} features must have {rate:g}. Give features of the clips alone, not of whole "
            f"videos, at that rate; or set video.source to 'videos' to extract them."
        )


def usual_width(clips: Sequence[WantedClip], path: Path) -> int:
    """The width of features whose encoder is unknown: that of most of the first arrays."""
    widths, problem = [], "Save each as (rows, width) with numpy.save."
    with ExitStack() as open_files:
        for first, *_ in islice(_arrays_of(clips, path, open_files).values(), WIDTH_SAMPLE):
            try:
                widths += _open(first).shape[-1:]
            except (NotAnArray, OSError, ValueError, TypeError) as error:
                problem = str(error)
    if not any(widths):
        raise UserError(f"The arrays in {path} are unreadable or empty. {problem}")
    return statistics.mode(filter(None, widths))


def _arrays_of(clips: Sequence[WantedClip], path: Path, open_files: ExitStack) -> dict[str, list[Array]]:
    """By media id or YouTube id."""
    arrays = _list_arrays(path, {composed(clip.media_id) for clip in clips}, open_files)
    if not (names := match_names(clips, arrays)):
        example = f", such as {next(iter(arrays))}," if arrays else ""
        raise UserError(
            f"None of the {len(arrays)} arrays in {path}{example} is named after a clip. Check video.path: it "
            f"should hold files such as {clips[0].media_id}.npy, or HDF5 data sets such as {clips[0].media_id}."
        )
    return {key: [array for name in matches for array in arrays[name]] for key, matches in names.items()}


def _list_arrays(path: Path, ids: set[str], open_files: ExitStack) -> dict[str, list[Array]]:
    """Every array in `path`, by the end of its name, without a file's suffix."""
    if not path.exists():
        raise UserError(f"{path} does not exist. Set video.path to a folder of .npy files or to an HDF5 file.")
    arrays: dict[str, list[Array]] = defaultdict(list)
    for file in list_files(path, FEATURE_SUFFIXES):
        if file.suffix.lower() == ".npy":
            arrays[name_of(file.absolute(), ids)].append(file)
            continue
        try:
            opened = open_files.enter_context(h5py.File(file, locking=False))
        except OSError as error:
            remedy = "Unzip it, and name the folder." if file.suffix.lower() == ".zip" else "Is it complete?"
            raise UserError(f"{file} cannot be read as HDF5 ({error}). {remedy}") from None
        members: list[str] = []
        opened.visit(members.append)
        for member in members:
            if opened.get(member, getclass=True) is h5py.Dataset:
                arrays[member if composed(member) in ids else name_of(PurePosixPath(member), ids)].append(
                    (opened, member)
                )
    return arrays


def _read_agreeing(copies: Sequence[Array], spec: FeatureSpec) -> NDArray[np.float16]:
    rows = _read(copies[0], spec)
    for other in copies[1:]:
        if not np.array_equal(rows, _read(other, spec)):
            raise UserError(f"{_name(copies[0])} and {_name(other)} differ, and name one clip. Remove one of them.")
    return rows


def _read(array: Array, spec: FeatureSpec) -> NDArray[np.float16]:
    """(rows, width), from that shape or from (1, rows, width) or (rows, 1, width)."""
    try:
        stored = _open(array)
        if not stored.size:
            raise ValueError("it is empty")
        if stored.shape[-1:] != (spec.width,) or sum(length > 1 for length in stored.shape[:-1]) > 1:
            fitting = [name for name, other in IMPORTED_SPECS.items() if stored.shape[-1:] == (other.width,)]
            hint = f" If {fitting[0]} made them, set video.encoder to that." if set(fitting) - {spec.encoder} else ""
            raise UserError(
                f"{_name(array)} has shape {stored.shape}, but {spec.encoder} gives (rows, {spec.width}).{hint}"
            )
        with np.errstate(over="ignore"):
            rows = np.asarray(stored).astype(np.float16).reshape(-1, spec.width)
        if not np.isfinite(rows).all() or not rows.any():
            raise ValueError("it holds NaN, values beyond float16, or only zeros")
    except NotAnArray as error:
        raise MediaError(UNUSABLE, str(error)) from None
    except (OSError, ValueError, TypeError) as error:
        if isinstance(error, OSError) and error.errno:  # the system's, which says nothing about the array
            raise
        raise MediaError(UNUSABLE, f"{_name(array)}: {error}") from None
    return rows


def _open(array: Array) -> Any:
    return open_array(array) if isinstance(array, Path) else array[0][array[1]]


def _name(array: Array) -> str:
    return str(array) if isinstance(array, Path) else f"{array[1]} in {array[0].filename}"
