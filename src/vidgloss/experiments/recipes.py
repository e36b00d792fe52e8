"""The recipe that a run trains by: a built-in model's, as the study's preset has it, and then the user's `models`."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from vidgloss.catalog.base import unknown_name
from vidgloss.catalog.models import MODELS
from vidgloss.errors import UserError
from vidgloss.experiments.captioning import CaptionRun
from vidgloss.locations import RECIPES
from vidgloss.settings.base import Settings, merged
from vidgloss.settings.captioning import CaptionRecipe
from vidgloss.settings.models import CAPTIONERS, ancestry
from vidgloss.settings.recipes import TranslationRecipe
from vidgloss.settings.study import Study

Layer = dict[str, Any]


@cache
def read_recipe_file(path: Path) -> Layer:
    try:
        return yaml.safe_load(path.read_text(encoding="utf-8-sig"))
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}") from None


def translation_recipe(study: Study, model: str, corpus: str | None = None) -> TranslationRecipe:
    if original := study.twins.get(model):
        like = translation_recipe(study, original, corpus)
        # Prefixes hide the ends of sources already, and a text model and its video model must see the same.
        training = like.training.model_copy(update={"prefixes": study.simultaneous.prefixes, "source_masking": 0})
        return like.model_copy(update={"training": training})
    overrides = study.translation.recipes
    _refuse_unknown("translation.recipes", overrides, _translation_keys(study))
    line = ancestry(study.models, study.check_model(model))
    keys = [key for key in (MODELS[line[0]].family, line[0], corpus) if key] if MODELS[line[0]].presets else []
    layers = [read_recipe_file(MODELS[line[0]].recipe), *_fast_layers(study, keys), _precision_layer(study)]
    recipe = merged(*layers, *(overrides.get(key, {}) for key in keys))
    origin = f"models/{line[0]}.yaml, {_fast_origins(study)}or translation.recipes"
    return _changed(TranslationRecipe, recipe, origin, study, line, corpus)


def captioner_recipe(study: Study, run: CaptionRun) -> CaptionRecipe:
    settings, line = study.captioning, [*CAPTIONERS[: 2 if run.teacher else 1]]
    own = {"training": settings.student_training} if run.teacher else {}
    layers = merged(
        read_recipe_file(RECIPES / "captioner.yaml"),
        *_fast_layers(study, line),
        _precision_layer(study),
        settings.recipe,
        own,
    )
    origin = f"models/captioner.yaml, {_fast_origins(study)}captioning.recipe or captioning.student_training"
    recipe = _changed(CaptionRecipe, layers, origin, study, line, settings.corpus)
    if run.teacher and not recipe.detector:
        raise UserError("A student needs a detector. Give models.student.detector a width and a kernel.")
    return recipe if run.teacher else recipe.model_copy(update={"detector": None})


def _changed[R: Settings](kind: type[R], recipe: Layer, origin: str, study: Study, line: list[str], corpus: Any) -> R:
    """With the changes of each model in `line`. Each step is checked, so that a mistake is named where it lies."""
    checked = kind.parse(recipe, origin)
    for name in filter(study.models.__contains__, line):
        model = study.models[name]
        _refuse_unknown(f"models.{name}.corpora", model.corpora, [*_corpora(study), str(study.captioning.corpus)])
        for changes, place in (
            (model, f"models.{name}"),
            (model.corpora.get(corpus), f"models.{name}.corpora.{corpus}"),
        ):
            if changes:
                if changes.architecture.get("kind") not in (None, recipe["architecture"].get("kind")):
                    recipe = {**recipe, "architecture": {}}
                recipe = merged(recipe, changes.as_layer())
                checked = kind.parse(recipe, f"the model {name}", within=place)
    return checked


def _fast_layers(study: Study, keys: list[str]) -> list[Layer]:
    _refuse_unknown("fast", study.fast, [*_translation_keys(study), *CAPTIONERS])
    if study.recipe != "fast" or not keys:
        return []
    sources = read_recipe_file(RECIPES / "fast.yaml"), study.fast
    return [{"training": {"name": "fast"}}, *(source.get(key, {}) for source in sources for key in keys)]


def _precision_layer(study: Study) -> Layer:
    return {part: {"precision": study.precision} for part in ("training", "search") if study.precision != "auto"}


def _fast_origins(study: Study) -> str:
    return "models/fast.yaml, fast, " * (study.recipe == "fast")


def _corpora(study: Study) -> list[str]:
    return list(dict.fromkeys(["mad", "opensubtitles", *study.training_corpora]))


def _translation_keys(study: Study) -> list[str]:
    return [
        *{model.family for model in MODELS.values() if model.family},
        *(name for name in MODELS if MODELS[name].presets),
        *_corpora(study),
    ]


def _refuse_unknown(setting: str, overrides: dict[str, Any], valid: list[str]) -> None:
    if unknown := [key for key in overrides if key not in valid]:
        raise UserError(f"{setting}: {unknown_name('key', unknown[0], valid)}")
