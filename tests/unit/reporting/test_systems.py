"""Other people's systems beside trained runs, in tables and in the report."""

import pytest
from made_up_report import SMALL, page_of, study_folder
from made_up_study import build_table, plan_of, study_with

from vidgloss.errors import UserError
from vidgloss.settings.base import merged

SETTINGS = merged(SMALL, {"seeds": 2, "translation": {"systems": {"Online-W": "w.zh", "theirs": "t.zh"}}})


def test_every_row_is_tested_against_the_first_system_which_has_no_seeds(tmp_path):
    *ours, online, theirs = build_table(tmp_path, "mad-pretraining", **SETTINGS).rows
    assert [(row["model"], row["pretraining"]) for row in (online, theirs)] == [
        ("Online-W", "Unknown"),
        ("theirs", "Unknown"),
    ]
    for row in (*ours, theirs):
        assert row["vs_system_bleu"].value == pytest.approx(row["bleu"].value - online["bleu"].value)
        assert 0 <= row["p_vs_system"] <= 1
    assert online["bleu"].interval and online["bleu"].spread is None and ours[0]["bleu"].spread
    assert not any("Online-W" in path and "/model" in path for path in plan_of("mad-pretraining", **SETTINGS).inputs())


def test_in_an_own_study_systems_join_the_unmasked_rows():
    def groups(masks):
        own = {"corpora": {"t": {"file": "t.csv"}}, "translation": {"corpus": "t", "masks": masks}}
        return [[entry.labels[1] for entry in group] for group in plan_of("comparison", **merged(SETTINGS, own)).groups]

    text, systems = groups(["end30"])
    assert systems == ["Online-W", "theirs"] and groups(["end30", "none"]) == [text, text + systems]


def test_the_report_offers_their_translations_beside_ours(tmp_path):
    page = page_of(study_folder(tmp_path), "mad-pretraining", **SETTINGS)
    assert "Conformer against Online-W" in page and "None of the 6 systems" in page


@pytest.mark.parametrize(("name", "message"), [("Conformer", "names another model"), ("a/b", "only letters")])
def test_a_system_needs_a_name_of_its_own(name, message):
    with pytest.raises(UserError, match=message):
        study_with(translation={"systems": {name: "a.txt"}})
