"""A published translator, read with transformers and turned into a model of ours for one pair of languages."""

from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from vidgloss.artifacts.model import ModelCard, TrainingRecord
from vidgloss.artifacts.published import published_model
from vidgloss.artifacts.tokens import END
from vidgloss.catalog.models import AS_PUBLISHED
from vidgloss.errors import UserError
from vidgloss.experiments.recipes import read_recipe_file
from vidgloss.nn.conversion import converted
from vidgloss.runs import languages_of
from vidgloss.settings.base import merged
from vidgloss.settings.pretrained import Prompts
from vidgloss.settings.recipes import TranslationRecipe
from vidgloss.text.prompts import FAMILIES, CannotTranslate
from vidgloss.text.published_tokenizer import PublishedTokenizer, read_tokenizer


class Imported(NamedTuple):
    card: ModelCard
    tokenizer: PublishedTokenizer
    weights: dict[str, Tensor]


def import_translator(name: str | Path, pair: str | None) -> Imported:
    import transformers

    if pair is None:
        raise UserError(f"Say which languages {name} is to translate, as with --pair en-de (in Python: pair=...).")
    try:
        source, target = languages_of(pair)
    except ValueError as error:
        raise UserError(str(error)) from None
    if (kind := (published := published_model(name)).config.get("model_type")) not in FAMILIES:
        raise UserError(f"{name} is a {kind} model. A translator must be a T5, Marian, M2M-100, NLLB or mBART.")
    transformers.logging.disable_progress_bar()
    try:
        config, theirs = transformers.AutoConfig.from_pretrained(published.folder), read_tokenizer(published.folder)
        prompts = FAMILIES[config.model_type](config, theirs, source, target)
        model, loading = transformers.AutoModelForSeq2SeqLM.from_pretrained(
            published.folder, use_safetensors=True, dtype=torch.float32, output_loading_info=True
        )
    except CannotTranslate as reason:
        raise UserError(f"{name} cannot translate {pair}: {reason}. Choose another model or pair.") from None
    except Exception as error:  # transformers, tokenizers and safetensors each have their own
        raise UserError(f"{name} cannot be loaded: {str(error).strip().partition('\n')[0]}") from None
    if missing := sorted(loading["missing_keys"]):
        raise UserError(f"{name} lacks the weight {missing[0]}, so it would write nonsense. Fetch or save it again.")
    if not any(
        (published.folder / file).exists() for file in theirs.vocab_files_names.values()
    ):  # transformers makes up an empty one where the files are missing
        raise UserError(f"{name} lacks its tokenizer's files. Save the tokenizer into the same folder.")

    tokenizer = PublishedTokenizer(theirs, config.vocab_size, target)
    prompts = Prompts(**{key: tokenizer.traded(ids) for key, ids in prompts.model_dump().items()})
    with torch.no_grad():
        shape, weights = converted(model, published.revision, prompts)
        _renumber(weights, theirs)
    layers = read_recipe_file(AS_PUBLISHED.recipe), {"architecture": {"weights": str(name)}}
    card = ModelCard(
        task="translation",
        name=str(name),
        recipe=with_shape(TranslationRecipe.parse(merged(*layers), str(name)), shape.model_dump()).model_dump(),
        features={},
        parent=None,
        seed=0,
        parameters=sum(weight.numel() for weight in model.parameters()),
        training=TrainingRecord(seconds=0, epochs=0, best_epoch=0, steps=0, device="no device", history=[]),
        details={"languages": [source, target], "revision": published.revision},
    )
    return Imported(card, tokenizer, weights)


def with_shape(recipe: TranslationRecipe, shape: dict[str, Any]) -> TranslationRecipe:
    """The recipe, with what the published files say, and reading no more positions than they have."""
    room = shape["positions"] - max(map(len, shape["prompts"].values())) if shape["positions"] else recipe.max_positions
    found = {"shape": shape, "max_positions": min(recipe.max_positions, room)}
    return TranslationRecipe.model_validate(merged(recipe.model_dump(), {"architecture": found}))


def _renumber(weights: dict[str, Tensor], theirs: Any) -> None:
    """To `PublishedTokenizer`'s ids. The mask starts out as the model's own mask, or else as its padding."""
    order = torch.arange(len(weights["embedding"]))
    order[END], order[theirs.eos_token_id] = theirs.eos_token_id, END
    for name in weights.keys() & {"output", "output_bias"}:
        weights[name] = weights[name][order]
    mask = theirs.mask_token_id if theirs.mask_token_id in range(len(order)) else theirs.pad_token_id
    weights["embedding"] = weights["embedding"][torch.cat([order, torch.tensor([mask])])]
