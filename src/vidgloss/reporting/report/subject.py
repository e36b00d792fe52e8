"""What a study asked, and of what data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from vidgloss.artifacts.corpus import Corpus
from vidgloss.experiments.plans import CORPORA
from vidgloss.runs import TEXT_ONLY, Run, languages_of

NAMES = {**CORPORA, "activitynet": "ActivityNet Captions"}


@dataclass(frozen=True)
class Subject:
    task: str
    description: str


def subjects(runs: Sequence[Run], corpora: Mapping[str, Corpus], events: Corpus | None) -> Iterator[Subject]:
    """`runs` are the translation runs that the tables name, and `events` is the corpus that was captioned."""
    if runs:
        ways = sorted({"with" if run.sees_video else "without" for run in runs if not run.given})
        pairs = _listed([" to ".join(languages_of(run.pair)) for run in runs])
        names = dict.fromkeys(run.corpus for run in runs)
        data = _listed([_sized(corpora[name], "sentences") if name in corpora else name for name in names])
        stages = [stage.removesuffix(TEXT_ONLY) for run in runs for stage in run.stages[:-1]]
        pretraining = f" Pretraining is on {_listed([NAMES.get(name, name) for name in stages])}." if stages else ""
        task = "Video-guided translation" if "with" in ways else "Translation"
        how = f" {_listed(ways)} video," if ways else ""
        yield Subject(task, f"Sentences are translated from {pairs},{how} on {data}.{pretraining}")
    if events:
        description = f"Events in videos are captioned before they end, on {_sized(events, 'events')}."
        yield Subject("Low-latency captioning", description)


def _sized(corpus: Corpus, unit: str) -> str:
    train, test = (corpus.splits.get(split, {}).get("texts", 0) for split in ("train", "test"))
    return f"{NAMES.get(corpus.name, corpus.name)} ({train:,} {unit} to train on, and {test:,} to test)"


def _listed(names: Sequence[str]) -> str:
    *others, last = dict.fromkeys(names)
    return f"{', '.join(others)} and {last}" if others else last
