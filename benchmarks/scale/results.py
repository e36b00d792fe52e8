"""Made-up results of all the paper's translation runs, from which its tables and its report can be built."""

from collections.abc import Sequence
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.scale.text import Language
from vidgloss.artifacts.corpus import write_corpus
from vidgloss.artifacts.files import write_metadata
from vidgloss.artifacts.model import ModelCard, TrainingRecord
from vidgloss.artifacts.predictions import write_predictions
from vidgloss.artifacts.scores import write_translation_scores
from vidgloss.artifacts.segment_scores import SegmentScores
from vidgloss.evaluation.scoring import score_split
from vidgloss.experiments.plans import Plan, model_path, richness_path, scores_path
from vidgloss.experiments.recipes import translation_recipe
from vidgloss.experiments.tables import plan_tables
from vidgloss.runs import Run
from vidgloss.settings.study import Study

TEST_SENTENCES = 7_500
EPOCHS = 50
PHRASES = 30  # for each sentence, by which systems differ


def make_up_results(folder: Path, study: Study, share: float) -> None:
    """Everything that the tables read, in the order of the workflow, but for one run's scores."""
    random, count = np.random.default_rng(0), max(10, round(share * TEST_SENTENCES))
    english, chinese = (Language(code).sentences(random, count, 14, 0.25).to_pylist() for code in ("en", "zh"))
    rows = [
        {"id": str(number), "media_id": str(number // 5), "start": 0.0, "end": 10.0, "en": en, "zh": zh}
        for number, (en, zh) in enumerate(zip(english, chinese, strict=True))
    ]
    _write_corpora(folder, rows)
    plans = [plan for plan in plan_tables(study)[0].values() if isinstance(plan, Plan)]
    plans = [plan for plan in plans if plan.runs and plan.kind != "ranking"]
    for run in sorted({run for plan in plans for run in plan.trainings}, key=lambda run: len(run.stages)):
        write_metadata(folder / model_path(run) / "model.json", "model", 1, _card(study, run).model_dump(mode="json"))

    # Each system takes one of two translations of a sentence, so that only those two need scoring.
    texts = [[text[:kept] + chinese[number - 1][kept:] for number, text in enumerate(chinese)] for kept in (8, 16)]
    scored = [score_split(side, rows, "zh", 0) for side in texts]
    phrases = list(
        batched(Language("zh").sentences(random, PHRASES * count, 2, 0.25).to_pylist(), PHRASES, strict=True)
    )
    systems = {(Run.parse(entry.name), entry.condition): None for plan in plans for entry in plan.entries}
    for place, (run, condition) in enumerate(systems):
        choices = list(enumerate((random.random(count) < random.random()).tolist()))
        varied = [_varied(texts[side][row], phrases[row], random) for row, side in choices]
        said = [{"id": str(row), "source": english[row], "text": text} for row, text in enumerate(varied)]
        details = {"seconds": 60, "tokens": 20 * count, "device": "none", "mask_rate": 0}
        write_predictions(folder / f"translation/{run}/predictions/{condition}.jsonl", said, details)
        comet = [0.5 + 0.2 * side + random.normal(0, 0.1) for _, side in choices]
        SegmentScores("made up", scored[0].ids, comet).write(folder / scores_path(run, condition, "comet"))
        if place:
            counts = {name: [scored[side].counts[name][row] for row, side in choices] for name in ("bleu", "chrf")}
            write_translation_scores(
                folder / scores_path(run, condition), scored[0].model_copy(update={"counts": counts})
            )


def _varied(text: str, phrases: Sequence[str], random: np.random.Generator) -> str:
    """Two phrases put in at random, so that no two systems agree and the report cannot save space on repeats."""
    for share, which in random.random((2, 2)).tolist():
        place = int(share * len(text))
        text = text[:place] + phrases[int(which * len(phrases))][:-1] + text[place + 3 :]
    return text


def _write_corpora(folder: Path, rows: list[dict[str, Any]]) -> None:
    for path in ("nominal/vatex", "nominal/mad", "vatex", "mad", "opensubtitles"):
        with write_corpus(folder / "corpora" / path, Path(path).name, ["en", "zh"], ["train", "test"]) as corpus:
            corpus.add("train", rows)
            corpus.add("test", rows)
    measures = {"mtld": 50, "msttr": 0.5}
    for name in ("vatex", "mad", "opensubtitles", "msrvtt"):
        fields = {"words": 1000, "file_order": measures, "shuffled": measures}
        write_metadata(folder / richness_path(name), "lexical richness", 1, fields)


def _card(study: Study, run: Run) -> ModelCard:
    history = [{"epoch": epoch, "loss": 1 / epoch, "chrf": 30 - 10 / epoch} for epoch in range(1, EPOCHS + 1)]
    return ModelCard(
        task="translation",
        name=str(run),
        recipe=translation_recipe(study, run.model, run.corpus).model_dump(),
        features={},
        parent=str(run.parent) if run.parent else None,
        seed=study.seed,
        parameters=10**8,
        training=TrainingRecord(
            seconds=3600, epochs=EPOCHS, best_epoch=EPOCHS, steps=1, device="none", history=history
        ),
    )
