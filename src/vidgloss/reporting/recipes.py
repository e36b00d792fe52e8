"""What a table says about how its models were trained, from the models' own cards."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from vidgloss.artifacts.model import ModelCard
from vidgloss.catalog.architectures import ARCHITECTURES
from vidgloss.catalog.models import label_of
from vidgloss.experiments.captioning import CAPTIONER_RECIPE, CaptionRun
from vidgloss.experiments.translation_paper import RECIPES
from vidgloss.runs import Run
from vidgloss.settings.recipes import architecture_of

CAPTIONER_SIZE = "attention width {attention_width}, {encoder_blocks}+{decoder_blocks} blocks"


def settings_of(card: ModelCard) -> dict[str, Any]:
    """A recipe's settings in one flat dictionary, less those that its architecture ignores."""
    architecture = card.recipe["architecture"]
    if card.task == "translation":
        architecture = architecture_of(architecture).described()
    settings = {**architecture, **card.recipe["training"], **card.recipe["search"]}
    return {key: value for key, value in settings.items() if value is not None}


def size_of(settings: dict[str, Any]) -> str:
    entry = ARCHITECTURES[settings["kind"]] if "kind" in settings else None
    return ((entry.size or entry.name) if entry else CAPTIONER_SIZE).format(**settings)


def describe_recipes(cards: Iterable[ModelCard], beside_paper: bool = True) -> str:
    """How these models were trained and, beside the paper's figures, whether that is how it trained its own."""
    models: dict[str, dict[str, None]] = {}
    for card in cards:
        models.setdefault(_describe_recipe(settings_of(card), beside_paper), {})[_role(card)] = None
    if len(models) == 1:
        return next(iter(models))
    return "; ".join(f"for {', '.join(names)}, {recipe}" for recipe, names in models.items())


def describe_precisions(cards: Sequence[ModelCard], decodings: Iterable[Mapping[str, Any]] = ()) -> str:
    """The arithmetic behind a table. `decodings` are its predictions' details."""

    def recorded(precision: str | None, device: str) -> str:
        return precision or ("float32" if device.startswith("CPU") else "bfloat16")

    used = {
        "features": {spec.precision for card in cards for spec in card.features.values() if spec.precision},
        "training": {recorded(card.training.precision, card.training.device) for card in cards if card.training.steps},
        "decoding": {recorded(each.get("precision"), each["device"]) for each in decodings if "device" in each},
    }
    if used["features"] and any(not spec.precision for card in cards for spec in card.features.values()):
        used["features"].add("float32 or as imported")
    return ", ".join(f"{work} in {' and '.join(sorted(names))}" for work, names in used.items() if names)


def _role(card: ModelCard) -> str:
    if card.task == "captioning":
        return "students" if CaptionRun.parse(card.name).teacher else "teachers"
    return label_of(Run.parse(card.name).model)


def _describe_recipe(settings: dict[str, Any], beside_paper: bool) -> str:
    published = RECIPES.get(settings["kind"]) if "kind" in settings else CAPTIONER_RECIPE
    if not settings["max_epochs"]:
        return f"no training ({size_of(settings)})"
    summary = size_of(settings) + ", {optimizer} at {learning_rate:g}, batches of {batch_size}".format(**settings)
    if "weights" in settings:
        return f"fine-tuning{' by LoRA' * ('lora' in settings)} ({summary})"
    if published and all(settings.get(key, value) == value for key, value in published.items()):
        return f"the paper's ({summary})"
    if settings.get("name") == "fast":
        return f"fast, not the paper's ({summary})" if beside_paper else f"fast ({summary})"
    return f"not the paper's ({summary})"
