"""The metrics, and what their code provides."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from vidgloss.catalog.base import Catalog, Component, UnknownName

# A metric's name is a key in score files and in the rows of tables, which have these already.
TAKEN = (
    r"(paper|delta|vs|p|note)_.*|format|version|signatures?|segments|ids|clips?|counts|cut|mask(s|ed|_rate)?|model"
    r"|pretraining|method|target|threshold|pooled|by_event|seconds|videos|events|length|waited|share|subsets?|sentences|against|test"
)


class TranslationMetric(Protocol):
    """The class that a translation metric's `code` names. It is made without arguments.

    Tables resample the stored statistics, so `score` is called on an instance that has seen no text. A class may
    add `score_many`, which does the same for each row of an array at once.
    """

    signature: str  # all that bears on the score. It is read after `statistics`

    def statistics(
        self, hypotheses: Sequence[str], references: Sequence[Sequence[str]], language: str
    ) -> Sequence[Sequence[float]]:
        """A row of numbers for each segment, from its translation and its list of references."""

    def score(self, totals: Sequence[float]) -> float:
        """The score of one segment or many, from the sum of their rows."""


@dataclass(frozen=True, kw_only=True)
class Metric(Component):
    """`summary` explains it in the report's glossary.

    A captioning metric's `code` is a function of a `CaptionScorer` and each video's pairs of a caption and its
    reference. It gives each video's score, and tables take their mean. A metric of dense captioning also judges which
    events were found, so it is in no table. Its function takes a scorer, and each video's predictions and references.
    """

    heading: str
    task: Literal["translation", "contrastive", "captioning", "dense captioning"] = "translation"
    digits: int = 1  # after the point
    range: tuple[float, float] = (0, 100)  # that a score can have. Intervals are cut to it
    better: Literal["higher", "lower"] = "higher"
    trust: int = 0  # of a study's metrics, the first with the most is the one that is tested for significance
    learned: bool = False  # COMET's job scores its segments, into a file of their own, if comet.enabled is true
    minor: bool = False  # left out of a run's last lines

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_-]*", self.name) or re.fullmatch(TAKEN, self.name):
            raise ValueError(f"'{self.name}' cannot name a metric: it must be in lower case, and no key of a table.")

    @property
    def sign(self) -> int:
        """Of a change for the better."""
        return 1 if self.better == "higher" else -1

    def format(self, score: float) -> str:
        """Outside tables, which have less room."""
        return f"{score:.{max(2, self.digits)}f}"


METRICS = Catalog("metric", Metric)
STANDARD = ("bleu", "chrf")  # in every file of translation scores
BY_SENTENCE = "chrf"  # by which the report orders its examples


def metrics_of(task: str) -> dict[str, Metric]:
    return {name: metric for name, metric in METRICS.items() if metric.task == task}


def translation_metric(name: str) -> str:
    """For a validator of settings."""
    if (task := METRICS[name].task) != "translation":
        use = "has a table and a command of its own" if task == "contrastive" else "scores captions"
        raise UnknownName(f"'{name}' {use}. Choose from: {', '.join(metrics_of('translation'))}.")
    return name


def most_trusted(metrics: Iterable[Metric]) -> Metric:
    return max(metrics, key=lambda metric: metric.trust)


BUILT_IN = [
    Metric(
        name="comet",
        heading="COMET",
        summary="A learned judge of translations, from about 0 to 1",
        code="vidgloss.evaluation.translation:SegmentMean",
        digits=4,
        range=(-math.inf, math.inf),
        trust=2,
        learned=True,
    ),
    Metric(
        name="bleu",
        heading="BLEU",
        summary="Overlap of word sequences with the reference, from 0 to 100",
        code="vidgloss.evaluation.translation:Bleu",
    ),
    Metric(
        name="chrf",
        heading="chrF",
        summary="Overlap of character sequences with the reference, from 0 to 100",
        code="vidgloss.evaluation.translation:Chrf",
        trust=1,
    ),
    Metric(
        name="ter",
        heading="TER",
        summary="The edits that turn a translation into the reference, for each 100 of its words",
        code="vidgloss.evaluation.translation:Ter",
        range=(0, math.inf),
        better="lower",
    ),
    Metric(
        name="contrastive",
        heading="Accuracy",
        summary="The percentage of sentences whose right translation a model finds likelier than the wrong one",
        code="vidgloss.evaluation.translation:SegmentMean",
        task="contrastive",
    ),
    *(
        Metric(
            name=f"bleu{words}",
            heading=f"BLEU-{words}",
            summary=f"Overlap of up to {words} words in a row with the reference, from 0 to 100",
            code=f"vidgloss.evaluation.captions:CaptionScorer.bleu{words}",
            task="captioning",
            digits=2,
            minor=words == 3,
        )
        for words in (3, 4)
    ),
    Metric(
        name="meteor",
        heading="METEOR",
        summary="Overlap of words, stems and synonyms with the reference, from 0 to 100",
        code="vidgloss.evaluation.captions:CaptionScorer.meteor_by_video",
        task="captioning",
        digits=2,
        trust=1,
    ),
    Metric(
        name="cider",
        heading="CIDEr",
        summary="Overlap of word sequences with the reference, in which rare ones count most, from 0 to 1,000",
        code="vidgloss.evaluation.captions:CaptionScorer.cider",
        task="captioning",
        digits=2,
        range=(0, 1000),
    ),
    Metric(
        name="soda_c",
        heading="SODA_c",
        summary="How well a video's captions tell its story in order, with none too many or too few, from 0 to 100",
        code="vidgloss.evaluation.dense_captions:soda_c",
        task="dense captioning",
        digits=2,
    ),
]
