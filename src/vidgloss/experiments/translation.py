"""The translation study's tables. Each is a function from a study to a plan, and only what a plan names is trained."""

from functools import partial
from typing import Any

from vidgloss.catalog.models import MODELS
from vidgloss.experiments import translation_paper as paper
from vidgloss.experiments.comparisons import against_first, against_text, compare_clips, compare_runs, with_systems
from vidgloss.experiments.grid import (
    PRETRAININGS,
    SCRATCH,
    can_pretrain,
    first_of_each_model,
    grid,
    pretraining_of,
    runs_of,
)
from vidgloss.experiments.plans import CORPORA, Entry, Plan, Scoring, labels_of, returned_sheets
from vidgloss.runs import Run
from vidgloss.settings.study import Study


def published_scores(run: Run, first: Run, marked: str | None = None, gains: bool = False) -> dict[str, Any]:
    """The paper's scores of a run. It marks the runs with the `marked` pretraining, and Table 4 prints gains."""
    if str(run) not in paper.SCORES:
        return {}
    comet, bleu = paper.SCORES[str(run)]
    figures = {"comet": comet, "bleu": bleu}
    if gains and run != first:
        comet_before, bleu_before = paper.SCORES[str(first)]
        figures |= {"delta_comet": round(comet - comet_before, 4), "delta_bleu": round(bleu - bleu_before, 1)}
    return {"paper": figures, "paper_marks": ["comet"] if pretraining_of(run) == marked else []}


def dataset_sizes(study: Study) -> Plan:
    groups = [
        [Entry(name=corpus, labels=[CORPORA[corpus], split], paper=figures) for split, figures in splits.items()]
        for corpus, splits in paper.SIZES.items()
        if corpus in study.training_corpora
    ]
    notes = [note for corpus, note in paper.KEPT.items() if corpus in study.training_corpora]
    title, headings = "Sizes of the data sets", ["Corpus", "Split"]
    return Plan(kind="sizes", title=title, headings=headings, groups=groups, source="Table 1", notes=notes)


def lexical_richness(study: Study) -> Plan:
    enabled = [*study.training_corpora, *["msrvtt"] * study.msrvtt.enabled]
    groups = [
        [Entry(name=corpus, labels=[CORPORA[corpus]], paper=figures)]
        for corpus, figures in paper.RICHNESS.items()
        if corpus in enabled
    ]
    title = "Lexical richness of the English text"
    return Plan(kind="richness", title=title, headings=["Corpus"], groups=groups, source="Table 2")


def mad_pretraining(study: Study) -> Plan:
    training = "from scratch and after pretraining on MAD" if study.mad.enabled else "from scratch (MAD is not enabled)"
    title = f"Translation of VATEX, {study.translation.pair}, {training}"
    groups = grid(study, [SCRATCH, "mad"], ["none"])
    published = partial(published_scores, marked="mad")
    rivals = [against_text(study), *paper.ARCHITECTURE_TESTS, against_first(study)]
    return with_systems(study, compare_runs(study, title, groups, source="Table 3", paper=published, rivals=rivals))


def masking(study: Study) -> Plan:
    groups = [group for group in grid(study, [SCRATCH, "mad"]) if can_pretrain(study, group[0].model)]
    return compare_runs(
        study,
        f"Translation of VATEX, {study.translation.pair}, with part of the source masked",
        groups if any(group[0].mask != "none" for group in groups) else [],
        ["Model", "Mask", "Pretraining"],
        source="Table 4",
        paper=partial(published_scores, gains=True),
        rivals=[against_text(study), against_first(study)],
    )


def text_pretraining(study: Study) -> Plan:
    groups = [
        # One pretraining alone is compared with none.
        group if len(group) > 1 else [*runs_of(study, group[0].model, "none", [SCRATCH]), *group]
        for group in grid(study, ["mad-text", "mad", "opensubtitles"], ["none"])
    ]
    return compare_runs(
        study,
        f"Translation of VATEX, {study.translation.pair}, by what the model was pretrained on",
        groups,
        scoring=Scoring.of(study, "tukey", 0.01),
        source="Table 5",
        paper=partial(published_scores, marked="opensubtitles" if study.mad.enabled else None),
    )


def human_ranking(study: Study) -> Plan:
    pair, headings = study.ranking.pair, ["Mask", "Pretraining"]
    masks, models = dict.fromkeys(study.ranking.masks), dict.fromkeys(study.ranking.models)
    groups = [runs for mask in masks for model in models if (runs := runs_of(study, model, mask, PRETRAININGS, pair))]
    # Ranks can be averaged only if every segment ranks the same pretrainings.
    offered = [{labels_of(run, ["Pretraining"])[0] for run in group} for group in groups]

    def entry(run: Run) -> Entry:
        published = (
            paper.RANKS.get(run.mask) if pair == paper.RANKING_PAIR and run.sees_video and run.model in MODELS else None
        )
        rank, marked = published[pretraining_of(run)] if published else (None, False)
        figures: dict[str, Any] = {"paper": {"rank": rank}, "paper_marks": ["rank"] * marked} if rank else {}
        return Entry.of(run, headings, **figures)

    rows = [[row for row in map(entry, group) if all(row.labels[1] in held for held in offered)] for group in groups]
    return Plan(
        kind="ranking",
        title=f"Human ranking of translations, {pair}",
        headings=headings,
        groups=[group for group in rows if len(group) > 1],
        source="Table 6",
        sheets=returned_sheets(study.study),
        scoring=Scoring(comet=False, seed=study.seed, statistics=study.statistics, test="tukey", level=0.01),
    )


def video_ablation(study: Study) -> Plan:
    return compare_runs(
        study,
        f"What MAD's video adds to pretraining on its text alone, {study.translation.pair}",
        [group for group in grid(study, ["mad-text", "mad"]) if len(group) == 2],
        ["Model"],
        scoring=Scoring.of(study, "paired", 0.01),
        source="Table 7",
        paper=lambda run, first: paper.ABLATION.get(run.model, {}) if run.pair == paper.PAIR else {},
    ).model_copy(update={"kind": "ablation"})


def hyperparameters(study: Study) -> Plan:
    runs = [group[0] for group in first_of_each_model(grid(study, [SCRATCH, "mad", "opensubtitles"]))]
    groups = [[Entry.of(run, ["Model"])] for run in runs]
    title = "Hyperparameters, as the runs recorded them"
    return Plan(kind="hyperparameters", title=title, headings=["Model"], groups=groups, source="Table 8")


def runtimes(study: Study) -> Plan:
    published = paper.RUNTIMES if study.translation.pair == paper.PAIR else {}
    groups = [
        [Entry.of(run, ["Model"], paper=published.get(run.model, {})) for run in group]
        for group in first_of_each_model(grid(study, PRETRAININGS))
    ]
    title = "Time to train, and speed of decoding"
    return Plan(kind="runtimes", title=title, headings=["Model"], groups=groups, source="Table 9", repeats=study.seeds)


def video_reliance(study: Study) -> Plan:
    runs = [run for group in grid(study, [SCRATCH, "mad"]) for run in group if run.sees_video]
    return compare_clips(study, runs, ["Model", "Mask", "Pretraining"])
