"""The files in a user's folder of videos, images or features, and a fingerprint that changes when they do."""

import hashlib
import os
from pathlib import Path, PurePath

# fmt: off
VIDEO_SUFFIXES = (
    ".3gp", ".asf", ".avi", ".flv", ".gif", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf",
    ".ogv", ".ts", ".vob", ".webm", ".wmv",
)
# fmt: on
IMAGE_SUFFIXES = (".avif", ".bmp", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
FEATURE_SUFFIXES = (".npy", ".h5", ".hdf5", ".hdf")
SUFFIXES = {"videos": VIDEO_SUFFIXES + IMAGE_SUFFIXES, "features": FEATURE_SUFFIXES}  # by `video.source`


def is_still(name: str | PurePath) -> bool:
    return str(name).lower().endswith(IMAGE_SUFFIXES)


def list_files(path: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """`path` itself if it is a file, or else the visible files in and below it that have one of `suffixes`."""
    if path.is_file():
        return [path]
    found: list[Path] = []
    visited = set()
    for folder, subfolders, names in os.walk(path, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:  # a link back
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        found += (Path(folder, name) for name in sorted(names) if name[0] != "." and name.lower().endswith(suffixes))
    return [file for file in found if file.is_file()]


def fingerprint(path: Path, suffixes: tuple[str, ...]) -> str:
    """A hash of the names, sizes and modification times of `list_files`. No file is opened.

    A video's thumbnail is never read, and so does not count.
    """
    files = list_files(path, suffixes)
    videos = {(file.parent, file.stem) for file in files if not is_still(file)}
    files = [file for file in files if not is_still(file) or (file.parent, file.stem) not in videos]
    states = [(str(file), (status := file.stat()).st_size, status.st_mtime_ns) for file in files]
    return hashlib.sha256(repr(states).encode()).hexdigest()[:24]
