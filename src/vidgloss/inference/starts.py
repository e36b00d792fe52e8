"""When events begin, as the user gives it: a list, a file of one time a line, or a table."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from pathlib import Path

from vidgloss.artifacts.delimited import Row, read_table
from vidgloss.artifacts.files import open_text
from vidgloss.errors import UserError

MAX_SECONDS = 30  # of an event whose end is not given
Start = float | Sequence[float]  # a start, or a start and an end
TIME = r"(?:\d+:){0,2}(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
ENTRY = re.compile(rf"\s*({TIME})\s*(?:-\s*({TIME})\s*)?")
FORMS = "a time such as 83.5 or 1:23.5, or a start and an end such as 10-25"


def read_starts(given: str) -> list[Start]:
    """From text such as "0,12.5,1:03-1:20", or from the file that it names."""
    entries = [entry for entry in given.split(",") if entry.strip()]
    if all(map(ENTRY.fullmatch, entries)):
        return [_parse(entry, "--starts") for entry in entries]
    if not (path := Path(given)).is_file():
        raise UserError(f"--starts {given} is neither a file nor a list. Between commas, each entry is {FORMS}.")
    with open_text(path) as file:
        lines = {number: line for number, line in enumerate(file, 1) if line.strip()}
    if not ENTRY.fullmatch(next(iter(lines.values()), "0")):  # a header, or a title above one
        lines = {row.line: _entry(row) for row in read_table(path, ["start"], optional=["end"])}
    return [_parse(line, f"{path}, line {number}") for number, line in lines.items()]


def _entry(row: Row) -> str:
    entry = f"{row['start']}-{row['end']}" if row.cells.get("end") else row["start"]
    return entry.replace(",", ".") if row.delimiter == ";" else entry


def _parse(entry: str, origin: str) -> Start:
    if not (match := ENTRY.fullmatch(entry)):
        raise UserError(f"{origin}: '{entry.strip()}' is not {FORMS}. Correct it.")
    return (_seconds(match[1]), _seconds(match[2])) if match[2] else _seconds(match[1])


def _seconds(time: str) -> float:
    return sum(float(part) * 60**place for place, part in enumerate(reversed(time.split(":"))))


def spans_of(starts: Iterable[Start], max_seconds: float) -> list[tuple[float, float]]:
    """Each event's start and end, in order. One without an end lasts until the next start, or for `max_seconds`."""
    events = [tuple(map(float, start if isinstance(start, Iterable) else [start])) for start in starts]
    if not events:
        raise UserError("The list of starts is empty. Give at least one, or none at all for events at shot cuts.")
    for event in events:
        if len(event) not in (1, 2) or not 0 <= event[0] <= event[-1] < math.inf:
            raise UserError(
                f"{'-'.join(f'{time:g}' for time in event)} is not an event. Give a start of 0 s or more and, "
                "if you like, an end after it."
            )
    times = [*sorted(event[0] for event in events), math.inf]
    return sorted(
        (start, end[0] if end else min(times[bisect_right(times, start)], start + max_seconds))
        for start, *end in events
    )
