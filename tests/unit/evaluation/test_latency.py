import json

import pytest

from vidgloss.cli.main import build_parser
from vidgloss.errors import UserError
from vidgloss.evaluation.latency import sentence_latencies

WAIT_TWO = {"prediction": "a b c d", "delays": [2, 3, 4, 4], "source_length": 4}


@pytest.fixture
def score(tmp_path, capsys):
    def run(log, *options, lang="de"):
        if isinstance(log, list):
            text = "\ufeff" + "\r\n\r\n".join(row if isinstance(row, str) else json.dumps(row) for row in log)
            (log := tmp_path / "log").write_text(text)
        arguments = build_parser().parse_args(["score", "latency", str(log), "--lang", lang, "--json", *options])
        arguments.action(arguments)
        return json.loads(capsys.readouterr().out)

    return run


def test_a_real_speech_log_gets_omnistevals_scores(score, real_data):
    known = {"bleu": 17.325, "al": 1981.825, "laal": 2030.286, "dal": 3916.178, "yaal": 1137.960}
    scores = score(real_data / "simultaneous/instances.log")
    assert {name: round(scores[name], 3) for name in known} == known and round(scores["ap"], 4) == 0.7529


@pytest.mark.parametrize("k", range(1, 9))
def test_wait_k_lags_by_k_words(k):
    found = sentence_latencies([min(k + written, 9) for written in range(9)], 9, 9)
    assert [found[name] for name in ("al", "laal", "dal", "yaal")] == [k] * 4


def test_only_al_rewards_a_translation_that_is_too_long():
    expected = {"al": (1 + 0 - 1 - 2) / 4, "laal": 1, "ap": 10 / 8, "dal": 1, "yaal": 1}
    assert sentence_latencies([1, 2, 3, 4], 4, 2) == pytest.approx(expected)


def test_a_system_that_waits_for_the_end_has_no_yaal(score):
    scores = score([{**WAIT_TWO, "delays": [4] * 4}, {"prediction": "", "delays": [], "source_length": 0}])
    assert [scores[name] for name in ("bleu", "al", "ap", "yaal", "segments")] == [None, 4, 1, None, 2]


def test_references_may_come_from_a_file_and_chinese_goes_by_character(score, tmp_path):
    (references := tmp_path / "references").write_text("一个男人\n\n")
    scores = score([{**WAIT_TWO, "prediction": "一个男人"}], "--references", str(references), lang="zh")
    assert (scores["bleu"], scores["al"]) == pytest.approx((100, 2))


@pytest.mark.parametrize(
    ("log", "message"),
    [
        ([], "has no sentence"),
        (['{"prediction": "a'], "line 1 is not one whole JSON object"),
        ([WAIT_TWO, {"prediction": "a", "delays": [1]}], "line 3: source_length: Field required"),
        ([{**WAIT_TWO, "delays": [2, 1, 1, 0]}], "its delays fall"),
        ([{**WAIT_TWO, "delays": [2, 3]}], "2 delays for 4 words"),
        ([{**WAIT_TWO, "reference": "a"}, WAIT_TWO], "Sentence 2 has no reference"),
    ],
)
def test_a_log_whose_scores_would_mean_nothing_is_refused(score, log, message):
    with pytest.raises(UserError, match=message):
        score(log)
