"""Plans that compare any runs with one test split, whatever their corpus."""

from collections.abc import Callable, Iterable, Sequence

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
) -> Plan:
    """Scores with intervals, and each run's difference from the first of its group.

    `paper` gives a row's `paper` and `paper_marks`, from its run and the first of its group.
    """
    return Plan(
        kind="comparison",
        title=title,
        headings=list(headings),
        groups=[
            [Entry(name=str(run), labels=labels_of(run, headings), **paper(run, group[0])) for run in group]
            for group in groups
            if group
        ],
        source=source,
        notes=list(notes),
        repeats=study.seeds,
        scoring=scoring or Scoring.of(study),
    )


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
