"""The smaller JSON artifacts, and folders that are no artifact themselves."""

import csv
import os
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from vidgloss.artifacts.files import open_text, read_json
from vidgloss.errors import UserError
from vidgloss.inspection.kinds import format_of, identify
from vidgloss.inspection.layout import Blocks, counted, evenly, facts, grid

MAX_LISTED = 200
MAX_SEARCHED = 5_000  # entries, so that a wrong folder such as / is soon refused


def fields(path: Path) -> Blocks:
    """Any kind that needs no more than its fields, of which long lists are only counted."""
    values = read_json(path)
    kind, _ = values.pop("format"), values.pop("version")
    if "items" in values:  # the rating sheets' key, which must not be given away in passing
        values["items"] = len(values["items"])
    yield facts(kind[0].upper() + kind[1:], values)


def clips(path: Path) -> Blocks:
    record = read_json(path)
    yield facts("Record of clips", {"found": len(record["found"]), "missing": len(record["missing"])})
    yield counted("Missing", Counter(why["reason"] for why in record["missing"].values()))
    yield grid("Samples", [], ([name, place["path"]] for name, place in evenly(list(record["found"].items()))))


def missing_clips(path: Path) -> Blocks:
    missing = read_json(path)
    yield facts("Clips without features", {"clips": len(missing)})
    yield grid("Samples", [], evenly(list(missing.items())))


def figure(points: Path) -> Blocks:
    with open_text(points, newline="") as file:
        headings, *rows = csv.reader(file, delimiter="\t")
    yield grid(f"The points of the figure {points.stem}", headings, rows)


def folder(path: Path) -> Blocks:
    if (path / ".last-turn").exists():
        yield from _downloads(path)
        return
    found = [(item, kind) for item, kind in islice(_search(path), MAX_SEARCHED) if kind]
    if not found:
        raise UserError(f"Found nothing that vidgloss stored in {path}. Give a study's folder, such as results/demo.")
    rows = [[item.relative_to(path), kind] for item, kind in found[:MAX_LISTED]]
    yield grid(f"In {path}" + f" (the first {MAX_LISTED})" * (len(found) > MAX_LISTED), [], rows)


def _search(folder: Path) -> Iterator[tuple[Path, str | None]]:
    """Each entry below `folder`, with its kind if it is an artifact."""
    for item in sorted(folder.iterdir()):
        if item.name.startswith(".") or item.name in ("logs", "cache") or not os.access(item, os.R_OK):
            continue
        if not item.is_dir():
            yield item, "array" if item.suffix == ".npy" else format_of(item)
        elif known := identify(item):
            name = known[0].partition(".")[2]
            yield item, {"store": "features", "unfinished": "unfinished training"}.get(name, name)
        else:
            yield item, None
            yield from [] if item.is_symlink() else _search(item)


def _downloads(folder: Path) -> Blocks:
    names = [item for item in folder.iterdir() if not item.name.startswith(".")]
    failures = [read_json(item) for item in names if item.suffix == ".json"]
    yield facts("Downloads", {"clips": sum(item.suffix == ".mp4" for item in names), "failed": len(failures)})
    for title, gone in (("Gone for good", True), ("To be tried again", False)):
        yield counted(title, Counter(failure["reason"] for failure in failures if failure["gone"] == gone))
