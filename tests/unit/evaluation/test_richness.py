import json
import random
import tracemalloc

import pytest
from lexicalrichness import LexicalRichness

from vidgloss.artifacts.corpus import Corpus
from vidgloss.corpora.msrvtt import write_msrvtt
from vidgloss.errors import UserError
from vidgloss.evaluation.richness import measure_richness


def rounded(measures):
    return round(measures["mtld"], 3), round(measures["msttr"], 3)


def random_lines(count):
    choose = random.Random(0)
    pieces = [
        "The",
        "cat's",
        "well-known",
        "1984",
        "—",
        "ΟΔΟΣ",
        "İz",
        "a.b",
        "",
        *(f"w{a}{b}" for a in "abcdef" for b in "ghijk"),
    ]
    return [" ".join(choose.choices(pieces, k=choose.randrange(12))) for _ in range(count)]


def test_msrvtt_has_the_known_richness(real_data, tmp_path):
    write_msrvtt(tmp_path / "corpus", real_data / "msrvtt/train_val_annotation.zip")
    corpus = Corpus(tmp_path / "corpus")
    assert corpus.splits == {"train": {"texts": 130_260, "clips": 6_513}}
    result = measure_richness(corpus.read("train")["en"].to_pylist(), 1, "MSR-VTT")
    assert rounded(result["file_order"]) == (26.737, 0.507)
    assert result["shuffled"]["mtld"] == pytest.approx(67, abs=1)


def test_activitynet_has_the_known_richness(real_data):
    videos = json.loads((real_data / "activitynet/train.json").read_text())
    result = measure_richness((line for video in videos.values() for line in video["sentences"]), 1, "ActivityNet")
    assert rounded(result["file_order"]) == (42.501, 0.607)


def test_an_answer_worked_by_hand():
    # The ratio first falls to 0.72 or below at the fifth word (3/5), in both directions.
    result = measure_richness(["A b, c."] * 50, 1, "text")
    assert result == {"words": 150, "file_order": {"mtld": 5, "msttr": 0.03}, "shuffled": {"mtld": 5, "msttr": 0.03}}


@pytest.mark.parametrize(
    "typeset",
    [
        "“The café’s well‑known ﬁle…” she said 2 times",
        "«The cafe\u0301ʼs well\u00adknown file»\u00a0she said ２ times ♪",
        "„The café´s well−known file“ ¿she said ٢ times？",
    ],
)
def test_typographic_text_has_the_richness_of_its_plain_form(typeset):
    plain = '"The café\'s well-known file..." she said 2 times'
    assert measure_richness([typeset, plain] * 20, 1, "text") == measure_richness([plain] * 40, 1, "text")


def test_a_plain_text_with_one_stray_mark_has_exactly_lexicalrichnesss_figures():
    lines = [*random_lines(3000), "the cat’s"]
    assert measure_richness(lines, 1, "text")["file_order"]["mtld"] == LexicalRichness(" ".join(lines)).mtld()


def test_streaming_equals_one_big_string_in_a_quarter_of_its_memory():
    lines = random_lines(10_000)
    tracemalloc.start()
    ours = measure_richness(lines, 1, "text")
    our_peak = tracemalloc.get_traced_memory()[1]
    whole = LexicalRichness(" ".join(lines))
    their_peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (ours["words"], ours["file_order"]) == (whole.words, {"mtld": whole.mtld(), "msttr": whole.msttr()})
    assert our_peak < their_peak / 4


def test_the_shuffle_is_seeded_and_ignores_empty_lines():
    lines = random_lines(200)
    first, other = (measure_richness(lines, seed, "text")["shuffled"] for seed in (1, 2))
    assert first == measure_richness(["", *lines], 1, "text")["shuffled"] != other


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "has 0 words"),
        (["word"] * 100, "has 100 words"),
        *(([line] * 200, "Segment it") for line in ("一个男人在跑步。", "បុរសម្នាក់កំពុងរត់", "མི་ཞིག་གིས་གླུ་ལེན")),
    ],
)
def test_text_that_cannot_be_measured_is_refused(lines, message):
    with pytest.raises(UserError, match=message):
        measure_richness(lines, 1, "text")


def test_the_command_prints_both_orders(vidgloss, tmp_path):
    (tmp_path / "text.txt").write_bytes(("\ufeff" + "A b, c.\r\n" * 50).encode())
    result = json.loads(vidgloss("richness", tmp_path / "text.txt", "--json").stdout)
    assert result == {"mtld": 5, "msttr": 0.03, "words": 150, "shuffled": {"mtld": 5, "msttr": 0.03}}
