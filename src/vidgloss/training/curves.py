"""A training's curves for TensorBoard, where that extra is installed."""

import shutil
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

FLUSH_SECONDS = 5
NOT_PLOTTED = ("epoch", "steps", "seconds", "selection")


def curves_folder(model: Path) -> Path:
    return model.with_name("tensorboard")


class Curves:
    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._writer: Any = None

    def begin(self, history: Iterable[Mapping[str, float]]) -> None:
        """With the epochs so far, in place of what another training left in the folder."""
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
        if self._folder and find_spec("tensorboard"):
            from torch.utils.tensorboard import SummaryWriter

            self._writer = SummaryWriter(str(self._folder), flush_secs=FLUSH_SECONDS)
        for row in history:
            self.add(row)

    def add(self, row: Mapping[str, float]) -> None:
        """A row's values, at its `steps`."""
        for name, value in row.items():
            if self._writer and name not in NOT_PLOTTED:
                self._writer.add_scalar(name, value, row["steps"])

    def close(self) -> None:
        if self._writer:
            self._writer.close()
