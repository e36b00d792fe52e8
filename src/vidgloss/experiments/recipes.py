"""The recipe that a run trains by: its model's file in `models/`, the fast recipe's changes, and the study's."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from vidgloss.catalog.base import unknown_name
from vidgloss.errors import UserError
from vidgloss.experiments.captioning import CaptionRun
from vidgloss.runs import Run
from vidgloss.settings.base import merged
from vidgloss.settings.captioning import CaptionRecipe
from vidgloss.settings.recipes import TranslationRecipe
from vidgloss.settings.study import Study

MODELS = ["lstm", "text", "transformer", "conformer"]
Layer = dict[str, Any]


@cache
def read_recipe_file(path: Path) -> Layer:
    try:
        return yaml.safe_load(path.read_text(encoding="utf-8-sig"))
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}") from None


def translation_recipe(study: Study, folder: Path, run: Run) -> TranslationRecipe:
    overrides = study.translation.recipes
    _refuse_unknown("translation.recipes", overrides, _translation_keys(study))
    if run.model not in MODELS:
        raise UserError(unknown_name("model", run.model, MODELS))
    keys = [*(["transformers"] * (run.model != "lstm")), run.model, run.corpus]
    layers = [*_fast_layers(study, folder, keys), *(overrides.get(key, {}) for key in keys)]
    recipe = merged(read_recipe_file(folder / f"{run.model}.yaml"), *layers)
    return TranslationRecipe.parse(recipe, f"models/{run.model}.yaml, {_fast_origins(study)}or translation.recipes")


def captioner_recipe(study: Study, folder: Path, run: CaptionRun) -> CaptionRecipe:
    settings = study.captioning
    own = {"training": settings.student_training} if run.teacher else {"detector": None}
    fast = _fast_layers(study, folder, ["captioner", "student"] if run.teacher else ["captioner"])
    layers = merged(read_recipe_file(folder / "captioner.yaml"), *fast, settings.recipe, own)
    origins = f"models/captioner.yaml, {_fast_origins(study)}captioning.recipe or captioning.student_training"
    recipe = CaptionRecipe.parse(layers, origins)
    if run.teacher and not recipe.detector:
        raise UserError("A student needs a detector. Give captioning.recipe.detector a width and a kernel.")
    return recipe


def _fast_layers(study: Study, folder: Path, keys: list[str]) -> list[Layer]:
    _refuse_unknown("fast", study.fast, [*_translation_keys(study), "captioner", "student"])
    if study.recipe != "fast":
        return []
    sources = read_recipe_file(folder / "fast.yaml"), study.fast
    return [{"training": {"name": "fast"}}, *(source.get(key, {}) for source in sources for key in keys)]


def _fast_origins(study: Study) -> str:
    return "models/fast.yaml, fast, " * (study.recipe == "fast")


def _translation_keys(study: Study) -> list[str]:
    return list(dict.fromkeys(["transformers", *MODELS, "mad", "opensubtitles", *study.training_corpora]))


def _refuse_unknown(setting: str, overrides: dict[str, Layer], valid: list[str]) -> None:
    if unknown := [key for key in overrides if key not in valid]:
        raise UserError(f"{setting}: {unknown_name('key', unknown[0], valid)}")
