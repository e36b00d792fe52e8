"""The lines of a file or a pipe, in batches that never wait for more input."""

import codecs
import select
from collections.abc import Iterator
from io import BufferedReader, TextIOWrapper
from pathlib import Path
from typing import cast

from vidgloss.artifacts.files import open_text

BYTES_AT_ONCE = 1 << 20
REFILL_SECONDS = 0.002  # a pipe holds little, so a quick writer gets this long to fill it again


def arriving_lines(path: Path) -> Iterator[list[str]]:
    """The same lines as `read_lines`. Each batch holds all that have arrived whole, up to about BYTES_AT_ONCE."""
    unfinished: list[str] = []
    for text in arriving_text(path):
        whole, line_feed, rest = text.rpartition("\n")
        if line_feed:
            yield [line.rstrip("\r") for line in "".join([*unfinished, whole]).split("\n")]
            unfinished.clear()
        unfinished.append(rest)
    if last := "".join(unfinished):
        yield [last.rstrip("\r")]


def arriving_text(path: Path) -> Iterator[str]:
    """The text in pieces, which may end anywhere."""
    with open_text(path) as file:
        wrapper = cast("TextIOWrapper[BufferedReader]", file)
        yield from codecs.iterdecode(_chunks(wrapper.buffer), wrapper.encoding)


def _chunks(file: BufferedReader) -> Iterator[bytes]:
    waiting = bytearray()
    while piece := file.read1(BYTES_AT_ONCE):
        waiting += piece
        if len(waiting) >= BYTES_AT_ONCE or file.seekable() or not select.select([file], [], [], REFILL_SECONDS)[0]:
            yield bytes(waiting)
            waiting.clear()
    yield bytes(waiting)
