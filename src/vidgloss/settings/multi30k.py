"""What Multi30k publishes (Elliott et al. 2016, 2017; Barrault et al. 2018), under the names of its files."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

NAME = "multi30k"  # a corpus of this name that names no files is the official one
TestSet = Literal["test_2016_flickr", "test_2017_flickr", "test_2017_mscoco", "test_2018_flickr"]
DEFAULT_TEST_SET: TestSet = "test_2016_flickr"
IMAGES = "images"  # in place of a language: the list of a part's images


class Part(NamedTuple):
    lines: int
    languages: tuple[str, ...] = ("en", "de", "fr", "cs")


PARTS = {
    "train": Part(29_000),
    "val": Part(1_014),
    "test_2016_flickr": Part(1_000),
    "test_2017_flickr": Part(1_000, ("en", "de", "fr")),
    "test_2017_mscoco": Part(461, ("en", "de", "fr")),
    "test_2018_flickr": Part(1_071),
}


def path_of(part: str, language: str) -> str:
    """Within Multi30k's repository."""
    return f"data/task1/image_splits/{part}.txt" if language == IMAGES else f"data/task1/raw/{part}.{language}.gz"


def paths_of(part: str, languages: Sequence[str]) -> list[str]:
    """The list of images, and then each language's text. A variant, such as en_masked, reads its language's."""
    paths = [path_of(part, IMAGES)]
    for language in (code.partition("_")[0] for code in languages):
        if language not in (held := PARTS[part].languages):
            raise ValueError(f"Multi30k's {part} is in {', '.join(held)}, and translation.pair needs {language}")
        paths.append(path_of(part, language))
    return paths
