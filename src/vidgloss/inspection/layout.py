"""Plain text for a terminal. A summary is a series of blocks, which are printed with a blank line between them."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any

from vidgloss.artifacts.tables import significant

Blocks = Iterator[str]
SAMPLES = 3
MAX_CHARACTERS = 400


def shown(value: Any) -> str:
    """A value on one line. Control characters are spelt out, so that a corpus's text cannot drive the terminal."""
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            if abs(value) >= 1000:
                return f"{value:,.1f}".removesuffix(".0")
            return significant(value, 4)
        case Mapping() | list() | tuple() if len(value) > 20:
            return f"{len(value):,} entries"
        case Mapping():
            return ", ".join(f"{shown(key)} {shown(item)}" for key, item in value.items() if item is not None)
        case list() | tuple():
            return ", ".join(map(shown, value))
    text = text[:MAX_CHARACTERS] + "…" if len(text := str(value)) > MAX_CHARACTERS else text
    return "".join(repr(letter)[1:-1] if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in text)


def facts(title: str | None, values: Mapping[str, Any]) -> str:
    """Names and their values, less those that are absent."""
    held = {
        name.replace("_", " "): value
        for name, value in values.items()
        if value is not None and not (isinstance(value, Sized) and not isinstance(value, str) and not value)
    }
    return grid(title, [], [[name, shown(value)] for name, value in held.items()])


def grid(
    title: str | None,
    headings: Sequence[str],
    rows: Iterable[Sequence[Any]],
    right: Sequence[bool] | None = None,
) -> str:
    """Aligned columns, with numbers to the right unless `right` says which are. Empty if there are no rows."""
    if not (rows := list(rows)):
        return ""
    right = right or [any(isinstance(cell, int | float) for cell in column) for column in zip(*rows, strict=True)]
    lines = [[*map(shown, line)] for line in [headings, *rows] if line]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]

    def padded(text: str, width: int, to_the_right: bool) -> str:
        space = " " * (width - _width(text))
        return space + text if to_the_right else text + space

    body = ["  " + "  ".join(map(padded, line, widths, right, strict=False)).rstrip() for line in lines]
    return "\n".join([shown(title), *body] if title else body)


def counted(title: str, counts: Mapping[str, int]) -> str:
    return grid(title, [], sorted(((count, reason) for reason, count in counts.items()), reverse=True))


def evenly[T](items: Sequence[T], count: int = SAMPLES) -> list[T]:
    """At most `count` of `items`, from all over."""
    count = min(count, len(items))
    return [items[number * len(items) // count] for number in range(count)]


def spread(values: Iterable[float]) -> str:
    if not (ordered := sorted(values)):
        return "none"
    mean = sum(ordered) / len(ordered)
    return f"mean {shown(mean)}, from {shown(ordered[0])} to {shown(ordered[-1])}"


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)
