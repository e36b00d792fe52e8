"""MAD through the real rules and a tiny random translator."""

import pytest
import transformers
from mad_samples import sentences, write_mad_files
from tiny_translators import save_translator

from vidgloss import load_model
from vidgloss.artifacts.corpus import Corpus

TRANSLATED = "results/paper/corpora/translated/mad"


@pytest.mark.filterwarnings("ignore:.*was cut at")  # random weights seldom end a sentence
def test_a_published_translator_gives_mad_its_chinese(workflow, tmp_path):
    folder = save_translator("marian", tmp_path / "opus", "en-zh")
    model = transformers.MarianMTModel.from_pretrained(folder)
    model.final_logits_bias[0, transformers.MarianTokenizer.from_pretrained(folder).get_vocab()["狗"]] += 4
    model.save_pretrained(folder)
    write_mad_files(tmp_path / "resources/mad", sentences(6))
    workflow(tmp_path, TRANSLATED, settings={"mad": {"translation": {"engine": "opus"}}}, env={"HF_HUB_OFFLINE": "1"})

    corpus, translator = Corpus(tmp_path / TRANSLATED), load_model(folder, pair="en-zh")
    assert corpus.details["translator"] == f"opus@{translator.card.details['revision']}"
    english, chinese = corpus.read("train", ["en", "zh"]).to_pydict().values()
    assert len(set(chinese)) > 1 and chinese == translator.translate(english)
