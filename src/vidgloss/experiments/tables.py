"""Every table and figure, by the name that the `tables` setting takes, and which of them a study builds."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from vidgloss.catalog.base import unknown_name
from vidgloss.errors import UserError
from vidgloss.experiments import captioning, own, simultaneous, translation
from vidgloss.experiments.plans import Plan
from vidgloss.settings.study import Study

type AnyPlan = Plan | captioning.CaptionPlan | captioning.SweepPlan
type Offer = tuple[Callable[[Study], Plan], str]  # a planner, and what a study lacks if the plan has no rows


class Definition(NamedTuple):
    code: str  # in vidgloss.reporting: a function from the study's folder and the plan to the table's body
    paper: Offer | None = None  # in the translation paper's study
    own: Offer | None = None  # in a study of a user's corpora
    captions: Callable[[Study], AnyPlan] | None = None
    charts: str | None = None  # makes it a figure: a function from the table and the plan to charts and a caption
    also_a_table: bool = False  # such a figure's points are a table too, of the same name

    @property
    def is_table(self) -> bool:
        return self.also_a_table or not self.charts

    @property
    def task(self) -> str:
        return "Captioning" if self.captions else "Translation"


COMPARISON, BY_SUBSET = "comparisons:comparison", "subsets:by_subset"
MODEL = "a model in translation.models"
UNMASKED = f"{MODEL}, and the mask none in translation.masks"
VIDEO = "video (vatex.video.source), and a video model in translation.models"
PRETRAINING = "mad.enabled or opensubtitles.enabled"
OWN_MODEL = f"translation.corpus, and {MODEL} that can train on it (without video, only a text model can)"
OWN_VIDEO = "a corpus with video, and a video model in translation.models"
SUBSETS = "the key subset in its corpus's columns"
SIMULTANEOUS = simultaneous.simultaneous, "simultaneous.enabled, and a model that can train on translation.corpus"
NO_ROWS = Plan(kind="comparison", title="", headings=[], groups=[])

TABLES = {
    "dataset-sizes": Definition(
        "corpus_tables:sizes", (translation.dataset_sizes, "a corpus"), (own.dataset_sizes, "a corpus")
    ),
    "lexical-richness": Definition("corpus_tables:richness", (translation.lexical_richness, "a corpus")),
    "mad-pretraining": Definition(COMPARISON, (translation.mad_pretraining, UNMASKED)),
    "masking": Definition(
        COMPARISON,
        (translation.masking, "a Transformer in translation.models, and a mask besides none in translation.masks"),
    ),
    "text-pretraining": Definition(COMPARISON, (translation.text_pretraining, f"{PRETRAINING}, {UNMASKED}")),
    "human-ranking": Definition(
        "ranking:ranking", (translation.human_ranking, f"{PRETRAINING}, and video or the model text in ranking.models")
    ),
    "video-ablation": Definition("comparisons:ablation", (translation.video_ablation, f"mad.enabled, {VIDEO}")),
    "hyperparameters": Definition(
        "run_records:hyperparameters", (translation.hyperparameters, MODEL), (own.hyperparameters, OWN_MODEL)
    ),
    "runtimes": Definition("run_records:runtimes", (translation.runtimes, MODEL), (own.runtimes, OWN_MODEL)),
    "video-reliance": Definition(
        COMPARISON,
        (translation.video_reliance, VIDEO),
        (own.video_reliance, OWN_VIDEO),
    ),
    "comparison": Definition(COMPARISON, own=(own.comparison, OWN_MODEL)),
    "comparison-by-subset": Definition(BY_SUBSET, own=(own.comparison_by_subset, f"{SUBSETS}, and {OWN_MODEL}")),
    "video-reliance-by-subset": Definition(
        BY_SUBSET, own=(own.video_reliance_by_subset, f"{SUBSETS}, and {OWN_VIDEO}")
    ),
    "contrastive": Definition(
        COMPARISON, own=(own.contrastive, f"the key contrastive in its corpus's columns, and {OWN_MODEL}")
    ),
    "simultaneous": Definition(
        "simultaneous:simultaneous",
        SIMULTANEOUS,
        SIMULTANEOUS,
        charts="simultaneous:trade_off_charts",
        also_a_table=True,
    ),
    "caption-latency": Definition("caption_table:caption_table", captions=captioning.caption_plan),
    "caption-training": Definition(
        "caption_figures:training_points", captions=captioning.sweep_plan, charts="caption_figures:training_charts"
    ),
    "latency-quality": Definition(
        "caption_table:caption_table", captions=captioning.curve_plan, charts="caption_figures:trade_off_charts"
    ),
}


def plan_tables(study: Study) -> tuple[dict[str, AnyPlan], dict[str, str | None]]:
    """Each table's plan, and what it needs that this study lacks, or None if it can be built."""
    plans, obstacles = {}, {}
    for name, definition in TABLES.items():
        plans[name], obstacles[name] = _plan(study, definition)
    if study.translation.corpus and not study.follows_the_paper and (obstacle := obstacles["comparison"]):
        raise UserError(cannot_build("comparison", obstacle))
    return plans, obstacles


def _plan(study: Study, definition: Definition) -> tuple[AnyPlan, str | None]:
    if definition.captions:
        lacking = [f"captioning.{name}" for name in ("enabled", "corpus") if not getattr(study.captioning, name)]
        return definition.captions(study), " and ".join(lacking) or None
    if study.follows_the_paper:
        offer, otherwise = definition.paper, "a corpus of your own in translation.corpus or translation.pretraining"
    else:
        offer, otherwise = definition.own, "the paper's study: translation.corpus vatex, and no translation.pretraining"
    if not offer:
        return NO_ROWS, otherwise
    unskipped = ", with runs that translation.skip leaves in" if study.translation.skip else ""
    return (plan := offer[0](study)), None if plan.groups else offer[1] + unskipped


def select_tables(study: Study, obstacles: Mapping[str, str | None]) -> list[str]:
    """Which of them to build, given `plan_tables`'s obstacles."""
    for name in study.tables or []:
        if name not in TABLES:
            raise UserError(f"Please correct the study's settings:\n  tables: {unknown_name('table', name, [*TABLES])}")
        if obstacle := obstacles.get(name):
            raise UserError(cannot_build(name, obstacle))
    return [name for name in obstacles if not obstacles[name] and (study.tables is None or name in study.tables)]


def cannot_build(name: str, obstacle: str) -> str:
    return f"This study cannot build '{name}', which needs {obstacle}."
