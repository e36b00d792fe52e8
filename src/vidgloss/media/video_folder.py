"""Finding the wanted clips in a user's folder of clips, whole videos or still images."""

import filecmp
import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from vidgloss.errors import UserError
from vidgloss.experiments.folders import IMAGE_SUFFIXES, VIDEO_SUFFIXES, list_files
from vidgloss.media.decoding import MediaError, Source
from vidgloss.media.listings import WantedClip, Whereabouts, composed, match_names, name_of

logger = logging.getLogger(__name__)

NO_FILE = "no video file"


def find_videos(clips: Sequence[WantedClip], folder: Path, stills: bool = False) -> Whereabouts:
    """A file named by a clip's media id is the clip. Failing that, one named by its YouTube id is the whole video.

    With `stills`, an image is the clip where no video is, so a video prevails over its thumbnail.
    """
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Set video.path to the folder that holds the videos.")
    videos, images = list_files(folder, VIDEO_SUFFIXES), list_files(folder, IMAGE_SUFFIXES) if stills else []
    as_videos = _by_id(clips, videos)
    if not (named := _by_id(clips, images) | as_videos):
        files, kinds = videos + images, "videos and images" if images else "videos"
        example = f", such as {files[0].name}," if files else ""
        whole = f" or its whole video ({clips[0].youtube_id}.mp4)" * (clips[0].youtube_id != clips[0].media_id)
        suffix = images[0].suffix if images and not videos else ".mp4"
        raise UserError(
            f"None of the {len(files)} {kinds} in {folder}{example} is named after a clip. Check video.path, and "
            f"name each file by its clip ({clips[0].media_id}{suffix}){whole}."
        )
    if 0 < len(as_videos) < len(named):
        logger.info("%d clips are videos, and %d are still images.", len(as_videos), len(named) - len(as_videos))

    def only_file(name: str) -> Path:
        first, *others = named[name]
        for other in others:
            if not filecmp.cmp(first, other, shallow=False):
                raise UserError(f"{first} and {other} differ, and both are named after {name}. Remove one of them.")
        return first

    found: Whereabouts = {}
    for clip in clips:
        if clip.media_id in named:
            found[clip.media_id] = Source(clip.media_id, only_file(clip.media_id), 0, clip.seconds)
        elif clip.youtube_id in named:
            found[clip.media_id] = Source(clip.media_id, only_file(clip.youtube_id), clip.start, clip.end)
        else:
            found[clip.media_id] = MediaError(NO_FILE)
    return found


def _by_id(clips: Sequence[WantedClip], paths: Sequence[Path]) -> dict[str, list[Path]]:
    files, ids = defaultdict(list), {composed(clip.media_id) for clip in clips}
    for path in paths:
        files[name_of(path.absolute(), ids)].append(path)
    return {key: [path for stem in stems for path in files[stem]] for key, stems in match_names(clips, files).items()}
