"""A plan says what one table shows. The workflow derives the table's inputs from it, and `reporting` fills it in."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from vidgloss.catalog.metrics import METRICS, Metric
from vidgloss.catalog.models import label_of
from vidgloss.runs import TEXT_ONLY, Mask, Run
from vidgloss.settings.base import Settings
from vidgloss.settings.extra_columns import CONTRASTIVE
from vidgloss.settings.simultaneous import SimultaneousSettings, Timing
from vidgloss.settings.study import Study
from vidgloss.settings.tables import StatisticsSettings

CORPORA = {
    "mad": "MAD",
    "opensubtitles": "OpenSubtitles",
    "vatex": "VATEX",
    "msrvtt": "MSR-VTT",
    "multi30k": "Multi30k",
}
CLIPS = {"test": "Right clip", "test-other-clip": "Another clip", "test-no-clip": "No clip"}  # by decoding condition
RANKING_KEY = "ranking/key.json"

Figures = dict[str, int | float]


class Entry(Settings):
    """A row: a corpus, or a run in canonical form."""

    name: str
    labels: list[str]  # one for each of the plan's headings
    condition: str = "test"
    paper: Figures = {}  # the paper's figures, by column key
    paper_marks: list[str] = []  # those of them that the paper marks as significant
    rivals: dict[str, str] = {}  # by a rival's key: the run of the row that this one is tested against
    text_only: bool = False
    given: bool = False

    @classmethod
    def of(cls, run: Run, headings: Iterable[str], condition: str = "test", **fields: Any) -> Self:
        labels = labels_of(run, headings, condition)
        return cls(
            name=str(run), labels=labels, condition=condition, text_only=run.text_only, given=run.given, **fields
        )

    @property
    def run(self) -> Run:
        return replace(Run.parse(self.name), text_only=self.text_only, given=self.given)


class Rival(Settings):
    """Columns that set rows against others outside their group."""

    key: str  # its columns are vs_<key>_<metric>
    heading: str
    meaning: str
    every_metric: bool = False  # otherwise the tested one alone, which keeps a table readable


class Contest(NamedTuple):
    rival: Rival
    opponent: Callable[[Run], str | None]  # the model that a run is set against


class Scoring(Settings):
    metrics: list[str] = ["bleu", "chrf", "comet"]
    comet: bool  # whether it is enabled
    seed: int
    statistics: StatisticsSettings
    test: Literal["paired", "tukey"]
    level: float  # of significance

    @classmethod
    def of(cls, study: Study, test: Literal["paired", "tukey"] = "paired", level: float = 0.05) -> Self:
        metrics, comet = study.translation.metrics, study.comet.enabled
        return cls(metrics=metrics, comet=comet, seed=study.seed, statistics=study.statistics, test=test, level=level)

    @property
    def computed(self) -> list[Metric]:
        return [METRICS[name] for name in dict.fromkeys(self.metrics) if self.comet or not METRICS[name].learned]


class Plan(Settings):
    kind: Literal[
        "sizes",
        "richness",
        "comparison",
        "subsets",
        "contrastive",
        "ablation",
        "ranking",
        "hyperparameters",
        "runtimes",
        "simultaneous",
    ]
    title: str
    headings: list[str]
    groups: list[list[Entry]]  # a group's rows are compared, each with the first
    source: str | None = None  # of the paper's figures, such as "Table 3"
    notes: list[str] = []
    repeats: int = 1  # of each run, with successive seeds
    scoring: Scoring | None = None
    rivals: list[Rival] = []  # in the order of their columns
    sheets: list[str] = []  # the rating sheets that came back
    simultaneous: SimultaneousSettings | None = None

    @property
    def entries(self) -> list[Entry]:
        return [entry for group in self.groups for entry in group]

    def repeats_of(self, entry: Entry) -> list[Run]:
        return [replace(entry.run, repeat=number + 1) for number in range(1 if entry.given else self.repeats)]

    def scores_of(self, run: Run, condition: str) -> str:
        """The file with the statistics of a row's segments."""
        return scores_path(run, condition, CONTRASTIVE if self.kind == "contrastive" else "")

    @property
    def runs(self) -> list[Run]:
        """The runs that the rows name."""
        entries = [] if self.kind in ("sizes", "richness") else self.entries
        return list(dict.fromkeys(run for entry in entries for run in self.repeats_of(entry)))

    @property
    def trainings(self) -> list[Run]:
        """The runs with their ancestors."""
        return list(dict.fromkeys(stage for run in self.runs if not run.given for stage in run.lineage))

    def decodings(self) -> list[str]:
        """The files of translations that the rows score."""
        scored = [(run, entry.condition) for entry in self.entries for run in self.repeats_of(entry)]
        if self.simultaneous:
            return [log_path(*pair, timing) for pair in scored for timing in self.simultaneous.timings]
        return [predictions_path(*pair) for pair in scored]

    def inputs(self) -> list[str]:
        """All that the table is made from, by its path in the study's folder."""
        paths = [model_path(run) for run in self.trainings]
        match self.kind:
            case "sizes":
                paths += [path for entry in self.entries for path in corpus_paths(entry.name)]
            case "richness":
                paths += [richness_path(entry.name) for entry in self.entries]
            case "comparison" | "subsets" | "contrastive" | "ablation":
                scored = [(run, entry.condition) for entry in self.entries for run in self.repeats_of(entry)]
                paths += [self.scores_of(*pair) for pair in scored]
                learned = [metric.name for metric in self.scoring.computed if metric.learned] if self.scoring else []
                paths += [scores_path(*pair, metric) for metric in learned for pair in scored]
            case "runtimes":
                paths += [predictions_path(run) for run in self.runs]
            case "simultaneous":
                paths += [*self.decodings(), *(f"corpora/{run.corpus}" for run in self.runs)]
            case "ranking":
                paths.append(RANKING_KEY)
        return list(dict.fromkeys(paths))


