"""Plans that compare any runs with one test split, whatever their corpus."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from vidgloss.experiments.plans import CLIPS, Entry, Plan, Scoring, labels_of
from vidgloss.runs import Run
from vidgloss.settings.study import Study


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
    rivals: Sequence[str] = (),
) -> Plan:
    """Scores with intervals, and each run's difference from the first of its group.

    `paper` gives a row's `paper` and `paper_marks`, from its run and the first of its group. `rivals` are the
    models, of text, transformer and lstm, that the other rows are also tested against.
    """
    groups = [group for group in groups if group]
    shown = {run for group in groups for run in group}

    def entry(run: Run, first: Run) -> Entry:
        others = {model: _rival(run, model) for model in rivals if run.model != model}
        named = {model: str(other) for model, other in others.items() if other in shown}
        return Entry(name=str(run), labels=labels_of(run, headings), rivals=named, **paper(run, first))

    return Plan(
        kind="comparison",
        title=title,
        headings=list(headings),
        groups=[[entry(run, group[0]) for run in group] for group in groups],
        source=source,
        notes=list(notes),
        repeats=study.seeds,
        scoring=scoring or Scoring.of(study),
    )


def _rival(run: Run, model: str) -> Run | None:
    """The run of `model` that had the same data. The LSTM is never pretrained."""
    if model == "transformer" and run.model != "conformer":
        return None  # the other models meet the Transformer in its own row
    return replace(run, model=model, stages=run.stages[-1:] if model == "lstm" else run.stages).canonical()


def compare_clips(study: Study, runs: Iterable[Run], headings: Sequence[str] = ("Model",)) -> Plan:
    """Each video model decoded with the right clip, another clip, and no clip."""
    headings = [*headings, "Clip"]
    return Plan(
        kind="comparison",
        title="Does the model use the video? Translation with the right clip, another clip, and none",
        headings=headings,
        groups=[
            [Entry(name=str(run), labels=labels_of(run, headings, clip), condition=clip) for clip in CLIPS]
            for run in runs
        ],
        notes=[
            "A model that uses the video loses with another clip. "
            "A loss with no clip proves less, because the model was never trained without one."
        ],
        repeats=study.seeds,
        scoring=Scoring.of(study),
    )
