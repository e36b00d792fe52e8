"""Train a teacher on whole events, or a student and its detector on their beginnings. Repeat the call after a kill.

python pipeline/train_captioner.py --run av/student-s0.6 --recipe "$JSON" --seed 1 --revision 1 --from-teacher True \
    --corpus corpora/activitynet --vocabulary tokenizer/captions --video features/activitynet-video \
    --audio features/activitynet-audio --teacher captioning/av/teacher/model --model captioning/av/student-s0.6/model
"""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.features import FeatureStore
from vidgloss.artifacts.model import ModelCard, write_model
from vidgloss.cli.stage import run_stage
from vidgloss.evaluation.captions import CaptionScorer
from vidgloss.experiments.captioning import CaptionRun
from vidgloss.experiments.own_files import LABELLED_BY
from vidgloss.inference.captioning import CaptionModel
from vidgloss.inference.events import Events, read_events
from vidgloss.settings.captioning import CaptionRecipe
from vidgloss.text.glove import EMBEDDINGS_FILE
from vidgloss.text.tokenizers import load_tokenizer
from vidgloss.training.captioning import Validation, student_task, teacher_task
from vidgloss.training.curves import curves_folder
from vidgloss.training.finished import finished_model, resume_path, reuse_model
from vidgloss.training.identity import captioner_key
from vidgloss.training.trainer import Task, Trainer


def main(
    run: str,
    recipe: CaptionRecipe,
    seed: int,
    revision: int,
    from_teacher: bool,
    corpus: Path,
    vocabulary: Path,
    video: Path,
    model: Path,
    audio: Path | None = None,
    teacher: Path | None = None,
) -> None:
    inputs: dict[str, Any] = {"corpus": corpus, "vocabulary": vocabulary, "video": video, "audio": audio}
    key = captioner_key(run, recipe, seed, revision, from_teacher, teacher=teacher, **inputs)
    named, data = CaptionRun.parse(run), Corpus(corpus)
    labels: dict[str, Any] = {
        "name": run,
        "recipe": recipe.model_dump(),
        "parent": str(named.teacher) if from_teacher else None,
        "details": {"teacher": str(named.teacher), "similarity": named.similarity} if teacher else {},
    }
    if LABELLED_BY in data.details:
        labels["details"][LABELLED_BY] = data.details[LABELLED_BY]
    if reuse_model(model, key, labels):
        return

    resume, curves = resume_path(model, key), curves_folder(model)
    stores = {name: FeatureStore(folder) for name, folder in {"video": video, "audio": audio}.items() if folder}
    torch.manual_seed(seed)
    learner = CaptionModel.create(recipe, load_tokenizer(vocabulary), {name: stores[name].spec for name in stores})
    network, events = learner.network, Events(read_events(data, "train"), stores)
    if (vocabulary / EMBEDDINGS_FILE).exists():
        network.freeze_embeddings(torch.from_numpy(np.load(vocabulary / EMBEDDINGS_FILE)))

    with CaptionScorer() as scorer:
        held_out = {split: read_events(data, split) for split in ("validation", "test")}
        validate = Validation(learner, held_out, stores, scorer)
        if teacher and named.similarity:
            frozen = CaptionModel.load(teacher)
            if from_teacher:
                network.load_state_dict(network.state_dict() | frozen.network.state_dict())
            task: Task = student_task(run, learner, events, validate, frozen, named.similarity, named.imitates)
        else:
            task = teacher_task(run, learner, events, validate)
        trainer = Trainer(
            network, task, recipe.training, seed=seed, resume=resume, finetuning=from_teacher, curves=curves
        )
        record = trainer.train()
    record.examples = len(events)

    card = ModelCard(
        task="captioning",
        features=dict(learner.features),
        seed=seed,
        parameters=sum(parameter.numel() for parameter in network.parameters()),
        training=record,
        **labels,
    )
    with finished_model(model, key) as folder:
        write_model(folder, card, network.state_dict())
        learner.tokenizer.save(folder)


if __name__ == "__main__":
    run_stage(main)
