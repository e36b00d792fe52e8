"""A study's results, made up so that tables can be tested without training anything."""

import random
from pathlib import Path

import yaml

from vidgloss.artifacts.corpus import write_corpus
from vidgloss.artifacts.files import write_metadata
from vidgloss.artifacts.model import ModelCard
from vidgloss.artifacts.predictions import write_predictions
from vidgloss.artifacts.scores import write_translation_scores
from vidgloss.artifacts.segment_scores import SegmentScores
from vidgloss.artifacts.tables import load_table
from vidgloss.catalog.metrics import METRICS, STANDARD
from vidgloss.evaluation.scoring import score_split
from vidgloss.experiments.plans import model_path, scores_path
from vidgloss.experiments.recipes import translation_recipe
from vidgloss.experiments.tables import TABLES
from vidgloss.reporting.publish import publish_plan
from vidgloss.runs import Mask, languages_of
from vidgloss.settings.base import merged
from vidgloss.settings.study import Study

ROOT = Path(__file__).resolve().parents[1]
DEFAULTS = yaml.safe_load((ROOT / "workflow/config/paper.yaml").read_text())
PAPERS_TABLES = {name for name, definition in TABLES.items() if definition.paper} - {"simultaneous"}
SEGMENTS = [
    {
        "id": f"clip{clip}/{sentence}",
        "media_id": f"clip{clip}",
        "start": 0.0,
        "end": 10.0,
        "en": " ".join(
            random.Random(3 * clip + sentence).sample(
                ["a", "man", "dog", "sings", "runs", "on", "the", "big", "red", "car"], 8
            )
        ),
        "zh": "".join(random.Random(3 * clip + sentence).sample("一个男人在唱歌跳舞红色汽车", 8)),
    }
    for clip in range(12)
    for sentence in range(3)
]


def study_with(**settings):
    return Study.parse(merged(DEFAULTS, settings), "the test's settings")


def plan_in(study, name):
    planner, _ = TABLES[name].paper if study.follows_the_paper else TABLES[name].own
    return planner(study)


def plan_of(name, **settings):
    return plan_in(study_with(**settings), name)


def error_rate(run, condition):
    """Pretraining on MAD helps, with video or without, and OpenSubtitles helps more. Masks and wrong clips hurt."""
    rate = {"vatex": 0.4, "mad": 0.25, "mad-text": 0.25, "opensubtitles": 0.02}[run.stages[0]]
    return rate + Mask.parse(run.mask).percent / 200 + {"test-other-clip": 0.3}.get(condition, 0)


def translations(run, condition="test"):
    """With no clip, a run translates just as with the right one."""
    generator, language = random.Random(f"{run} {error_rate(run, condition)}"), languages_of(run.pair)[1]
    join, split = ("".join, list) if language == "zh" else (" ".join, str.split)
    return [
        join("错" if generator.random() < error_rate(run, condition) else word for word in split(segment[language]))
        for segment in SEGMENTS
    ]


def comet_scores(run, condition="test"):
    return [1 - text.count("错") / 8 for text in translations(run, condition)]


def write_vatex(folder, dropped=0):
    with write_corpus(folder, "vatex", ["en", "zh"], ["train", "validation", "test"]) as corpus:
        corpus.add("train", SEGMENTS[dropped:])
        corpus.drop([row["id"] for row in SEGMENTS[:dropped]], "video is private")
        corpus.add("validation", SEGMENTS[:6])
        corpus.add("test", SEGMENTS)


def write_runs(folder, study, plan):
    """The cards, predictions and scores of a plan's runs. An hour trains from scratch, and half of one fine-tunes."""
    for run in plan.trainings:
        record = {"seconds": 1800 if run.parent else 3600, "epochs": 1, "best_epoch": 1, "steps": 1, "device": "abacus"}
        card = ModelCard(
            task="translation",
            name=str(run),
            recipe=translation_recipe(study, run.model, run.corpus).model_dump(),
            features={},
            parent=run.parent and str(run.parent),
            seed=study.seed + run.repeat - 1,
            parameters=12_345_678,
            training={**record, "history": []},
        )
        write_metadata(folder / model_path(run) / "model.json", "model", 1, card.model_dump(mode="json"))
    ids = [segment["id"] for segment in SEGMENTS]
    for run, condition in ((run, row.condition) for row in plan.entries if plan.runs for run in plan.repeats_of(row)):
        if (folder / scores_path(run, condition)).exists():
            continue
        texts, language = translations(run, condition), languages_of(run.pair)[1]
        rate = Mask.parse(run.mask).percent / 110
        details = {"seconds": 2, "tokens": 1000, "device": "abacus", "mask_rate": rate}
        rows = [{"id": row_id, "text": text} for row_id, text in zip(ids, texts, strict=True)]
        write_predictions(folder / f"translation/{run}/predictions/{condition}.jsonl", rows[::-1], details)
        metrics = [name for name in dict.fromkeys([*STANDARD, *study.translation.metrics]) if not METRICS[name].learned]
        scores = score_split(texts, SEGMENTS, language, rate, metrics=metrics)
        write_translation_scores(folder / scores_path(run, condition), scores)
        SegmentScores("made up", ids[::-1], comet_scores(run, condition)[::-1]).write(
            folder / scores_path(run, condition, "comet")
        )


def build_table(folder, name, **settings):
    """Make up what a table needs in `folder`, build it, and load it again."""
    study = study_with(**settings)
    plan = plan_in(study, name)
    write_runs(folder, study, plan)
    publish_plan(path := folder / "tables" / f"{name}.json", plan, study.generated)
    return load_table(path)[0]
