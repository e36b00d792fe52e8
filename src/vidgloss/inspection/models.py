"""A trained model, as its card describes it, and a training that has not finished."""

from dataclasses import asdict
from datetime import timedelta
from pathlib import Path

from vidgloss.artifacts.checksums import verify_checksums
from vidgloss.artifacts.model import ModelCard, read_model_card
from vidgloss.inspection.history import history_grid, read_history
from vidgloss.inspection.layout import Blocks, counted, facts
from vidgloss.runs import Run


def model(folder: Path) -> Blocks:
    verify_checksums(folder)
    card = read_model_card(folder)
    record = card.training
    summary = {
        "parameters": card.parameters,
        "ancestry": " → ".join([*_ancestors(card), card.name]) if card.parent else _start(card),
        **{f"{stream} features": asdict(spec) for stream, spec in card.features.items()},
        "seed": str(card.seed),
        **card.details,
    }
    yield facts(f"{card.task.capitalize()} model {card.name}", summary)
    training = {
        "best epoch": f"{record.best_epoch} of {record.epochs}",
        "steps": record.steps,
        "examples": record.examples,
        "time": f"{timedelta(seconds=round(record.seconds))} on {record.device}",
        **({"precision": record.precision} if record.precision else {}),
    }
    if record.history:  # a published model that is only stored has none
        yield facts("Training", training)
        yield counted("Examples dropped", record.dropped)
        yield history_grid(record.history, record.best_epoch)
    for section, settings in card.recipe.items():
        yield facts(f"Recipe: {section}", {key: value for key, value in (settings or {}).items() if key != "shape"})


def unfinished(folder: Path) -> Blocks:
    yield "A training that is under way, or was stopped and will go on when its study is run again."
    yield history_grid(read_history(folder))


def _start(card: ModelCard) -> str:
    if shape := (architecture := card.recipe["architecture"]).get("shape"):
        return f"{architecture['weights']} at revision {shape['revision']}"
    return "trained from scratch"


def _ancestors(card: ModelCard) -> list[str]:
    parent = str(card.parent)
    return [*map(str, Run.parse(parent).lineage)] if card.task == "translation" else [parent]
