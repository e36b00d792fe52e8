import re
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
from made_up_study import build_table, write_vatex

from vidgloss.artifacts.corpus import write_corpus
from vidgloss.artifacts.features import FeatureSpec, write_features
from vidgloss.artifacts.files import read_json, write_json, write_metadata
from vidgloss.artifacts.model import write_history
from vidgloss.artifacts.tokens import Sentences, write_details, write_split
from vidgloss.errors import UserError
from vidgloss.inspection.kinds import describe
from vidgloss.text.tokenizers import WordTokenizer

RUN = "translation/en-zh/conformer/none/mad+vatex"


def lines(path):
    return [" ".join(line.split()) for line in describe(path).splitlines()]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    write_vatex(folder / "corpora/vatex", dropped=9)
    build_table(folder, "mad-pretraining", translation={"models": ["conformer"]}, generated=True)
    with write_features(folder / "features/vatex", FeatureSpec("clip-b32", "openai", 2, 0.2, True)) as store:
        store.add("a", np.array([[3.0, 4.0]] * 10))
        store.add("b", np.zeros((5, 2)))
        store.skip("c", "video is private")
    return folder


def test_a_corpus(study):
    shown = lines(study / "corpora/vatex/train.parquet")
    assert {"train 27 9", "test 36 12", "9 video is private", "en words mean 8, from 8 to 8"} <= set(shown)
    assert "zh characters mean 8, from 8 to 8" in shown and not any("zh words" in line for line in shown)
    assert "id clip3/0" in shown


def test_a_large_corpus_is_sampled_from_all_over_and_its_text_cannot_drive_the_terminal(tmp_path):
    with write_corpus(tmp_path / "c", "c", ["en"], ["train", "empty"]) as corpus:
        for length in range(1, 9):
            corpus.add("train", pa.table({"id": ["\x1b[2J\n"] * 5000, "en": ["x" * length] * 5000}))
    shown = lines(tmp_path / "c")
    assert {"Lengths in train, from 8,000 of its texts", "en characters mean 4.5, from 1 to 8"} <= set(shown)
    assert r"id \x1b[2J\n" in shown


def test_features(study, tmp_path):
    shown = set(lines(study / "features/vatex"))
    assert {"encoder clip-b32", "rate 5 rows a second (0.2 s a row)", "norms mean 3.333, from 0 to 5"} <= shown
    assert {"of them all zero 5", "1 video is private", "seconds a video mean 1.5, from 1 to 2"} <= shown
    np.save(tmp_path / "a.npy", np.array([[[3, 4], [np.nan, 0]]], np.float32))
    assert {"shape 1 × 2 × 2", "norms mean 5, from 5 to 5", "of them not finite 1"} <= set(lines(tmp_path / "a.npy"))


def test_a_model_shows_its_ancestry_and_its_best_epoch_among_many(study, tmp_path):
    card = read_json(study / RUN / "model/model.json")
    history = [{"epoch": epoch, "loss": 0.5, "chrf": 9.5} for epoch in range(1, 101)]
    card["training"] |= {"epochs": 100, "best_epoch": 95, "history": history}
    write_json(tmp_path / "model.json", card)
    shown = lines(tmp_path)
    assert "ancestry en-zh/conformer/none/mad → en-zh/conformer/none/mad+vatex" in shown
    assert {"best epoch 95 of 100", "95 0.5 9.5 best", "100 0.5 9.5", "kernel 31"} <= set(shown)
    assert sum("0.5 9.5" in line for line in shown) < 20


def test_predictions_scores_and_tables(study):
    assert {"rows 36", "id clip11/2"} <= set(lines(study / RUN / "predictions/test.jsonl"))
    bleu = read_json(study / RUN / "scores/test.json")["bleu"]
    assert {f"BLEU {bleu:.2f}", "segments 36", "clips 12"} <= set(lines(study / RUN / "scores/test.json"))
    assert {"Set of COMET scores", "segments 36 entries"} <= set(lines(study / RUN / "scores/test.comet.json"))
    table = describe(study / "tables/mad-pretraining.tex")
    assert re.search(rf"\(generated data\)\n.*Paper's BLEU.*\n.*\n +MAD with video .* {bleu:.1f}", table)


def test_tokens_a_tokenizer_and_a_training_in_progress(tmp_path):
    write_details(tmp_path / "tokens", {"corpus": "c", "mask": "end50", "mask_rates": {"test": 0.5}})
    write_split(tmp_path / "tokens", "test", [Sentences.of([[5, 6, 7], [8]])])
    WordTokenizer.train(["a dog"]).save(tmp_path / "words")
    write_history(tmp_path / "resume", [{"epoch": 1, "loss": 2.5}, {"epoch": 2, "loss": 1.5, "chrf": 30.25}])
    assert "test 2 4 2 3 50" in lines(tmp_path / "tokens")
    assert "size 6" in lines(tmp_path / "words")
    assert lines(tmp_path / "resume")[-2:] == ["1 2.5", "2 1.5 30.25"]
    assert lines(tmp_path)[1:] == ["resume unfinished training", "tokens tokens", "words tokenizer"]


def test_downloads_are_counted_by_reason(tmp_path):
    for name in (".last-turn", "a.mp4", ".partial-b.mp4"):
        (tmp_path / name).touch()
    write_metadata(tmp_path / "c.json", "failed download", 1, {"gone": True, "reason": "video is private"})
    assert lines(tmp_path) == ["Downloads", "clips 1", "failed 1", "", "Gone for good", "1 video is private"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("notes.txt", b"hello", "not something that vidgloss stored"),
        ("data.json", b'{"format": 3}', "not something that vidgloss stored"),
        ("a.npy", b"\x80\x04pickled", "not a complete NumPy array"),
        ("model.json", b'{"format": "model", "version": 1}', "is damaged"),
        ("corpus.json", b'{"format": "corpus", "version": 1}', "is damaged"),
        ("t.json", b'{"format": "table", "version": 1, "title"', "not valid JSON"),
        ("t.json", b'{"format": "table", "version": 99}', "Upgrade"),
    ],
)
def test_what_cannot_be_read_is_explained(tmp_path, name, content, message):
    with pytest.raises(UserError, match="Found nothing"):
        describe(tmp_path)
    with pytest.raises(UserError, match="does not exist"):
        describe(tmp_path / name)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=message):
        describe(tmp_path / name)


def test_the_command_loads_no_slow_library(study):
    code = """import sys
from vidgloss.cli.main import main
for path in sys.argv[1:]:
    main(["inspect", path])
assert not {"torch", "pandas", "scipy", "sacrebleu"} & sys.modules.keys()"""
    names = [f"{RUN}/model", f"{RUN}/scores/test.json", "features/vatex", "tables/mad-pretraining.md", "corpora/vatex"]
    printed = subprocess.check_output([sys.executable, "-c", code, *names], cwd=study, encoding="utf-8")
    assert printed == "".join(describe(study / name) + "\n" for name in names)
