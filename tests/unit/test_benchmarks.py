"""Each row compares its own results with its baseline's, and fails where they differ. Nothing here is timed."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from tiny_image_text import save_image_text
from tiny_translators import save_translator
from torch.utils.flop_counter import FlopCounterMode

from benchmarks import __main__ as command
from benchmarks import decoding, pretrained, published_captioning, simultaneous, workloads
from benchmarks.endings import end_captions, end_translations
from benchmarks.measuring import Mismatch, Setup, forward_flops
from benchmarks.rows import FURTHER, MAIN
from vidgloss.inference.translation import search_tokens
from vidgloss.nn.packing import Packed

CPU = torch.device("cpu")
STARTING_PROGRAMS = ("clip-cpu", "richness-memory", "read-frames", "translate-one")  # in tests/integration
DOWNLOADING = ("caption-pretrained", "finetune-pretrained", "decode-pretrained", "simultaneous")  # tested below


@pytest.fixture(autouse=True)
def generated(monkeypatch):
    monkeypatch.setenv("VIDGLOSS_TEST_DATA", "no such folder")
    torch.manual_seed(0)


@pytest.mark.parametrize("name", [name for name in MAIN | FURTHER if name not in (*STARTING_PROGRAMS, *DOWNLOADING)])
def test_a_row_runs_and_agrees_with_its_baseline(name):
    for library in (row := command.ROWS[name]).libraries:
        pytest.importorskip(library)
    result = command.measure(name, row, CPU, tiny=True)
    assert result["ours"] > 0 and result["flops_each"] > 0
    assert name not in MAIN or result["ratio"] == result["ours"] / result["baseline"]


def test_the_published_captioners_row_fails_unless_the_captions_are_equal(monkeypatch, tmp_path):
    monkeypatch.setattr(published_captioning, "MODEL", save_image_text(tmp_path))
    monkeypatch.setattr(published_captioning, "MAX_TOKENS", 4)
    monkeypatch.setattr("vidgloss.inference.image_text.MAX_TOKENS", 4)
    assert published_captioning.caption_pretrained(Setup(CPU, True, tmp_path)).baseline > 0
    monkeypatch.setattr(published_captioning, "MAX_TOKENS", 3)
    with pytest.raises(Mismatch, match="at poll 1"):
        published_captioning.caption_pretrained(Setup(CPU, True, tmp_path))


@pytest.mark.parametrize("name", DOWNLOADING[1:])
def test_a_published_translators_row_agrees_with_transformers(name, monkeypatch, tmp_path):
    monkeypatch.setattr(pretrained, "MODEL", save_translator("t5", tmp_path))
    monkeypatch.setattr(simultaneous, "MODEL", tmp_path)
    result = command.measure(name, command.ROWS[name], CPU, tiny=True)
    assert result["ratio"] == result["ours"] / result["baseline"]


def test_one_wrong_token_fails_a_comparison(monkeypatch, tmp_path):
    def wrong(_, network, recipe, sources):
        return [lambda which: [[*tokens[:-1], 0] for tokens in search_tokens(network, recipe, sources, which)]]

    monkeypatch.setattr(decoding, "_transformers", wrong)
    with pytest.raises(Mismatch, match="outputs differ"):
        decoding.against_transformers(Setup(CPU, True, tmp_path))


def test_a_row_without_its_library_is_skipped_with_the_reason(monkeypatch, capsys):
    monkeypatch.setattr(command, "find_spec", lambda library: library != "ctranslate2")
    monkeypatch.setattr(sys, "argv", ["benchmarks", "--json", "--tiny", "decode-ctranslate2", "decode-lstm"])
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    with pytest.raises(SystemExit, match="False"):
        command.main()
    printed = capsys.readouterr()
    assert [row["name"] for row in json.loads(printed.out)] == ["decode-lstm"]
    assert "decode-ctranslate2 is skipped: its baseline needs ctranslate2" in printed.err


def test_wired_weights_write_varied_words_and_end_where_the_references_do(tmp_path):
    setup = Setup(CPU, True, tmp_path)
    network, recipe = workloads.translator(setup, "text")
    end_translations(network)
    pairs = workloads.vatex_pairs(network, recipe, 20)
    outputs = search_tokens(network, recipe, pairs.sources)
    np.testing.assert_allclose(list(map(len, outputs)), pairs.targets.lengths - 1, atol=1)
    assert len({tuple(tokens[:3]) for tokens in outputs}) > 10

    model = workloads.captioner(setup)
    end_captions(model.network)
    events = workloads.activitynet_events(setup, model, 8)
    captions = model.generate(events, np.arange(8), events.counts)
    np.testing.assert_allclose(
        list(map(len, captions)), [min(30, len(row["text"].split())) for row in events.rows], atol=1
    )


def test_useful_flops_are_those_that_torch_counts_outside_attention():
    network, recipe = workloads.translator(Setup(CPU, True, Path()), "conformer")
    pairs, batch = workloads.vatex_pairs(network, recipe, 10), np.arange(10)
    previous = Packed.gather(pairs.targets.ids, pairs.targets.first, pairs.targets.lengths, CPU)
    with FlopCounterMode(display=False) as counter:
        network(pairs.sources.batch(batch, CPU, 100), previous)
    counted = sum(flops for name, flops in counter.get_flop_counts()["Global"].items() if "attention" not in str(name))
    rows = {"text": pairs.sources.text.lengths.sum(), "video": 100, "target": pairs.targets.lengths.sum()}
    assert forward_flops(network, **rows) == counted


def test_typical_items_have_the_mean_of_a_skewed_whole():
    costs = np.random.default_rng(0).lognormal(3, 1.2, 10_000)
    assert costs[workloads.typical(costs, 4)].mean() == pytest.approx(costs.mean(), rel=0.01)
