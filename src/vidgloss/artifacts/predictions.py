"""Predictions: JSON Lines with an `id` and a `text` each, and a JSON file beside them that says how they were made."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from vidgloss.artifacts.checksums import verify_checksums
from vidgloss.artifacts.files import read_lines, read_metadata, write_metadata, write_text
from vidgloss.errors import UserError

VERSION = 1


def write_predictions(path: Path, rows: Iterable[Mapping[str, Any]], details: Mapping[str, Any]) -> None:
    write_metadata(path.with_suffix(".json"), "set of predictions", VERSION, details)
    write_text(path, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))


def prediction_details(path: Path) -> dict[str, Any]:
    return read_metadata(path.with_suffix(".json"), "set of predictions", VERSION)


def read_predictions(path: Path, ids: Sequence[str] | None = None) -> list[dict[str, Any]]:
    """All the rows or, given `ids`, the row of each in that order."""
    verify_checksums(path.parent, only=path.name)
    try:
        rows = [json.loads(line) for line in read_lines(path) if line]
    except json.JSONDecodeError:
        raise UserError(f"{path} is damaged. Delete it and run again.") from None
    if ids is None:
        return rows
    by_id = {row["id"]: row for row in rows}
    if len(by_id) < len(rows):
        raise UserError(f"{path} predicts some ids twice. Delete it and run again.")
    if gaps := [row_id for row_id in ids if row_id not in by_id]:
        raise UserError(f"{path} lacks {len(gaps)} predictions, such as {gaps[0]}. Delete it and run again.")
    return [by_id[row_id] for row_id in ids]
