"""Multi30k's official splits. Each is a list of images, and for each language a file with a line for each image."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from vidgloss.artifacts.corpus import write_corpus
from vidgloss.artifacts.files import read_lines
from vidgloss.errors import UserError


def write_multi30k(folder: Path, name: str, languages: Sequence[str], files: Mapping[str, Sequence[Path]]) -> list[str]:
    """`files` has each split's list of images and then its texts, packed or not. Returns the images' ids."""
    images: dict[str, None] = {}
    with write_corpus(folder, name, languages, list(files)) as corpus:
        for split, paths in files.items():
            rows = []
            for number, (image, *texts) in enumerate(zip(*_columns(paths), strict=True), 1):
                images[media_id := Path(image.partition("#")[0]).stem] = None  # COCO's add "#" and a caption's id
                clip = {"id": f"{split}/{number}", "media_id": media_id, "start": 0, "end": math.inf}
                rows.append(clip | dict(zip(languages, texts, strict=True)))
            corpus.add(split, rows)
    return list(filter(None, images))


def _columns(paths: Sequence[Path]) -> list[list[str]]:
    columns = [[" ".join(line.split()) for line in read_lines(path, path.name)] for path in paths]
    for lines in columns:
        while lines and not lines[-1]:
            lines.pop()
    for path, lines in zip(paths, columns, strict=True):
        if len(lines) != len(columns[0]):
            raise UserError(
                f"{path} has {len(lines):,} lines, but {paths[0]} lists {len(columns[0]):,} images. "
                "Delete the one that was changed, and it is downloaded again."
            )
    return columns
