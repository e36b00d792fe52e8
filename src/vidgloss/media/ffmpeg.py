"""Finding the ffmpeg program, and reading its messages. The imageio-ffmpeg wheel has no ffprobe."""

import re
import shutil
import subprocess
from collections.abc import Iterable
from functools import cache

import imageio_ffmpeg

from vidgloss.errors import UserError


def find_ffmpeg() -> str:
    """The ffmpeg on PATH, or else the one that imageio-ffmpeg installed."""
    try:
        return shutil.which("ffmpeg") or imageio_ffmpeg.get_ffmpeg_exe()
    except RuntimeError:
        raise UserError("ffmpeg was not found. Install it and put it on PATH.") from None


def find_cutting_ffmpeg() -> str:
    """One with which yt-dlp can download a section."""
    program = find_ffmpeg()
    return imageio_ffmpeg.get_ffmpeg_exe() if _breaks_sections(program) else program


@cache
def _breaks_sections(program: str) -> bool:
    """Version 8.1 is reported to (yt-dlp issue 16546)."""
    banner = subprocess.run([program, "-version"], capture_output=True, stdin=subprocess.DEVNULL).stdout
    return bool(re.match(rb"ffmpeg version n?8\.1\b", banner))


def plain_messages(lines: Iterable[str]) -> list[str]:
    """Without the name and address of the part of ffmpeg that speaks."""
    return [re.sub(r"^(\[.*?\] )+", "", line).strip() for line in lines]
