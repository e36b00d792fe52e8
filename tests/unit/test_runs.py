import pytest

from vidgloss.runs import Run


@pytest.mark.parametrize(
    ("name", "parent"),
    [
        ("en-zh/conformer/end30/mad+vatex", "en-zh/conformer/end30/mad"),
        ("en-zh/conformer/end30/mad-text+vatex", "en-zh/text/end30/mad"),
        ("zh-en/transformer/random30/opensubtitles+vatex.seed3", "zh-en/text/none/opensubtitles.seed3"),
        ("en-zh/lstm/none/vatex", "None"),
    ],
)
def test_a_runs_parent_is_in_canonical_form(name, parent):
    run = Run.parse(name)
    assert str(run.canonical()) == name and str(run.parent) == parent


def test_the_text_model_has_one_name_for_mad():
    assert str(Run.parse("en-zh/text/end15/mad-text+vatex").canonical()) == "en-zh/text/end15/mad+vatex"
