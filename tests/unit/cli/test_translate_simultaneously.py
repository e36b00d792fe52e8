import json

import numpy as np
import pytest
from toys import VIDEO_WIDTH, save_translator

from vidgloss.cli import simultaneous
from vidgloss.cli.main import main

TEXT = "e f g a\n\n... 12\ne f g"
ROWS = np.random.default_rng(0).normal(size=(20, VIDEO_WIDTH))


@pytest.fixture
def translate(tmp_path, capsys):
    model = save_translator(tmp_path / "model", "conformer")

    def run(content, *options, name="input.txt", rows=ROWS):
        np.save(video := tmp_path / "rows.npy", rows)
        (path := tmp_path / name).write_bytes(content.encode())
        main(["translate", str(model), str(path), "--video", str(video), *options])
        return capsys.readouterr().out

    return run


def test_the_log_and_the_text_agree_however_the_file_is_saved(translate):
    lines = translate(TEXT, "--wait", "1").split("\n")
    saved = "\ufeff" + TEXT.replace("\n", " \r\n").replace(" ", " \t") + "\r\n"
    log = [json.loads(line) for line in translate(saved, "--wait", "1", "--format", "jsonl").splitlines()]
    assert [*(row["prediction"] for row in log), ""] == lines and lines[1:3] == ["", "... 12"]
    assert [row["source_length"] for row in log] == [4, 0, 2, 3]
    assert log[0]["delays"][:4] == [1, 2, 3, 4]


def test_words_from_a_slow_pipe_are_answered_at_once(translate, monkeypatch, capsys):
    expected, shown = translate(TEXT, "--wait", "1"), []

    def letter_by_letter(path):
        for letter in TEXT:
            yield letter
            shown.append(capsys.readouterr().out)

    monkeypatch.setattr(simultaneous, "arriving_text", letter_by_letter)
    rest = translate(TEXT, "--wait", "1")
    assert "".join(shown) + rest == expected
    assert [text.strip() for text in shown[:4]] == ["", expected.split()[0], "", expected.split()[1]]


def test_a_cue_shows_its_frames_as_its_words_are_read(translate):
    cue = "1\n00:00:00,000 --> 00:00:04,000\n<i>e f g a</i>\n\n"
    later = np.concatenate([ROWS[:10], -ROWS[10:]])

    def early(rows, *options):
        log = json.loads(translate(cue, "--wait", "1", "--format", "jsonl", *options, name="a.srt", rows=rows))
        return [word for word, delay in zip(log["prediction"].split(), log["delays"], strict=True) if delay <= 2]

    assert early(ROWS) == early(later) != []
    assert early(ROWS, "--whole-clip") != early(later, "--whole-clip")
    assert translate(cue, "--policy", "agreement").startswith(cue[:34])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--wait 0", "a whole number from 1 up, not 0"),
        ("--policy confidense", "Did you mean 'confidence'?"),
        ("--format jsonl", "need --wait or --policy"),
        ("--wait 3 --beam 5", "greedy"),
    ],
)
def test_mistakes_are_explained_before_a_model_is_loaded(options, message, capsys):
    with pytest.raises(SystemExit):
        main(["translate", "nowhere", *options.split()])
    assert message in capsys.readouterr().err
