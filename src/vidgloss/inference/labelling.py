"""Pseudo-captions: a model's captions of whole shots, as the timed captions that a study trains on."""

import logging
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from tqdm import tqdm

from vidgloss.artifacts.files import content_digest
from vidgloss.artifacts.journal import Journal
from vidgloss.errors import UserError
from vidgloss.experiments.folders import VIDEO_SUFFIXES, list_files
from vidgloss.experiments.own_files import LABELLED_BY
from vidgloss.inference.following import UnusableSource
from vidgloss.text.caption_formats import TimedCaption

logger = logging.getLogger(__name__)


def videos_in(path: Path) -> dict[str, Path]:
    """By the name that a study finds them under."""
    if not (files := list_files(path, VIDEO_SUFFIXES)):
        raise UserError(f"There is no video at {path}. Name a folder of videos, or one file.")
    return {file.relative_to(path if path.is_dir() else path.parent).as_posix(): file for file in files}


def label_videos(
    videos: dict[str, Path], caption: Callable[[Path], Iterable[TimedCaption]], model: str, journal: Journal
) -> Iterator[dict[str, Any]]:
    """A row for each event. A video that the `journal` knows is not captioned again, and a broken one is left out."""
    broken = events = 0
    for name, file in tqdm(videos.items(), unit="video", disable=None):
        if (key := content_digest(file)) not in journal.entries:
            try:
                journal.record({key: [[each.start, each.emitted, each.text] for each in caption(file)]})
            except UnusableSource as error:
                logger.warning("%s", error)
                broken += 1
                continue
        for start, end, text in journal.entries[key]:
            events += 1
            yield {"video": name, "start": start, "end": end, "caption": text, LABELLED_BY: model}
    if broken == len(videos):
        raise UserError(f"None of the {broken} videos could be captioned.")
    logger.info("%d model-labelled events in %d of %d videos.", events, len(videos) - broken, len(videos))
