import copy
import csv
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
import toys
from toys import MODELS, VIDEO_WIDTH, random_sources, tiny_recipe

from vidgloss.artifacts.tokens import Sentences
from vidgloss.errors import UserError
from vidgloss.inference.sources import Clips, Sources
from vidgloss.nn.batching import cut, shuffled_batches, similar_length_batches
from vidgloss.nn.network import build_network
from vidgloss.settings.recipes import TranslationRecipe
from vidgloss.text.tokenizers import WordTokenizer
from vidgloss.training import resume
from vidgloss.training.optimizers import Muon
from vidgloss.training.trainer import Trainer
from vidgloss.training.translation import Pairs, translation_task

WORDS = WordTokenizer.train(["a b c d e f g h i"])


def make_trainer(folder, recipe, sources=None, targets=None, curves=None, **task_changes):
    sources = sources or random_sources(recipe, 40)
    targets = targets or sources.text
    torch.manual_seed(0)
    network = build_network(recipe.architecture, len(WORDS), VIDEO_WIDTH)
    pairs = Pairs(sources, targets, sources.clips.of_sentence if sources.clips else None)
    references = [WORDS.decode(targets[number]) for number in range(len(targets))]
    task = translation_task("toy", network, recipe, WORDS, pairs, pairs, references)
    task = replace(task, **task_changes)
    return Trainer(network, task, recipe.training, seed=1, resume=folder / "state.pt", curves=curves)


@pytest.mark.parametrize("model", MODELS)
def test_a_model_learns_what_only_the_clip_shows(model, tmp_path):
    """The target is the source's word and then a word that names the clip."""
    words, clip_of = np.divmod(np.arange(16), 4)
    rows = np.random.default_rng(0).normal(size=(12, VIDEO_WIDTH)).astype(np.float16)
    training = {"optimizer": "muon", "max_epochs": 120, "validate_every": 120, "batch_size": 16, "decay": True}
    recipe = tiny_recipe(model, training={**training, "learning_rate": 0.05 if model == "lstm" else 0.02}, dropout=0)
    clips = Clips(rows, np.arange(4) * 3, np.full(4, 3), clip_of, True) if recipe.uses_video else None
    sources = Sources(Sentences.of((words[:, None] + 4).tolist()), clips)
    targets = Sentences.of(np.stack([words + 4, clip_of + 8], axis=1).tolist())
    last = make_trainer(tmp_path, recipe, sources, targets).train().history[-1]
    if model == "text":
        assert last["loss"] == pytest.approx(np.log(4) / 3, abs=0.02)  # one token in three is a guess among four
    else:
        assert last["chrf"] == 100


def train_until_signal(folder, recipe, step, number):
    resume.MIN_SECONDS_BETWEEN_SAVES, resume.SHARE_OF_TIME_SAVING = (0, 1e9) if number == signal.SIGKILL else (1e9, 1)
    trainer = make_trainer(folder, recipe)
    objective = trainer.task.objective

    def fatal(batch):
        if trainer.progress.steps == step:
            os.kill(os.getpid(), number)
        return objective(batch)

    trainer.task = replace(trainer.task, objective=fatal)
    trainer.train()


@pytest.mark.parametrize(
    ("training", "number", "status"),
    [
        ({}, signal.SIGKILL, -9),
        (
            {
                "optimizer": "muon",
                "warmup_steps": 4,
                "averaging": 0.3,
                "decay": True,
                "group_by_clip": True,
            },
            signal.SIGTERM,
            143,
        ),
    ],
)
def test_a_killed_and_resumed_training_ends_with_the_same_weights(training, number, status, tmp_path):
    recipe = tiny_recipe("conformer", training=training)
    undisturbed = make_trainer(tmp_path / "undisturbed", recipe)
    expected = undisturbed.train()
    command = [sys.executable, __file__, tmp_path, recipe.model_dump_json(), str(int(number))]
    assert subprocess.run(command, env={**os.environ, "PYTHONPATH": Path(toys.__file__).parent}).returncode == status

    resumed, steps = make_trainer(tmp_path, recipe), []
    resumed.model.register_forward_hook(lambda *_: steps.append(1))
    record = resumed.train()
    assert len(steps) == expected.steps - (7 if number == signal.SIGKILL else 8)
    assert [row["loss"] for row in record.history] == [row["loss"] for row in expected.history]
    torch.testing.assert_close(resumed.model.state_dict(), undisturbed.model.state_dict(), atol=0, rtol=0)


def test_training_stops_after_its_patience_and_keeps_the_best(tmp_path):
    scores, seen = iter([1, 3, 2, 4, 4, 0, 9]), []

    def validate():
        seen.append(trainer.model.embedding.weight.clone())
        return {"chrf": next(scores)}

    trainer = make_trainer(tmp_path, tiny_recipe("text", training={"max_epochs": 50, "patience": 2}), validate=validate)
    record = trainer.train()
    assert (record.epochs, record.best_epoch, record.steps) == (6, 4, 30)
    assert torch.equal(trainer.model.embedding.weight, seen[3]) and not torch.equal(seen[3], seen[5])
    with (tmp_path / "history.tsv").open() as file:
        assert [float(row["chrf"]) for row in csv.DictReader(file, delimiter="\t")] == [1, 3, 2, 4, 4, 0]


