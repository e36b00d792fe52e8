"""A trained model's folder, which stands alone: weights, a card that describes them, history and tokenizer."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from vidgloss.artifacts.checksums import verify_checksums
from vidgloss.artifacts.features import FeatureSpec
from vidgloss.artifacts.files import read_metadata_as, write_metadata, write_text
from vidgloss.errors import UserError

if TYPE_CHECKING:
    from torch import Tensor, nn

VERSION = 1


class TrainingRecord(BaseModel):
    seconds: float  # validation included
    epochs: int
    best_epoch: int
    steps: int
    device: str
    precision: str | None = None  # of its products. Where none is recorded: float32 on a CPU, bfloat16 on a GPU
    history: list[dict[str, int | float]]  # a row an epoch: epoch, steps, seconds, loss, and any validation scores
    examples: int = 0
    dropped: dict[str, int] = {}  # reason: training examples left out


class ModelCard(BaseModel):
    task: str  # "translation" or "captioning"
    name: str  # the run's
    recipe: dict[str, Any]
    features: dict[str, FeatureSpec]  # by stream, such as "video"
    parent: str | None  # the run whose weights it started from
    seed: int
    parameters: int
    training: TrainingRecord
    details: dict[str, Any] = {}  # whatever else the task needs in order to use the model


def read_model_card(folder: Path, task: str | None = None) -> ModelCard:
    """The card of the model in `folder`, which must be for `task` if one is given."""
    card = read_metadata_as(ModelCard, folder / "model.json", "model", VERSION)
    verify_checksums(folder, only="model.json")
    if task and card.task != task:
        raise UserError(f"{folder} is a {card.task} model, and this needs a {task} model.")
    return card


def write_model(folder: Path, card: ModelCard, weights: Mapping[str, Tensor]) -> None:
    """Write all but the tokenizer into `folder`, which should come from `atomic_folder`."""
    from safetensors.torch import save  # here, so that reading a card does not load torch

    if not all(x.isfinite().all() for x in weights.values()):
        raise UserError(f"{card.name} diverged: its weights are not finite. Lower the learning rate in its recipe.")
    (folder / "model.safetensors").write_bytes(save({name: x.cpu().contiguous() for name, x in weights.items()}))
    write_history(folder, card.training.history)
    write_model_card(folder, card)


def write_model_card(folder: Path, card: ModelCard) -> None:
    write_metadata(folder / "model.json", "model", VERSION, card.model_dump(mode="json"))


def read_weights(folder: Path) -> dict[str, Tensor]:
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    verify_checksums(folder)
    try:
        return load_file(folder / "model.safetensors")
    except SafetensorError as error:
        raise UserError(f"{folder / 'model.safetensors'} is damaged ({error}). Copy or train it again.") from None


def load_weights(network: nn.Module, folder: Path) -> None:
    """Give `network`, built from the folder's card and tokenizer, the folder's weights."""
    try:
        network.load_state_dict(read_weights(folder))
    except RuntimeError:
        raise UserError(f"The files in {folder} do not belong to one model. Copy the whole folder.") from None


def write_history(folder: Path, rows: Sequence[Mapping[str, float]]) -> None:
    text = io.StringIO()
    columns = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.DictWriter(text, columns, delimiter="\t", lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_text(folder / "history.tsv", text.getvalue())
