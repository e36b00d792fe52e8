import subprocess
import sys

import numpy as np
import pytest
from toys import save_translator

import vidgloss
from vidgloss.artifacts.corpus import write_corpus
from vidgloss.artifacts.features import FeatureSpec, write_features
from vidgloss.artifacts.predictions import write_predictions
from vidgloss.artifacts.tables import Column, Estimate, Table
from vidgloss.inference.translator import Translator
from vidgloss.reporting.publish import publish_table

AWKWARD = ["NA", "None", "nan", "", "007", '=1+"1"', "一个男人"]


def test_importing_the_package_loads_no_library():
    code = "import sys, vidgloss; print(*{'numpy', 'pandas', 'pyarrow', 'pydantic', 'torch'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_a_loaded_model_translates(tmp_path):
    folder, rows = save_translator(tmp_path / "model", "conformer"), np.ones((4, 6))
    model = vidgloss.load_model(str(folder))
    assert model.translate(["a b c"], rows) == Translator(folder).translate(["a b c"], rows)


def test_a_corpus_keeps_its_text(tmp_path):
    with write_corpus(tmp_path / "c", "c", ["en"], ["train", "validation", "test"]) as corpus:
        corpus.add("train", [{"id": text, "en": text} for text in AWKWARD])
        corpus.add("test", [{"id": "t", "media_id": "NA", "start": 1, "end": 2.5, "en": "null"}])
    frame = vidgloss.read_corpus(tmp_path / "c")
    assert frame["en"].tolist() == [*AWKWARD, "null"]
    assert frame["split"].value_counts().to_dict() == {"train": 7, "test": 1}
    assert vidgloss.read_corpus(tmp_path / "c", "test").iloc[0].tolist() == ["t", "NA", 1, 2.5, "null", "test"]
    with pytest.raises(vidgloss.UserError, match="It has: train, validation, test"):
        vidgloss.read_corpus(tmp_path / "c", "dev")


def test_predictions_keep_their_text(tmp_path):
    write_predictions(tmp_path / "test.jsonl", [{"id": text, "text": text} for text in AWKWARD], {"run": "r"})
    for name in ("test.jsonl", "test.json"):
        frame = vidgloss.read_predictions(tmp_path / name)
        assert (frame.to_dict("list"), frame.attrs) == ({"id": AWKWARD, "text": AWKWARD}, {"run": "r"})


def test_a_table_has_its_text_and_numbers_at_full_precision(tmp_path):
    columns = [Column(key="name", heading="Name"), Column(key="bleu", heading="BLEU", format=".1f")]
    rows = [{"name": text, "bleu": Estimate(value=1 / 3, interval=(0, 1))} for text in AWKWARD] + [{"name": "x"}]
    table = Table(title="T", columns=columns, rows=rows, generated=True)
    publish_table(tmp_path / "tables/t.json", table, inputs=[], settings={})
    for name in ("t", "t.md", "t.tsv"):
        frame = vidgloss.read_table(tmp_path / "tables" / name)
        assert frame["name"].tolist() == [*AWKWARD, "x"]
        assert frame.iloc[0, 1:].to_dict() == {"bleu": 1 / 3, "bleu_low": 0, "bleu_high": 1}
        assert np.isnan(frame["bleu"].iloc[-1])
        assert (frame.attrs["title"], frame.attrs["generated"]) == ("T (generated data)", True)


def test_a_span_of_features_is_the_callers_own_array(tmp_path):
    with write_features(tmp_path / "f", FeatureSpec("toy", "none", 1, 0.2)) as store:
        store.add("a", np.zeros((3, 1)))
        store.add("b", np.arange(10.0)[:, None])
        store.skip("c", "video is private")
    rows = vidgloss.read_features(tmp_path / "f", "b", 0.6, 1.2)
    assert (rows.ravel().tolist(), rows.dtype, rows.flags.writeable) == ([3, 4, 5], np.float32, True)
    assert len(vidgloss.read_features(tmp_path / "f", "b")) == 10
    mistakes = {("c",): "video is private", ("b", 600, 1200): "lasts 2 s", ("b", 1, 0.5): "not a span"}
    for arguments, message in mistakes.items():
        with pytest.raises(vidgloss.UserError, match=message):
            vidgloss.read_features(tmp_path / "f", *arguments)


@pytest.mark.parametrize("read", ["load_model", "read_corpus", "read_predictions", "read_table"])
def test_a_wrong_path_is_named(tmp_path, read):
    (tmp_path / "empty").mkdir()
    for name in ("absent", "empty"):
        with pytest.raises(vidgloss.UserError, match=name):
            getattr(vidgloss, read)(tmp_path / name)
