import json
import math

import numpy as np
import pytest
from toys import VIDEO_WIDTH, save_translator

import vidgloss
from vidgloss.cli.main import build_parser
from vidgloss.evaluation.contrastive import contrastive_score

PAIRS = [("a b", "c d", "e"), ("b c d", "f", "g h i"), ("i", "a a", "b")]
ROWS = [
    (source, *translations[::side], f"p{number}{side}.jpeg")
    for number, (source, *translations) in enumerate(PAIRS)
    for side in (1, -1)
]


@pytest.fixture
def commute(tmp_path):
    """In CoMMuTE's layout, with features in place of its images."""
    for name in ("en-zh", "images"):
        (tmp_path / name).mkdir()
    for name, lines in zip(("src.en", "correct.zh", "incorrect.zh", "img.order"), zip(*ROWS, strict=True), strict=True):
        (tmp_path / "en-zh" / name).write_text("\n".join(lines))
    for number, (*_, image) in enumerate(ROWS):
        np.save(tmp_path / "images" / f"{image}.npy", np.random.default_rng(number).normal(size=VIDEO_WIDTH))
    return tmp_path / "en-zh", tmp_path / "images"


def test_the_likelier_translation_wins_and_a_tie_is_wrong():
    assert contrastive_score([-1, -2, -3, -0.5], [-2, -1, -3, -4]).counts == [[100, 1], [0, 1], [0, 1], [100, 1]]
    with pytest.raises(vidgloss.UserError, match="no finite probability"):
        contrastive_score([math.nan], [-1])


def test_each_row_is_judged_with_its_own_picture_and_a_blind_model_gets_half(commute, tmp_path):
    model, (test, images) = vidgloss.load_model(save_translator(tmp_path / "model", "transformer")), commute
    result = vidgloss.score_contrastive(model, test, images)
    expected = np.exp(
        [
            [-model.log_probabilities([source], [text], images / f"{image}.npy")[0] for text in texts]
            for source, *texts, image in ROWS
        ]
    )
    assert np.transpose([result.correct, result.incorrect]) == pytest.approx(expected, rel=1e-4)
    assert result.accuracy == pytest.approx(100 * np.mean(expected[:, 0] < expected[:, 1]))
    assert result.correct[0] != pytest.approx(result.incorrect[1], rel=1e-3)  # the same words, with another picture
    assert vidgloss.score_contrastive(model, test, without_video=True).accuracy == 50
    with pytest.raises(vidgloss.UserError, match="--videos"):
        vidgloss.score_contrastive(model, test)
    (images / "p11.jpeg.npy").unlink()
    with pytest.raises(vidgloss.UserError, match="lacks 1 of the test's 6 videos, such as p11"):
        vidgloss.score_contrastive(model, test, images)


def test_the_command_reads_a_table_as_it_reads_the_folder(commute, tmp_path, capsys):
    def score(test):
        arguments = build_parser().parse_args(["score", "contrastive", str(tmp_path / "model"), str(test), "--json"])
        arguments.action(arguments)
        return json.loads(capsys.readouterr().out)

    save_translator(tmp_path / "model", "text")
    (table := tmp_path / "test.csv").write_text("\n".join(["Source;Correct;Incorrect;Video", *map(";".join, ROWS)]))
    assert score(table) == (found := score(commute[0])) and (found["accuracy"], found["segments"]) == (50, 6)
    table.write_text("source,correct,incorrect\na,b,c\na,b,\n")
    with pytest.raises(vidgloss.UserError, match="line 3: 'incorrect' is empty"):
        score(table)
    (commute[0] / "correct.zh").rename(commute[0] / "correct.de")
    with pytest.raises(vidgloss.UserError, match="is en-de, and the model translates en-zh"):
        score(commute[0])
