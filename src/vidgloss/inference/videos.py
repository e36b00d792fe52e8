"""A user's video, as the rows that a stored model was trained on."""

import logging
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vidgloss.artifacts.arrays import open_array
from vidgloss.artifacts.features import ROUNDING, FeatureSpec
from vidgloss.catalog.encoders import ENCODERS, EXACT
from vidgloss.errors import UserError
from vidgloss.inference.sources import Clips
from vidgloss.media.decoding import MediaError, Source
from vidgloss.media.encoders import Encoder, load_encoder
from vidgloss.media.extraction import extract

logger = logging.getLogger(__name__)

Video = Path | str | NDArray[np.floating]  # a video or image file, a .npy file of its features, or those features
MAX_OVERRUN_SECONDS = 5


def encoder_of(spec: FeatureSpec, remedy: str = "Give it such features, or train on extracted ones.") -> Encoder:
    """The encoder that gives the features which a model records, in their precision unless that is slow here."""
    entry = ENCODERS.get(spec.encoder)
    if entry is None or (entry.width, entry.seconds_per_row) != (spec.width, spec.seconds_per_row):
        plug_in = "" if entry else f" If a package provides {spec.encoder}, install it."
        raise UserError(
            f"This model was trained on imported {spec.encoder} features ({spec.width} wide, "
            f"{spec.seconds_per_row:g} s a row), which vidgloss cannot extract from a video. {remedy}{plug_in}"
        )
    if (encoder := load_encoder(entry.name)).spec.weights != spec.weights:
        message = "This model was trained on %s features (%s) that are like those made here (%s), but not equal."
        logger.info(message, spec.encoder, spec.weights, encoder.spec.weights)
    encoder.use_precision(trained_on := spec.precision or EXACT)
    if not encoder.is_native(encoder.precision):
        encoder.use_precision(EXACT)
        message = (
            "This model was trained on features computed in %s, which is slow here. Using %s, which is very close."
        )
        logger.warning(message, trained_on, EXACT)
    return encoder


def rows_of(video: Video, spec: FeatureSpec) -> NDArray[np.floating]:
    if isinstance(video, np.ndarray):
        return _checked(video, spec, "the array")
    path = Path(video)
    if path.suffix.lower() == ".npy":
        return _checked(np.array(open_array(path)), spec, str(path))
    ((_, rows),) = extract([Source(path.stem, path)], encoder_of(spec))
    if isinstance(rows, MediaError):
        raise UserError(f"{path} gives no {spec.encoder} features: {rows}. Repair or replace it.")
    return rows


def _checked(rows: NDArray, spec: FeatureSpec, origin: str) -> NDArray[np.floating]:
    if rows.shape == (spec.width,):  # an image's vector
        rows = rows[None]
    if rows.ndim != 2 or rows.shape[1] != spec.width or not len(rows):
        raise UserError(
            f"The features in {origin} have shape {rows.shape}, but this model reads {spec.encoder}, of width "
            f"{spec.width}. Give the video itself, or the output of `vidgloss features --encoder {spec.encoder}`."
        )
    if not np.isfinite(rows := rows.astype(np.float32, copy=False)).all():
        raise UserError(f"The features in {origin} hold NaN or infinite values. Extract them again.")
    return rows


def clips_within(rows: NDArray[np.floating], spec: FeatureSpec, spans: ArrayLike) -> Clips:
    """For each (start, end) in seconds, the frames whose times lie in it or, if there are none, the nearest.

    A still, which has one row, serves any span.
    """
    start, end = np.asarray(spans, np.float64).reshape(-1, 2).T
    duration = len(rows) * spec.seconds_per_row
    latest = np.where(np.isinf(end), start, end).max(initial=0)
    if len(rows) > 1 and latest > duration + MAX_OVERRUN_SECONDS:
        raise UserError(
            f"The text runs to {latest:.1f} s, but the video lasts {duration:.1f} s. "
            "Give the video that it belongs to, or correct its times."
        )
    times = np.clip(np.stack([start, end]) / spec.seconds_per_row, 0, len(rows))  # in rows
    first, stop = np.ceil(times - ROUNDING).astype(np.int64)
    nearest = np.minimum(np.rint(times.mean(axis=0)).astype(np.int64), len(rows) - 1)
    return Clips.of_spans(rows, np.where(stop > first, first, nearest), np.maximum(stop - first, 1), spec.unit_length)
