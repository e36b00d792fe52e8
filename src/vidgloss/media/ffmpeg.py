"""Finding the ffmpeg program. Nothing here needs ffprobe, which the imageio-ffmpeg wheel lacks."""

import shutil

import imageio_ffmpeg

from vidgloss.errors import UserError


def find_ffmpeg() -> str:
    """The ffmpeg on PATH, or else the one that imageio-ffmpeg installed."""
    try:
        return shutil.which("ffmpeg") or imageio_ffmpeg.get_ffmpeg_exe()
    except RuntimeError:
        raise UserError("ffmpeg was not found. Install it and put it on PATH.") from None