def corpus_paths(corpus: str) -> tuple[str, str]:
    """A corpus as published, and as used. Nothing is dropped from OpenSubtitles after it is split."""
    return f"corpora/{corpus}" if corpus == "opensubtitles" else f"corpora/nominal/{corpus}", f"corpora/{corpus}"


def ratings_folder(study: str) -> Path:
    return Path("resources/ratings", study)


def returned_sheets(study: str) -> list[str]:
    """Every file in the study's ratings folder but a README, hidden files and a spreadsheet's lock files."""
    folder = ratings_folder(study)
    return [
        str(path)
        for path in sorted(folder.rglob("*"))
        if path.is_file() and path.stem.lower() not in ("readme", "instructions", "thumbs", "desktop")
        if not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    ]


def richness_path(corpus: str) -> str:
    return f"richness/{corpus}.json"


def model_path(run: Run) -> str:
    return f"translation/{run}/model"


def predictions_path(run: Run, condition: str = "test") -> str:
    return f"translation/{run}/predictions/{condition}.jsonl"


def log_path(run: Run, condition: str, timing: Timing) -> str:
    return f"translation/{run}/simultaneous/{condition}/{timing.name}.jsonl"


def scores_path(run: Run, condition: str, metric: str = "") -> str:
    """`metric` is one that has a job, and so a file, of its own."""
    return f"translation/{run}/scores/{condition}{metric and '.'}{metric}.json"


def labels_of(run: Run, headings: Iterable[str], condition: str = "test") -> list[str]:
    """What a reader calls a run, under each of these headings."""
    mask = Mask.parse(run.mask)
    stages = {**CORPORA, "mad": "MAD text" if run.is_text_model else "MAD with video"}
    for stage in run.stages:
        if (corpus := stage.removesuffix(TEXT_ONLY)) != stage:
            stages[stage] = f"{CORPORA.get(corpus, corpus)} text"
    labels = {
        "Model": label_of(run.model),
        "Mask": f"{mask.place.title()} {mask.percent}%" if mask.percent else "No mask",
        "Pretraining": " + ".join(stages.get(stage, stage) for stage in run.stages[:-1])
        or ("Unknown" if run.given else "No pretraining"),
        "Clip": CLIPS[condition],
    }
    return [labels[heading] for heading in headings]
