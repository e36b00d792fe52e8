"""Keeps a folder of rows in one precision, over all the runs and machines that add to it."""

import logging
import re
from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from filelock import FileLock

from vidgloss.artifacts.files import write_text
from vidgloss.catalog.encoders import AUTO, EXACT, FeaturePrecision
from vidgloss.errors import UserError
from vidgloss.media.encoders import Encoder

logger = logging.getLogger(__name__)


def file_name(encoder: str) -> str:
    return re.sub("[:/]", "-", encoder)


def follow_folder(encoder: Encoder, folder: Path, pattern: str, wanted: str) -> str:
    """The precision in which `folder` began, which becomes the encoder's unless another is `wanted`.

    A new folder begins in the encoder's. One with files that match `pattern`, and no note, is from before the choice.
    """
    encoder.use_precision(wanted)
    if len(encoder.precisions) == 1:
        return encoder.precision
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{_note(folder, encoder.entry.name)}.lock"):
        if not (first := noted_precision(folder, encoder.entry.name)):
            first = EXACT if any(folder.glob(pattern)) else encoder.precision
            write_text(_note(folder, encoder.entry.name), first)
    if wanted == AUTO and first != encoder.precision:
        logger.info("Computing in %s, like the rows in %s.", first, folder)
        encoder.use_precision(first)
    return first


def require_speed(encoder: Encoder, folder: Path, remedy: str) -> None:
    """Emulated arithmetic would take many times as long, and another precision would mix the rows."""
    if not encoder.is_native(encoder.precision):
        raise UserError(
            f"The {encoder.entry.name} features in {folder} were begun in {encoder.precision}, which is slow on this "
            f"machine. Go on where they began, or {remedy}."
        )


def noted_precision(folder: Path, encoder: str) -> str | None:
    if not (note := _note(folder, encoder)).is_file():
        return None
    if (precision := note.read_text(errors="replace").strip()) not in set(get_args(FeaturePrecision)) - {AUTO}:
        raise UserError(f"{note} is damaged. Write in it the precision of the features beside it, such as {EXACT}.")
    return precision


def common_precision(precisions: Iterable[tuple[Path, str | None]], remedy: str) -> str | None:
    """Of the rows in several places. Beside others, those with no record count as exact."""
    places = {precision: place for place, precision in precisions}
    if len(distinct := {precision or EXACT: place for precision, place in places.items()}) > 1:
        listed = " and ".join(f"{place} in {precision}" for precision, place in distinct.items())
        raise UserError(f"These features were made in different precisions: {listed}. {remedy}")
    return next(filter(None, places), None)


def _note(folder: Path, encoder: str) -> Path:
    return folder / f".{file_name(encoder)}.precision"
