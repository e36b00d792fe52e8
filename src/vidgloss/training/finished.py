"""Finished models: each is kept under its key, and used again wherever the same training is asked for."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from vidgloss.artifacts.checksums import write_checksums
from vidgloss.artifacts.files import atomic_folder
from vidgloss.artifacts.model import read_model_card, write_model_card
from vidgloss.engine import kept
from vidgloss.training.curves import Curves, curves_folder


def resume_path(model: Path, key: str) -> Path:
    """Where a training keeps its state until it is finished."""
    return model.with_name("resume") / f"state-{key}.pt"


def reuse_model(model: Path, key: str, labels: Mapping[str, Any]) -> bool:
    """Make `model` without training, if that is possible. `labels` are its card's fields that the key leaves out."""
    if not kept.reuse(model, key):
        return False
    card = read_model_card(model).model_copy(update=labels)
    write_model_card(model, card)
    write_checksums(model)
    with closing(Curves(curves_folder(model))) as curves:
        curves.begin(card.training.history)
    _forget_state(model, key)
    return True


@contextmanager
def finished_model(model: Path, key: str) -> Iterator[Path]:
    """A folder to write the trained model into, which then becomes `model`."""
    with atomic_folder(model) as folder:
        yield folder
    kept.keep(model)
    _forget_state(model, key)


def _forget_state(model: Path, key: str) -> None:
    """The states of other keys stay, for a user who goes back to their settings."""
    folder = (state := resume_path(model, key)).parent
    for path in (state, folder / "history.tsv", folder / "progress.json"):
        path.unlink(missing_ok=True)
    with suppress(OSError):
        folder.rmdir()
