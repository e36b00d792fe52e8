"""What version 0.2.0 stored opens, and says the same. tests/integration/test_trained_once.py runs its study again."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import vidgloss
from vidgloss.artifacts.corpus import Corpus, write_corpus
from vidgloss.artifacts.features import FeatureStore, write_features
from vidgloss.artifacts.model import read_model_card
from vidgloss.artifacts.tables import load_table
from vidgloss.engine import kept
from vidgloss.engine.origins import Origins
from vidgloss.inference.captioning import CaptionModel
from vidgloss.inference.events import Events, read_events
from vidgloss.inspection.kinds import describe
from vidgloss.reporting.formats import as_latex, as_markdown, as_tsv
from vidgloss.settings.base import merged
from vidgloss.training import adoption

STUDY = Path("results/own")
VIDEO_RUN = STUDY / "translation/en-de/conformer/none/books-text+talks"
STUDENT = STUDY / "captioning/visual/student-s0.6"


@pytest.fixture(autouse=True)
def within(released_study, monkeypatch):
    monkeypatch.chdir(released_study)


def trainings():
    return {Path(job.outputs[0]).parent: job for job in Origins(STUDY).intact("train_translator", "train_captioner")}


@pytest.mark.parametrize("run", [VIDEO_RUN, STUDY / "translation/en-de/lstm/none/talks"])
def test_a_translator_gives_its_stored_predictions(run):
    model, stored = vidgloss.load_model(run / "model"), vidgloss.read_predictions(run / "predictions/test.jsonl")
    rows = vidgloss.read_corpus(STUDY / "corpora/talks", "test")
    videos = (vidgloss.read_features(STUDY / "features/talks", name) for name in rows.media_id)
    assert [model.translate([text], video)[0] for text, video in zip(rows.en, videos, strict=True)] == [*stored.text]


def test_a_captioner_gives_its_stored_captions():
    run = STUDY / "captioning/visual/teacher"
    model = CaptionModel.load(run / "model")
    stores = model.open_stores(video=STUDY / "features/events-video")
    events = Events(read_events(Corpus(STUDY / "corpora/events"), "test"), stores)
    stored = vidgloss.read_predictions(run / "predictions/whole.jsonl")
    assert model.caption(events, events.polls.bounds[1:] - 1) == [*stored.text]


def test_corpora_and_features_hold_what_they_were_made_from():
    rows = vidgloss.read_corpus(STUDY / "corpora/given/talks")
    assert [*map("\t".join, rows[["media_id", "en", "de"]].values)] == Path("talks.tsv").read_text().splitlines()[1:]
    for file in Path("features").iterdir():
        assert (vidgloss.read_features(STUDY / "features/talks", file.stem) == np.load(file)).all()


@pytest.mark.parametrize("name", ["comparison", "dataset-sizes", "caption-latency"])
def test_a_table_is_printed_as_it_was(name):
    table, provenance = load_table(path := STUDY / f"tables/{name}.json")
    for suffix, form in {".md": as_markdown, ".tsv": as_tsv, ".tex": as_latex}.items():
        assert form(table) == path.with_suffix(suffix).read_text()
    assert provenance["packages"]["vidgloss"] == "0.2.0"


def test_every_result_can_be_inspected():
    shown = ("corpora", "features", "tokenizer", "tokens", "translation", "captioning")
    outputs = [path for path in map(Path, Origins(STUDY).outputs) if path.parts[2] in shown]
    assert len(outputs) > 30 and all(map(describe, outputs))
    assert "jobs" in describe(STUDY)


def test_each_model_gets_a_key_of_its_own():
    adoption.adopt_models((jobs := trainings()).values())
    assert len({kept.key_of(run / "model") for run in jobs} - {None}) == len(jobs) == 5
    # Were these to change, every model that users have stored would be trained again.
    assert [kept.key_of(run / "model") for run in (VIDEO_RUN, STUDENT)] == [
        "ada863b69e1a0129d8e96680",
        "3209ef067fe7887747874d54",
    ]


def test_a_model_whose_input_was_made_anew_gets_no_key():
    origins = Origins(STUDY)
    job = origins.behind(str(STUDY / "features/talks"))[0]
    origins.begin([replace(job, signature="of other settings")], job.outputs)
    (STUDY / "features/talks/.snakemake_timestamp").touch()
    assert {run.name for run in trainings()} == {"books", "teacher", "student-s0.6"}


def key(run, **changes):
    job = trainings()[run]
    return adoption._keys(job, merged(json.loads(job.settings["recipe"]), changes), job.settings["seed"])[0]


@pytest.mark.parametrize("run", [VIDEO_RUN, STUDENT])
def test_a_key_follows_training_and_not_decoding(run):
    assert key(run) == key(run, search={"beam": 2})
    assert len({key(run), key(run, training={"validation_beam": 2}), key(run, architecture={"dropout": 0.3})}) == 3
    parent = next(other for other in trainings() if str(other).endswith(read_model_card(run / "model").parent))
    before = key(run)
    (parent / "model/model.safetensors").write_bytes(b"other weights")
    assert key(run) != before


def test_a_translators_key_follows_the_content_that_it_trains_on():
    before, corpus = key(VIDEO_RUN), Corpus(STUDY / "corpora/talks")
    splits = {split: corpus.read(split) for split in corpus.splits}

    def store_anew(altered):
        spec = FeatureStore(STUDY / "features/talks").spec
        with write_features(STUDY / "features/talks", spec) as store:
            for file in sorted(Path("features").iterdir(), reverse=True):
                store.add(file.stem, np.load(file) + (file.stem == splits[altered]["media_id"][0].as_py()))
        (STUDY / "features/talks/.snakemake_timestamp").touch()

    with write_corpus(corpus.folder, "renamed", corpus.languages, list(splits)) as writer:
        for split, rows in splits.items():
            for piece in rows.to_batches(7)[: 1 if split == "test" else None]:
                writer.add(split, piece)
    store_anew("test")
    assert key(VIDEO_RUN) == before
    store_anew("train")
    assert key(VIDEO_RUN) != before
