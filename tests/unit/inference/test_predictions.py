"""The stage that translates a test split."""

import math

import numpy as np
import pytest
from toys import VIDEO_WIDTH, save_translator

import vidgloss
from pipeline.predict_translations import main as predict
from vidgloss.artifacts.corpus import write_corpus
from vidgloss.artifacts.features import FeatureSpec, write_features
from vidgloss.artifacts.files import atomic_folder
from vidgloss.artifacts.predictions import prediction_details, read_predictions
from vidgloss.artifacts.tokens import Sentences, write_details, write_split
from vidgloss.text.tokenizers import load_tokenizer

SPEC = FeatureSpec("toy", "none", VIDEO_WIDTH, 0.2, unit_length=True)
PLACES = [("film", 0, 1), ("film", 2, 3.5), ("short", 0, math.inf), ("other", 0, math.inf)] * 3
SOURCES = [" ".join(np.random.default_rng(seed).choice(list("abcdefghi"), 4)) for seed in range(len(PLACES))]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    model = save_translator(folder / "model", "transformer")
    with write_corpus(folder / "corpus", "toy", ["en", "zh"], ["test"]) as corpus:
        corpus.add("test", [{"id": str(n), "media_id": m, "start": s, "end": e} for n, (m, s, e) in enumerate(PLACES)])
    with write_features(folder / "features", SPEC) as store:
        for seed, name in enumerate(("film", "short", "other")):
            store.add(name, np.random.default_rng(seed).normal(size=(20, VIDEO_WIDTH)))
    with atomic_folder(folder / "tokens") as tokens:
        write_split(tokens, "test", [Sentences.of(load_tokenizer(model).encode(SOURCES))])
        write_details(tokens, {"mask_rates": {"test": 0}})
    for name in ("test", "test-other-clip"):
        predict(model, folder / "corpus", folder / "tokens", name, 1, folder / f"{name}.jsonl", folder / "features")
    return folder


def test_cut_outputs_are_marked_and_counted(study):
    rows = read_predictions(study / "test.jsonl")
    marks = [row.get("cut", False) for row in rows]
    assert 0 < sum(marks) == prediction_details(study / "test.jsonl")["cut"] < len(rows)
    assert vidgloss.read_predictions(study / "test.jsonl")["cut"].tolist() == marks
    assert not any("clip" in row for row in rows)


@pytest.mark.filterwarnings("ignore:Line 1")
def test_the_other_clip_on_record_is_the_one_that_the_model_was_given(study):
    model = vidgloss.load_model(study / "model")
    rows = read_predictions(study / "test-other-clip.jsonl")
    assert {row["clip"]["end"] for row in rows} == {1, 3.5, None}
    for row, own in zip(rows, PLACES, strict=True):
        given = row["clip"]["media_id"], row["clip"]["start"], row["clip"]["end"] or math.inf
        assert given in PLACES and given != own
        found = model.translate([row["source"]], vidgloss.read_features(study / "features", *given))
        assert found == [row["text"] or row["source"]]
