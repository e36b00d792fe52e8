"""Finding the wanted clips in a user's folder of clips or whole videos."""

import filecmp
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from vidgloss.errors import UserError
from vidgloss.experiments.folders import VIDEO_SUFFIXES, list_files
from vidgloss.media.decoding import MediaError, Source
from vidgloss.media.listings import WantedClip, Whereabouts, composed, match_names, name_of

NO_FILE = "no video file"


def find_videos(clips: Sequence[WantedClip], folder: Path) -> Whereabouts:
    """A file named by a clip's media id is the clip. Failing that, one named by its YouTube id is the whole video."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Set video.path to the folder that holds the videos.")
    files, ids = defaultdict(list), {composed(clip.media_id) for clip in clips}
    for path in list_files(folder, VIDEO_SUFFIXES):
        files[name_of(path.absolute(), ids)].append(path)
    stems = match_names(clips, files)
    if not stems:
        example = f", such as {next(iter(files.values()))[0].name}," if files else ""
        whole = f" or its whole video ({clips[0].youtube_id}.mp4)" * (clips[0].youtube_id != clips[0].media_id)
        raise UserError(
            f"None of the {len(files)} videos in {folder}{example} is named after a clip. Check video.path, and name "
            f"each file by its clip ({clips[0].media_id}.mp4){whole}."
        )

    def only_file(name: str) -> Path:
        first, *others = (path for stem in stems[name] for path in files[stem])
        for other in others:
            if not filecmp.cmp(first, other, shallow=False):
                raise UserError(f"{first} and {other} differ, and both are named after {name}. Remove one of them.")
        return first

    found: Whereabouts = {}
    for clip in clips:
        if clip.media_id in stems:
            found[clip.media_id] = Source(clip.media_id, only_file(clip.media_id), 0, clip.seconds)
        elif clip.youtube_id in stems:
            found[clip.media_id] = Source(clip.media_id, only_file(clip.youtube_id), clip.start, clip.end)
        else:
            found[clip.media_id] = MediaError(NO_FILE)
    return found
