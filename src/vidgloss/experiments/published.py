"""The published translators that a study uses. Each is stored once for a pair, under published/."""

import re
from pathlib import Path
from typing import NamedTuple

from vidgloss.artifacts.files import digest
from vidgloss.artifacts.published import HUB
from vidgloss.errors import UserError
from vidgloss.experiments.folders import fingerprint
from vidgloss.experiments.recipes import translation_recipe
from vidgloss.settings.corpora import MAD_PAIR
from vidgloss.settings.recipes import TranslationRecipe
from vidgloss.settings.study import Study


class Origin(NamedTuple):
    weights: str
    pair: str


def tokenizer_name(recipe: TranslationRecipe, pair: str) -> str:
    """Such as pieces, or t5-small-en-de-1a2b3c."""
    if not (weights := recipe.architecture.published):
        return recipe.tokenizer
    return stored_name(weights, pair)


def stored_name(weights: str, pair: str) -> str:
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', Path(weights).name).strip('-')}-{pair}-{digest(weights)[:6]}"


def published_translators(study: Study) -> dict[str, Origin]:
    """By their names. A folder that is not there is refused before any job starts."""
    found = {}
    for model in study.model_names:
        recipe = translation_recipe(study, model)
        if not (weights := recipe.architecture.published):
            continue
        _require_folder(weights, f"models.{model}.weights")
        if any(
            translation_recipe(study, model, name).architecture.published != weights for name in study.training_corpora
        ):
            raise UserError(f"models.{model} must start from the same weights for every corpus.")
        for pair in (study.translation.pair, study.ranking.pair):
            found[tokenizer_name(recipe, pair)] = Origin(weights, pair)
    if study.mad.enabled and (weights := study.mad.translation.local_model):
        _require_folder(weights, "mad.translation.engine")
        found[stored_name(weights, MAD_PAIR)] = Origin(weights, MAD_PAIR)
    return found


def _require_folder(weights: str, setting: str) -> None:
    if not weights.startswith(HUB) and not Path(weights).expanduser().is_dir():
        raise UserError(f"{setting}: there is no folder {weights}. A hub's model is {HUB}OWNER/NAME.")


def weights_state(weights: str) -> str:
    """Changes when a folder's files do. A hub's model stays at the revision that the study first fetched."""
    folder = Path(weights.removeprefix(HUB)).expanduser()
    return digest([fingerprint(file, ()) for file in sorted(folder.glob("*.*"))]) if folder.is_dir() else ""
