"""A strip of frames for each example whose video is at hand."""

import io
import logging
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import islice
from math import inf
from pathlib import PurePosixPath

from PIL import Image, ImageOps

from vidgloss.engine.jobs import JobRecord
from vidgloss.media.decoding import Frames, MediaError, Source, decode
from vidgloss.media.listings import read_whereabouts
from vidgloss.reporting.report.examples import Clip

logger = logging.getLogger(__name__)

FRAMES, QUALITY = 3, 60
SIZE, GAP = (144, 96), 2  # pixels
LONGEST_SECONDS = 240  # of a longer clip, only so much is shown
UNKNOWN_SECONDS = 9  # taken for a clip that states no end
VIDEO_RECORDS = ("found.json", "downloaded.json")


def thumbnails(record: JobRecord, corpus: str, clips: Iterable[Clip], threads: int) -> dict[Clip, bytes]:
    """WebP images. A study that was given features has none, and a video that is gone is passed over."""
    videos = _videos_of(record, corpus)
    spans = {clip: _span(video, clip) for clip in clips if (video := videos.get(clip.media_id))}
    with ThreadPoolExecutor(threads) as pool:
        strips = {clip: strip for clip, strip in zip(spans, pool.map(_strip, spans.values()), strict=True) if strip}
    if lost := len(spans) - len(strips):
        logger.warning("%d clips have no thumbnail, because their videos can no longer be read.", lost)
    return strips


def _videos_of(record: JobRecord, corpus: str) -> dict[str, Source]:
    """By media id. Where sound and picture come from two folders, "-video" sorts after "-audio" and prevails."""
    names = sorted(name for job in record.leading_to([corpus]) for name in job.outputs)
    paths = [record.locate(name) for name in names if PurePosixPath(name).name in VIDEO_RECORDS]
    places = (item for path in paths if path.exists() for item in read_whereabouts(path).items())
    return {
        name: replace(place, path=record.locate(str(place.path))) for name, place in places if isinstance(place, Source)
    }


def _span(video: Source, clip: Clip) -> Source:
    """A corpus's times count from the start of the clip, which may lie within a longer file."""
    start = video.start + (clip.start or 0)
    end = min(video.end or inf, video.start + (inf if clip.end is None else clip.end))
    return replace(
        video, start=start, end=start + (UNKNOWN_SECONDS if end == inf else min(end - start, LONGEST_SECONDS))
    )


def _strip(span: Source) -> bytes | None:
    """The frame in the middle of each of a few equal parts."""
    assert span.end is not None
    step = max(span.end - span.start, 0.1) / FRAMES
    source = replace(span, start=span.start + step / 2, end=None)
    try:
        with closing(decode(source, Frames(1 / step), threads=1)) as frames:
            images = [ImageOps.contain(Image.fromarray(frame), SIZE) for frame in islice(frames, FRAMES)]
    except MediaError:
        return None
    width, height = images[0].size
    strip = Image.new("RGB", ((width + GAP) * len(images) - GAP, height), "white")
    for number, image in enumerate(images):
        strip.paste(image, (number * (width + GAP), 0))
    strip.save(buffer := io.BytesIO(), "WEBP", quality=QUALITY)
    return buffer.getvalue()
