import json
import random
import sys

import pytest
from sacrebleu.metrics import BLEU, CHRF, TER
from sacrebleu.significance import PairedTest

from vidgloss.cli.main import build_parser
from vidgloss.cli.score_translations import read_aligned
from vidgloss.errors import UserError
from vidgloss.evaluation import comet

SENTENCES = ["A man plays a guitar.", "Two children run."]
SUBRIP = "1\n00:00:00,000 --> 00:00:01,000\n<i>A man plays\na guitar.</i>\n\n"
SUBRIP += "2\n00:00:01,000 --> 00:00:02,000\nTwo children run.\n"
ROWS = [json.dumps({"id": str(number), "source": "x", "text": text}) + "\n" for number, text in enumerate(SENTENCES)]


@pytest.mark.parametrize(("system", "bleu", "chrf"), [("HuaweiTSC", 49.737, 44.500), ("Online-W", 44.799, 41.085)])
def test_wmt22_known_answers(vidgloss, real_data, system, bleu, chrf):
    files = [real_data / "wmt22" / f"generaltest2022.en-zh.{name}.zh" for name in (f"hyp.{system}", "ref.A")]
    scores = json.loads(vidgloss("score", "translations", *files, "--lang", "zh", "--json").stdout)
    assert (round(scores["bleu"], 3), round(scores["chrf"], 3)) == (bleu, chrf)
    assert "tok:zh" in scores["signatures"]["bleu"]


def test_a_windows_file_with_blank_lines_at_its_end_scores_like_a_clean_one(vidgloss, tmp_path):
    (tmp_path / "hyp").write_bytes(b"\xef\xbb\xbfa man sings a song\r\na dog runs fast\r\n\r\n\r\n")
    (tmp_path / "ref").write_text("a man sings a song\na dog runs fast")
    printed = vidgloss("score", "translations", "hyp", "ref", "--lang", "en", cwd=tmp_path).stdout
    assert [line.split()[:2] for line in printed.splitlines()] == [["BLEU", "100.00"], ["chrF", "100.00"]]


def test_files_of_different_lengths_are_named(vidgloss, tmp_path):
    (tmp_path / "hyp").write_text("a\n")
    (tmp_path / "ref").write_text("a\nb\n")
    done = vidgloss("score", "translations", "hyp", "ref", "--lang", "en", cwd=tmp_path, fails=True)
    assert "hyp has 1 lines and ref has 2" in done.stderr


def written(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.SRT", SUBRIP), ("a.vtt", "WEBVTT\n\n" + SUBRIP.replace(",", ".")), ("test.jsonl", "\n".join(ROWS))],
)
def test_only_the_words_of_subtitles_and_predictions_are_scored(tmp_path, name, text):
    path, plain = written(tmp_path, name, text), written(tmp_path, "ref", "\n".join(SENTENCES))
    assert read_aligned(path, plain) == read_aligned(plain, path) == (SENTENCES, SENTENCES)


def test_carriage_returns_end_lines_only_where_nothing_else_does(tmp_path):
    old_mac, stray = written(tmp_path, "a", "one\rtwo\r"), written(tmp_path, "b", "one\rmore\ntwo\n")
    assert read_aligned(old_mac, stray) == (["one", "two"], ["one\rmore", "two"])


