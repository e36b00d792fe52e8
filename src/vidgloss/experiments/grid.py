"""The translation runs that a study's settings allow: models by masks by pretrainings."""

from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import product

from vidgloss.errors import UserError
from vidgloss.experiments.recipes import translation_recipe
from vidgloss.runs import TEXT_CORPORA, TEXT_ONLY, Run
from vidgloss.settings.study import Study

SCRATCH = ""  # no pretraining
PRETRAININGS = (SCRATCH, "mad", "mad-text", "opensubtitles")
ALL_MASKS = ["none", *(f"{place}{percent}" for place in ("end", "random") for percent in range(1, 101))]


def in_study(study: Study, run: Run) -> Run:
    """A run's canonical form, by what the study's recipe says of its model."""
    return replace(run, text_only=not translation_recipe(study, run.model).uses_video).canonical()


def can_pretrain(study: Study, model: str) -> bool:
    """A model of whole words knows those of one corpus, and one that is not trained learns from none."""
    recipe = translation_recipe(study, model)
    return recipe.tokenizer != "words" and recipe.training.max_epochs > 0


def final_run(study: Study, pair: str, model: str, mask: str, pretraining: str) -> Run:
    """The run that ends on the study's own corpus, or on VATEX."""
    if pretraining in study.training_corpora and pretraining not in TEXT_CORPORA and not study.has_video(pretraining):
        pretraining += TEXT_ONLY
    return in_study(study, Run(pair, model, mask, (*filter(None, [pretraining]), str(study.translation.corpus))))


def pretraining_of(run: Run) -> str:
    return "+".join(run.stages[:-1])


def is_skipped(run: Run, patterns: Iterable[str]) -> bool:
    """Whether a pattern matches the run, or one that it would have to start from."""
    return any(fnmatchcase(str(stage), pattern) for pattern in patterns for stage in run.lineage)


def check_skip_patterns(study: Study) -> None:
    """A pattern that no run could ever match is a slip, which would cost the trainings that it was to save."""
    pairs = study.translation.pair, study.ranking.pair
    stages = (*PRETRAININGS, *study.translation.pretraining)
    for pattern in study.translation.skip:
        runs = [
            final_run(study, pair, model, "none", stage)
            for pair, model, stage in product(pairs, study.model_names, stages)
        ]
        if not any(is_skipped(replace(run, mask=mask), [pattern]) for mask in ALL_MASKS for run in runs):
            raise UserError(
                f"translation.skip: '{pattern}' matches no run. A pattern must match a whole name, such as "
                f"{replace(runs[0], mask='end30')}, as '*/{runs[0].model}/end30/*' does."
            )


def runs_of(study: Study, model: str, mask: str, pretrainings: Iterable[str], pair: str | None = None) -> list[Run]:
    """One model's runs under one mask, less those that the study cannot train or skips."""
    if not (corpus := study.translation.corpus):
        return []
    if translation_recipe(study, model).uses_video and not study.has_video(corpus):
        return []
    if not can_pretrain(study, model):  # nor does the paper mask such a model
        pretrainings = [
            stage for stage in pretrainings if not stage and (mask == "none" or not study.follows_the_paper)
        ]
    runs = [
        final_run(study, pair or study.translation.pair, model, mask, stage)
        for stage in pretrainings
        if not stage or stage.removesuffix(TEXT_ONLY) in study.training_corpora
    ]
    return [run for run in dict.fromkeys(runs) if not is_skipped(run, study.translation.skip)]


def grid(study: Study, pretrainings: Iterable[str], masks: Iterable[str] | None = None) -> list[list[Run]]:
    """The study's runs, grouped by model and mask. `masks` narrows the study's own."""
    models, own = dict.fromkeys(study.translation.models), dict.fromkeys(study.translation.masks)
    groups = [
        runs_of(study, model, mask, pretrainings) for model in models for mask in own if masks is None or mask in masks
    ]
    return [group for group in groups if group]


def first_of_each_model(groups: Iterable[list[Run]]) -> list[list[Run]]:
    """Each model's unmasked group or, if it has none, its first."""
    chosen: dict[str, list[Run]] = {}
    for group in groups:
        if group[0].model not in chosen or group[0].mask == "none":
            chosen[group[0].model] = group
    return list(chosen.values())
