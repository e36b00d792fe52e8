"""Damage is found before use, and a full disk leaves nothing that looks whole."""

import json
import logging
import random
import resource
from contextlib import contextmanager

import numpy as np
import pytest
import torch
from sample_videos import FrameNumbers, numbered_video
from stored_captioners import save_captioner
from toys import save_translator

import vidgloss
from vidgloss.artifacts.checksums import verify_checksums, write_checksums
from vidgloss.artifacts.corpus import write_corpus
from vidgloss.artifacts.features import FeatureSpec, write_features
from vidgloss.artifacts.files import atomic_folder, content_digest, remembered_digest, write_text
from vidgloss.artifacts.journal import Journal
from vidgloss.artifacts.model import ModelCard, write_model
from vidgloss.artifacts.tokens import Sentences, write_split
from vidgloss.catalog.encoders import Checkpoint
from vidgloss.cli.failures import reporting_failures
from vidgloss.errors import UserError
from vidgloss.inspection.kinds import describe
from vidgloss.media import feature_cache
from vidgloss.media.decoding import Source
from vidgloss.media.encoders import encoder_spec
from vidgloss.training.resume import ResumeFile

LIMIT = 1 << 20


def corpus(path, size):
    rows = [{"id": str(n), "en": random.Random(n).randbytes(500).hex()} for n in range(size // 500 + 1)]
    with write_corpus(path, "toy", ["en"], ["train"]) as writer:
        writer.add("train", rows)


def features(path, size):
    with write_features(path, FeatureSpec("toy", "none", 2, 1)) as writer:
        writer.add("a", np.ones((size, 2)))


def tokens(path, size):
    with atomic_folder(path) as folder:
        write_split(folder, "train", [Sentences.of([range(size)])])


def model(path, size, value=1.0):
    training = {"seconds": 1, "epochs": 1, "best_epoch": 1, "steps": 1, "device": "CPU", "history": []}
    card = ModelCard(task="a", name="b", recipe={}, features={}, parent=None, seed=1, parameters=1, training=training)
    with atomic_folder(path) as folder:
        write_model(folder, card, {"weight": torch.full([size], value)})


def state(path, size):
    ResumeFile(path).save({"weights": torch.ones(size)})


def cached_rows(path, size):
    feature_cache._store(path, np.ones((size, 2), np.float32))


def text(path, size):
    write_text(path, "a" * size)


def flip(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


DAMAGE = [flip, lambda content: content[: len(content) // 2], lambda content: b"", lambda content: bytes(len(content))]


@contextmanager
def little_room():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (LIMIT, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("write", [corpus, features, tokens, model, state, cached_rows, text])
def test_a_full_disk_is_named_and_the_last_whole_output_stays(write, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("vidgloss.cli.failures.logger", logging.Logger("test"))
    write(tmp_path / "out", 10)
    before = content_digest(tmp_path)
    with pytest.raises(SystemExit), reporting_failures(), little_room():
        write(tmp_path / "out", 2 * LIMIT)
    assert capsys.readouterr().err.startswith("Error: There is no room to write (File too large).")
    assert content_digest(tmp_path) == before and len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("write", [corpus, features, tokens, model])
def test_damage_to_any_file_of_a_folder_is_found(write, tmp_path):
    write(folder := tmp_path / "out", 100)
    for path in folder.glob("[!.]*"):
        content = path.read_bytes()
        for damage in DAMAGE:
            path.write_bytes(damage(content))
            with pytest.raises(UserError, match=f"{path.name} is damaged.*Delete {folder}"):
                verify_checksums(folder)
        path.write_bytes(content)
    verify_checksums(folder)


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_states_and_rows_are_never_used(damage, tmp_path):
    state(saved := tmp_path / "state.pt", 10_000)
    cached_rows(rows := tmp_path / "rows.npy", 1000)
    assert ResumeFile(saved).load()["weights"].sum() == 10_000 and feature_cache.read_cached_rows(rows).sum() == 2000
    for path in (saved, rows):
        path.write_bytes(damage(path.read_bytes()))
    assert feature_cache.read_cached_rows(rows) is None
    with pytest.raises(UserError, match="state.pt is damaged"):
        ResumeFile(saved).load()


def test_an_emptied_note_of_a_hash_is_written_again(tmp_path):
    text(path := tmp_path / "video", 9)
    remembered_digest(path, tmp_path / "memory")
    next(tmp_path.glob("memory/*/*")).write_text("")
    assert remembered_digest(path, tmp_path / "memory") == content_digest(path)


def test_an_altered_answer_is_left_out_of_a_journal(tmp_path):
    (journal := Journal(tmp_path)).record({"a": 0.25})
    journal.record({"b": 0.5})
    (path,) = tmp_path.iterdir()
    path.write_text(path.read_text().replace("0.25", "0.35") + "7\n")
    assert Journal(tmp_path).entries == {"b": 0.5}


def test_what_was_stored_without_checksums_still_opens(tmp_path):
    np.save(tmp_path / "rows.npy", np.ones((3, 2), np.float16))
    (tmp_path / "1-a.v1.jsonl").write_text(json.dumps({"a": 1}))
    verify_checksums(tmp_path)
    assert feature_cache.read_cached_rows(tmp_path / "rows.npy").shape == (3, 2)
    assert Journal(tmp_path).entries == {"a": 1}


def test_weights_that_are_not_finite_make_no_model(tmp_path):
    with pytest.raises(UserError, match="diverged"):
        model(tmp_path / "out", 3, value=float("nan"))
    assert not any(tmp_path.iterdir())


def test_whatever_loads_a_folder_refuses_a_damaged_one(tmp_path):
    def captioner(path, _):
        save_captioner(path, {"video": encoder_spec("clip-b32")})

    def translator(path, _):
        save_translator(path, "text")

    loaders = {
        translator: ("model.safetensors", vidgloss.load_model),
        captioner: ("model.safetensors", vidgloss.load_model),
        corpus: ("train.parquet", vidgloss.read_corpus),
        features: ("rows.f16", lambda folder: vidgloss.read_features(folder, "a")),
    }
    for write, (name, load) in loaders.items():
        write(folder := tmp_path / write.__name__, 400_000)
        write_checksums(folder)
        load(folder)
        with (folder / name).open("r+b") as file:  # in place, with the same size
            file.write(flip((folder / name).read_bytes()))
        for reader in (load, describe):
            with pytest.raises(UserError, match=f"{name} is damaged"):
                reader(folder)


def test_a_row_does_not_depend_on_the_size_of_its_batch(tmp_path):
    encoder, video = FrameNumbers(), Source("a", numbered_video(tmp_path / "a.mp4", 2))
    place = feature_cache.extract_to_cache([video], encoder, tmp_path / "cache", 30)["a"].path
    assert encoder.batches == [8, 8]
    assert np.array_equal(feature_cache.read_cached_rows(place), next(feature_cache.extract([video], encoder))[1])


def test_other_weights_under_the_same_name_get_other_rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    video, checkpoint = Source("a", numbered_video(tmp_path / "a.mp4", 0.4)), Checkpoint("weights.pth")
    (weights := checkpoint.users_copy).parent.mkdir(parents=True)
    encoder = FrameNumbers(checkpoints=(checkpoint,))
    places = []
    for content in ("first", "the second", "first"):
        weights.write_text(content)
        places.append(feature_cache.extract_to_cache([video], encoder, tmp_path / "cache", 30)["a"].path)
    assert places[0] == places[2] != places[1]
    assert feature_cache.extract_to_cache([video], FrameNumbers(), tmp_path / "cache", 30)["a"].path == places[0]
