"""The translation models that a study can name as they are, or extend under `models`."""

from dataclasses import dataclass
from pathlib import Path

from vidgloss.catalog.base import Catalog, Entry
from vidgloss.locations import RECIPES


@dataclass(frozen=True, kw_only=True)
class Model(Entry):
    label: str  # in tables
    recipe: Path
    text_model: str | None = None  # the same model without video, which does its text-only pretraining
    family: str | None = None  # a key under which a preset changes several models at once
    presets: bool = True  # whether `recipe: fast` and a preset's changes for a corpus, which suit new weights, apply


def _transformer(name: str, label: str, summary: str) -> Model:
    recipe = RECIPES / f"{name}.yaml"
    return Model(name=name, label=label, summary=summary, recipe=recipe, text_model="text", family="transformers")


def _pretrained(name: str, label: str, summary: str) -> Model:
    return Model(name=name, label=label, summary=summary, recipe=RECIPES / f"{name}.yaml", presets=False)


MODELS = Catalog("model", Model)
AS_PUBLISHED = _pretrained("published", "As published", "A published translator, with no training")
BUILT_IN = [
    Model(
        name="lstm",
        label="LSTM baseline",
        summary="The recurrent translator that came with VATEX. It also reads the clip's frames",
        recipe=RECIPES / "lstm.yaml",
    ),
    _transformer("text", "Text only", "A Transformer that reads the sentence and is given no video"),
    _transformer(
        "transformer", "Transformer", "A translator that also reads the clip's frames, through self-attention"
    ),
    _transformer(
        "conformer", "Conformer", "A translator that also reads the clip's frames, through attention and convolution"
    ),
    AS_PUBLISHED,
    _pretrained("pretrained", "Fine-tuned", "A published translator, fine-tuned on the text"),
    _pretrained("pretrained-video", "Fine-tuned with video", "A published translator, fine-tuned to read the clip too"),
]


def label_of(model: str) -> str:
    """A model that settings define goes by its name."""
    return MODELS[model].label if model in MODELS else model
