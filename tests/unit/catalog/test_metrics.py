import json
import math
from dataclasses import replace
from statistics import fmean

import pytest
from made_up_report import SMALL, page_of, study_folder
from made_up_study import build_table, study_with, translations
from own_components import SLIPS, Slips

from vidgloss.catalog.metrics import METRICS
from vidgloss.cli import ending
from vidgloss.cli.main import build_parser
from vidgloss.errors import UserError
from vidgloss.evaluation.scoring import score_translations
from vidgloss.inspection.kinds import describe
from vidgloss.runs import Run


@pytest.fixture(autouse=True)
def installed(monkeypatch):
    monkeypatch.setitem(METRICS._entries, SLIPS.name, SLIPS)


def choosing(*metrics):
    return {**SMALL, "translation": {**SMALL["translation"], "metrics": list(metrics)}}


def slips(run):
    return fmean(text.count("错") for text in translations(Run.parse(f"en-zh/{run}")))


def test_a_users_metric_gets_its_column_interval_and_differences(tmp_path):
    table = build_table(tmp_path, "mad-pretraining", **choosing("bleu", "chrf", "slips"))
    row, first = table.rows[-1], slips("text/none/vatex")
    assert row["slips"].value == pytest.approx(slips("conformer/none/mad+vatex"))
    assert row["slips"].interval[0] < row["slips"].value < row["slips"].interval[1]
    assert table.rows[1]["delta_slips"].value == pytest.approx(slips("text/none/mad+vatex") - first)
    assert row["vs_text_slips"].value == pytest.approx(row["slips"].value - slips("text/none/mad+vatex"))
    assert row["chrf"].significant is not None and row["slips"].significant is None
    assert "Slips slips|1" in " ".join(table.notes) and not table.stamps.keys() - {"Recipe", "Precision"}
    assert "ΔSlips" in [
        column.heading for column in build_table(tmp_path, "video-ablation", **choosing("slips")).columns
    ]
    assert "Slips" in next(ending.results(tmp_path, [tmp_path / "tables/mad-pretraining.json"]))


def test_its_scores_are_stored_beside_the_standard_ones_and_open_without_its_package(tmp_path, monkeypatch):
    build_table(tmp_path, "mad-pretraining", **choosing("slips"))
    stored = json.loads((path := tmp_path / "translation/en-zh/text/none/vatex/scores/test.json").read_text())
    assert stored["slips"] == pytest.approx(slips("text/none/vatex")) and {"bleu", "chrf"} < stored.keys()
    assert "Slips" in describe(path)
    monkeypatch.delitem(METRICS._entries, "slips")
    assert "slips" in describe(path)


def test_the_report_quotes_the_first_metric_and_knows_which_way_is_better(tmp_path):
    page = page_of(study_folder(tmp_path), "mad-pretraining", **choosing("slips"))
    best = min(slips(f"{model}/none/mad+vatex") for model in ("text", "conformer"))
    assert f"scores {best:.2f}\xa0Slips" in page and "systems scores lower" in page
    assert "Wrong characters in a sentence. Lower is better." in page
    assert "], a gain." in page.partition("against no pretraining")[2][:60]


def test_the_command_takes_any_metric(tmp_path, capsys):
    (text := tmp_path / "text").write_text("一个错\n错错人\n", encoding="utf-8")
    words = ["score", "translations", str(text), str(text), "--lang", "zh", "--metrics", "slips, chrF"]
    (arguments := build_parser().parse_args(words)).action(arguments)
    assert capsys.readouterr().out.startswith("Slips    1.50  slips|1\nchrF   100.00  nrefs:1")


@pytest.mark.parametrize(
    ("metrics", "message"),
    [
        (["blue"], "Did you mean 'bleu'"),
        (["meteor"], "scores captions"),
        (["comet"], "needs a metric"),
        ([], "needs a"),
    ],
)
def test_a_choice_that_gives_no_scores_is_refused(metrics, message):
    with pytest.raises(UserError, match=message):
        study_with(**choosing(*metrics))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[1, 1]], "each segment a row"),
        ([1, 1], "each segment a row"),
        ([[1, 1], [1]], "each segment a row"),
        ([[1, 1], [math.nan, 1]], "each segment a row"),
        ([[1, 1], [0, 0]], "even an empty one"),
        ([[9, 1], [9, 1]], "gives 9, but declares a `range` of 0 to 8"),
    ],
)
def test_a_metric_that_breaks_the_protocol_is_told_how(rows, message, monkeypatch):
    monkeypatch.setattr(Slips, "statistics", lambda *_: rows)
    with pytest.raises(UserError, match=message):
        score_translations(["a", "b"], ["a", "b"], "en", ["slips"])


@pytest.mark.parametrize("name", ["cut", "model", "delta_bleu", "My metric"])
def test_a_name_cannot_replace_another_column(name):
    with pytest.raises(ValueError, match="cannot name a metric"):
        replace(SLIPS, name=name)