def test_averaged_weights_are_validated_and_kept_and_do_not_change_the_training(tmp_path):
    plain, steps = make_trainer(tmp_path / "plain", tiny_recipe("conformer"), validate=lambda: {"chrf": 0}), []
    plain.optimizers[0].register_step_post_hook(lambda *_: steps.append(copy.deepcopy(plain.model.state_dict())))
    losses = [row["loss"] for row in plain.train().history]
    scores, recipe = iter([1, 3, 2]), tiny_recipe("conformer", training={"averaging": 0.5})
    averaged = make_trainer(tmp_path, recipe, validate=lambda: {"chrf": next(scores)})
    assert [row["loss"] for row in averaged.train().history] == losses
    # With a share of a half, step t counts t times. The second epoch ends with step 10.
    expected = {name: sum(t * steps[t - 1][name] for t in range(1, 11)) / 55 for name in steps[0]}
    torch.testing.assert_close(averaged.model.state_dict(), expected, check_dtype=False)


def test_validation_has_a_beam_of_its_own(tmp_path):
    def score(beam, **training):
        recipe = tiny_recipe("text", beam=beam, training=training)
        trainer = make_trainer(tmp_path, recipe)
        trainer.model.eval().load_state_dict(toys.lively_network(recipe).state_dict())
        return trainer.task.validate()

    assert score(3, validation_beam=1) != score(1) == score(3) == score(3, validation_beam=5)


def test_an_epoch_can_be_a_sample(tmp_path):
    assert make_trainer(tmp_path, tiny_recipe("text", training={"epoch_size": 10})).train().steps == 3 * 2


@pytest.mark.parametrize("rate", [1e30, 1e3])
def test_a_diverging_loss_is_reported(rate, tmp_path):
    trainer = make_trainer(tmp_path, tiny_recipe("text", training={"learning_rate": rate}))
    with pytest.raises(UserError, match="diverged.*learning rate"):
        trainer.train()
    assert not (tmp_path / "state.pt").exists()


def test_a_damaged_state_is_reported(tmp_path):
    (tmp_path / "state.pt").write_bytes(b"PK\x03\x04 cut short")
    with pytest.raises(UserError, match="state.pt is damaged"):
        make_trainer(tmp_path, tiny_recipe("text")).train()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_breaks_off_a_validation_and_loses_nothing(number, tmp_path):
    def endless():
        os.kill(os.getpid(), number)
        raise AssertionError("the validation went on")

    recipe = tiny_recipe("conformer", training={"averaging": 0.3})
    (undisturbed := make_trainer(tmp_path / "undisturbed", recipe)).train()
    with pytest.raises(SystemExit, match=str(128 + number)):
        make_trainer(tmp_path, recipe, validate=endless).train()
    (resumed := make_trainer(tmp_path, recipe)).train()
    torch.testing.assert_close(resumed.model.state_dict(), undisturbed.model.state_dict(), atol=0, rtol=0)


def test_tensorboard_shows_each_epoch_once(tmp_path):
    reading = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    for _ in range(2):
        trainer = make_trainer(tmp_path, tiny_recipe("text"), curves=tmp_path / "curves")
        history = trainer.train().history
    events = reading.EventAccumulator(str(tmp_path / "curves")).Reload()
    for name in ("loss", "chrf"):
        expected = [(row["steps"], pytest.approx(row[name])) for row in history]
        assert [(event.step, event.value) for event in events.Scalars(name)] == expected


def test_muon_agrees_with_pytorchs():
    torch.manual_seed(0)
    ours = [torch.nn.Parameter(torch.randn(shape)) for shape in [(8, 24), (8, 24), (24, 8)]]
    start = [matrix.detach().clone() for matrix in ours]
    theirs = [torch.nn.Parameter(matrix.clone()) for matrix in start]
    optimizers = [Muon(ours, 0.1), torch.optim.Muon(theirs, 0.1, weight_decay=0.1, adjust_lr_fn="match_rms_adamw")]
    optimizers[0].param_groups[0]["lr"] = 0.1
    for _ in range(3):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = other.grad = torch.randn_like(one)
        for optimizer in optimizers:
            optimizer.step()
    for one, other, before in zip(ours, theirs, start, strict=True):
        assert (one - other).norm() < 0.03 * (other - before).norm()  # theirs rounds to bfloat16


@pytest.mark.parametrize("seed", range(10))
def test_batches_hold_every_example_once(seed):
    random = np.random.default_rng(seed)
    count, size = random.integers(1, 300), int(random.integers(1, 20))
    groups, examples = random.integers(0, count // 4 + 1, count), np.arange(count)
    grouped = shuffled_batches(examples, size, random, groups)
    for batches in (grouped, shuffled_batches(examples, size, random), similar_length_batches(groups, size, random)):
        assert sorted(np.concatenate(batches)) == list(examples)
        assert all(0 < len(batch) < 2 * size for batch in batches)
    for group in np.flatnonzero(np.bincount(groups) <= min(size, 5)):
        assert sum(group in groups[batch] for batch in grouped) <= 1
    assert cut(examples[:0], size, groups) == []


def test_a_clip_of_many_sentences_is_spread_over_batches_in_fives():
    groups = np.repeat(np.arange(200), 20)
    batches = shuffled_batches(np.arange(len(groups)), 100, np.random.default_rng(0), groups)
    counts = np.concatenate([np.unique(groups[batch], return_counts=True)[1] for batch in batches])
    assert not (counts % 5).any() and counts.mean() < 5.5


if __name__ == "__main__":
    train_until_signal(Path(sys.argv[1]), TranslationRecipe.model_validate_json(sys.argv[2]), 7, int(sys.argv[3]))
