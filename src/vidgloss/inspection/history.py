"""What a training has written after each epoch."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

from vidgloss.artifacts.files import open_text
from vidgloss.inspection.layout import evenly, grid

History = Sequence[Mapping[str, float]]
MAX_EPOCHS_SHOWN = 16


def read_history(folder: Path) -> History:
    with open_text(folder / "history.tsv", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return [{name: (int if text.isdigit() else float)(text) for name, text in row.items() if text} for row in rows]


def history_grid(history: History, best_epoch: int | None = None) -> str:
    """A selection of a long history's epochs, always with the best and the last."""
    columns = list(dict.fromkeys(name for row in history for name in row))
    validated = [row for row in history if len(row) == len(columns)]
    chosen = evenly(validated if len(history) > MAX_EPOCHS_SHOWN else history, MAX_EPOCHS_SHOWN)
    rows = [
        [*map(row.get, columns), "best" if row["epoch"] == best_epoch else ""]
        for row in history
        if row in chosen or row is history[-1] or row["epoch"] == best_epoch
    ]
    return grid("History", [*(name.replace("_", " ") for name in columns), ""], rows)
