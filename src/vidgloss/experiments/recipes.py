"""The recipe that a run trains by: its model's file in `models/`, with the study's overrides."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from vidgloss.errors import UserError
from vidgloss.runs import Run
from vidgloss.settings.base import merged, unknown_name
from vidgloss.settings.recipes import TranslationRecipe
from vidgloss.settings.study import Study

MODELS = ["lstm", "text", "transformer", "conformer"]


@cache
def read_recipe_file(path: Path) -> dict[str, Any]:
    try:
        return yaml.safe_load(path.read_text(encoding="utf-8-sig"))
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}") from None


def translation_recipe(study: Study, folder: Path, run: Run) -> TranslationRecipe:
    overrides = study.translation.recipes
    valid = list(dict.fromkeys(["transformers", *MODELS, "mad", "opensubtitles", *study.training_corpora]))
    if unknown := [key for key in overrides if key not in valid]:
        raise UserError(f"translation.recipes: {unknown_name('key', unknown[0], valid)}")
    if run.model not in MODELS:
        raise UserError(unknown_name("model", run.model, MODELS))
    keys = [*(["transformers"] * (run.model != "lstm")), run.model, run.corpus]
    layers = [read_recipe_file(folder / f"{run.model}.yaml"), *(overrides.get(key, {}) for key in keys)]
    return TranslationRecipe.parse(merged(*layers), f"models/{run.model}.yaml or translation.recipes")