def test_two_sets_of_predictions_are_paired_by_id(tmp_path):
    one, other = written(tmp_path, "a.jsonl", "".join(ROWS)), written(tmp_path, "b.jsonl", "".join(ROWS[::-1]))
    assert read_aligned(one, other) == (SENTENCES, SENTENCES)
    with pytest.raises(UserError, match="the same ids"):
        read_aligned(one, written(tmp_path, "b.jsonl", ROWS[0] * 2))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", SUBRIP, "line 2: this is subtitles"),
        ("a.txt", "".join(ROWS), "line 1: this is JSON"),
        ("a.json", json.dumps(SENTENCES), "this is JSON"),
        ("a.json", json.dumps(SENTENCES, indent=1), "this is JSON"),
        ("a.sgm", '<refset setid="news">', "this is XML"),
        ("a.csv", "id,text\n1,A man", "is a table"),
        ("a.jsonl", ROWS[0] + '{"text": null}', "line 2: a prediction has"),
        ("a.jsonl", "[" * 100_000, "line 1: a prediction has"),
        ("a.txt", "...\n", "has no words"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_whose_score_would_mean_nothing_is_refused(tmp_path, name, text, message):
    with pytest.raises(UserError, match=message):
        read_aligned(*[written(tmp_path, name, text)] * 2)


def test_sentences_that_only_resemble_another_format_are_text(tmp_path):
    lines = ['["Yesterday" playing]', "{\\an8}Up here", "<unk> sings", "3 --> 4 is a step", "10:30, he said"]
    assert read_aligned(*[written(tmp_path, "a.txt", "\n".join(lines))] * 2) == (lines, lines)


def test_japanese_has_its_known_score_and_jp_is_no_language(tmp_path, capsys):
    text = "おとこのひとが公園でギターを{}いています。\nふたりの子どもが{}を走っています。\n"
    hypotheses, references = (
        written(tmp_path, words[0], text.format(*words)) for words in (("ひ", "砂浜"), ("弾", "海辺"))
    )
    score(hypotheses, references, "--lang", "jpn_Jpan")
    assert capsys.readouterr().out.split()[:2] == ["BLEU", "82.55"]
    with pytest.raises(UserError, match="'jp' is no language"):
        score(hypotheses, references, "--lang", "jp")


def score(*words):
    (arguments := build_parser().parse_args(["score", "translations", *map(str, words)])).action(arguments)


@pytest.fixture
def scored(tmp_path, capsys, monkeypatch):
    """The JSON for a command line, in which each list of lines stands for a file."""
    monkeypatch.chdir(tmp_path)

    def run(*words, lang="en"):
        files = [
            written(tmp_path, str(n), "\n".join(w) + "\n") if isinstance(w, list) else w for n, w in enumerate(words)
        ]
        score(*files, "--lang", lang, "--json")
        return json.loads(capsys.readouterr().out)

    return run


def garbled(rate, seed):
    """Forty sentences, with a share of their words changed or left out."""
    words, generator = (
        ["A", "man,", "two", "dogs", "and", "the", "red", "car", "run", "past", "our", "old", "house."],
        random.Random(seed),
    )
    sentences = [random.Random(number).sample(words, 5 + number % 6) for number in range(40)]
    return [
        " ".join(generator.choice(["", *words]) if generator.random() < rate else word for word in sentence)
        for sentence in sentences
    ]


def test_several_references_and_the_paired_test_give_what_sacrebleu_does(scored):
    ours, theirs, references = garbled(0.3, 1), garbled(0.35, 2), [garbled(0, 0), garbled(0.2, 3)]
    found = scored(ours, *references, "--metrics", "bleu,chrf,ter", "--against", theirs)
    metrics = {"bleu": BLEU(), "chrf": CHRF(), "ter": TER()}
    _, expected = PairedTest([("theirs", theirs), ("ours", ours)], metrics, references, test_type="bs")()
    for name, (other, own) in zip(metrics, list(expected.values())[1:], strict=True):
        test = {"p": own.p_value, "margin": own.ci, "other_margin": other.ci, "delta": own.score - other.score}
        assert found["against"][name] == pytest.approx({**test, "score": other.score}, abs=1e-4)
        assert found[name] == own.score and own.p_value > 0.01
        assert found["signatures"][name] == str(metrics[name].get_signature())


def test_a_system_does_not_differ_from_itself(scored):
    assert scored(garbled(0.3, 1), garbled(0, 0), "--against", garbled(0.3, 1))["against"]["bleu"]["p"] == 1


def test_a_blank_line_is_no_reference(scored):
    said, first, second = garbled(0.3, 1), garbled(0, 0), [*garbled(0.2, 3)[:20], *[""] * 20]
    expected = TER().corpus_score(said, [first, [text or None for text in second]]).score
    found = scored(said, first, second, "--metrics", "ter")
    assert found["ter"] == expected and found["signatures"]["ter"].startswith("nrefs:var")


def test_ter_splits_chinese_and_refuses_thai(scored):
    assert scored(["一个女人在唱歌。"], ["一个男人在唱歌。"], "--metrics", "ter", lang="zh")["ter"] == 100 / 8
    with pytest.raises(UserError, match="TER cannot split"):
        scored(["ผู้ชายร้องเพลง"], ["ผู้ชายร้องเพลง"], "--metrics", "ter", lang="th")


def test_lines_cannot_follow_two_orders_of_ids(tmp_path):
    one, other = written(tmp_path, "a.jsonl", "".join(ROWS)), written(tmp_path, "b.jsonl", "".join(ROWS[::-1]))
    with pytest.raises(UserError, match="different orders"):
        read_aligned(one, other, written(tmp_path, "lines", "\n".join(SENTENCES)))


def test_comet_is_the_mean_over_references_and_needs_the_sources(scored, tmp_path, monkeypatch):
    """With a stand-in for COMET's worker, which scores the lengths of the three texts."""
    worker = """
import json, sys
print(json.dumps({"signature": sys.argv[1], "needs_references": True}), flush=True)
for samples in map(json.loads, sys.stdin):
    print(json.dumps({"scores": [100*len(s["src"]) + 10*len(s["mt"]) + len(s["ref"]) for s in samples]}), flush=True)
"""
    monkeypatch.setattr(comet, "WORKER", written(tmp_path, "worker.py", worker))
    words = [["a", "bb"], ["a", "bb"], ["aaa", "bbbb"], "--metrics", "comet,chrf", "--comet-python", sys.executable]
    with pytest.raises(UserError, match="Give --source"):
        scored(*words)
    found = scored(*words, "--source", ["s", "sss"], "--against", ["aaa", "bbbb"])
    assert (found["comet"], found["against"]["comet"]["delta"], found["chrf"]) == ((112 + 323) / 2, -20, 100)
    assert found["signatures"]["comet"] == "Unbabel/wmt22-comet-da"
