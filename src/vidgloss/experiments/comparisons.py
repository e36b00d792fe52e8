"""Plans that compare any runs with one test split, whatever their corpus."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from vidgloss.catalog.models import MODELS, label_of
from vidgloss.experiments.grid import can_pretrain, in_study
from vidgloss.experiments.plans import CLIPS, Contest, Entry, Plan, Rival, Scoring
from vidgloss.experiments.recipes import translation_recipe
from vidgloss.runs import Run
from vidgloss.settings.study import Study


def against_text(study: Study, models: Iterable[str] | None = None) -> Contest:
    """A video model meets a trained text model that starts from the same weights: a built-in one, or the first."""
    recipes = {model: translation_recipe(study, model) for model in models or study.translation.models}
    texts = [model for model, recipe in recipes.items() if not recipe.uses_video and recipe.training.max_epochs]
    texts.sort(key=lambda model: model not in MODELS)

    def opponent(run: Run) -> str | None:
        if not run.sees_video:
            return None
        weights = translation_recipe(study, run.model).architecture.published
        return next((model for model in texts if recipes[model].architecture.published == weights), None)

    meaning = "a video model's score less that of the text-only model with the same mask and pretraining"
    rival = Rival(key="text", heading="text", meaning=meaning, every_metric=True)
    return Contest(rival, opponent)


def against_first(study: Study) -> Contest:
    """For tables that group rows by model: a model that the settings define meets the study's first."""
    first = next(iter(study.translation.models), "")
    meaning = f"the score of a model of your own less that of {label_of(first)} with the same mask and pretraining"
    rival = Rival(key="first", heading=label_of(first), meaning=meaning, every_metric=True)
    return Contest(rival, lambda run: None if run.model in MODELS else first)


def given_runs(study: Study) -> list[Run]:
    """Other people's systems, each as a run that read the whole source."""
    pair, corpus = study.translation.pair, str(study.translation.corpus)
    return [Run(pair, name, "none", (corpus,), text_only=True, given=True) for name in study.translation.systems]


def with_systems(study: Study, plan: Plan) -> Plan:
    """With a row for each of `translation.systems`. Every unmasked row is also tested against the first of them."""
    if not (runs := given_runs(study)):
        return plan
    entries, groups, first = [Entry.of(run, plan.headings) for run in runs], [*plan.groups], runs[0]
    if "Mask" not in plan.headings:  # its groups are models
        groups += [[entry] for entry in entries]
    elif unmasked := [place for place, group in enumerate(groups) if group[0].run.mask == "none"]:
        groups[unmasked[0]] = [*groups[unmasked[0]], *entries]
    else:
        groups.append(entries)

    def tested(entry: Entry, group: Sequence[Entry]) -> Entry:
        if entry.run.mask != "none" or str(first) in (entry.name, group[0].name):  # which Δ compares it with
            return entry
        return entry.model_copy(update={"rivals": {**entry.rivals, "system": str(first)}})

    meaning = f"the score of a row without a mask less that of {first.model}"
    return plan.model_copy(
        update={
            "groups": [[tested(entry, group) for entry in group] for group in groups],
            "rivals": [*plan.rivals, Rival(key="system", heading=first.model, meaning=meaning, every_metric=True)],
            "notes": [
                *plan.notes,
                f"Given as files of translations, and not trained here: {', '.join(run.model for run in runs)}. "
                "What they were trained on is unknown, and may include these test sentences.",
            ],
        }
    )


def compare_runs(
    study: Study,
    title: str,
    groups: Iterable[Sequence[Run]],
    headings: Sequence[str] = ("Model", "Pretraining"),
    *,
    scoring: Scoring | None = None,
    source: str | None = None,
    paper: Callable[[Run, Run], dict] = lambda run, first: {},
    notes: Sequence[str] = (),
    rivals: Sequence[Contest] = (),
) -> Plan:
    """Scores with intervals, and each run's difference from the first of its group.

    `paper` gives a row's `paper` and `paper_marks`, from its run and the first of its group.
    """
    groups = [group for group in groups if group]
    shown = {run for group in groups for run in group}

    def entry(run: Run, first: Run) -> Entry:
        others = {contest.rival.key: _run_like(study, run, contest.opponent(run)) for contest in rivals}
        named = {key: str(other) for key, other in others.items() if other in shown and other != run}
        return Entry.of(run, headings, rivals=named, **paper(run, first))

    return Plan(
        kind="comparison",
        title=title,
        headings=list(headings),
        groups=[[entry(run, group[0]) for run in group] for group in groups],
        source=source,
        notes=list(notes),
        repeats=study.seeds,
        scoring=scoring or Scoring.of(study),
        rivals=[contest.rival for contest in rivals],
    )


def _run_like(study: Study, run: Run, model: str | None) -> Run | None:
    """The run of `model` that had the same data, as far as it can."""
    if model is None or model == run.model:
        return None
    return in_study(study, replace(run, model=model, stages=run.stages[0 if can_pretrain(study, model) else -1 :]))


def compare_clips(study: Study, runs: Iterable[Run], headings: Sequence[str] = ("Model",)) -> Plan:
    """Each video model decoded with the right clip, another clip, and no clip."""
    headings = [*headings, "Clip"]
    return Plan(
        kind="comparison",
        title="Does the model use the video? Translation with the right clip, another clip, and none",
        headings=headings,
        groups=[[Entry.of(run, headings, clip) for clip in CLIPS] for run in runs],
        notes=[
            "A model that uses the video loses with another clip. "
            "A loss with no clip proves less, because the model has seldom or never trained without one."
        ],
        repeats=study.seeds,
        scoring=Scoring.of(study),
    )
