import json
from argparse import Namespace

import pytest

from vidgloss.cli.score_translations import print_scores, read_aligned
from vidgloss.errors import UserError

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
    print_scores(
        Namespace(hypotheses=hypotheses, references=references, lang="jpn_Jpan", json=False, metrics="bleu,chrf")
    )
    assert capsys.readouterr().out.split()[:2] == ["BLEU", "82.55"]
    with pytest.raises(UserError, match="'jp' is no language"):
        print_scores(Namespace(hypotheses=hypotheses, references=references, lang="jp", json=False))
