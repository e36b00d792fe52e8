import json

import pytest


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
