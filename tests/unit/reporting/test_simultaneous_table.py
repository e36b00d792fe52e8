"""The table `simultaneous`, on made-up logs whose differences are known."""

import numpy as np
import pytest
from made_up_study import SEGMENTS, study_with, write_vatex

from vidgloss.artifacts.predictions import write_predictions
from vidgloss.artifacts.tables import Table
from vidgloss.errors import UserError
from vidgloss.experiments.plans import log_path
from vidgloss.experiments.recipes import translation_recipe
from vidgloss.experiments.simultaneous import simultaneous as plan_of
from vidgloss.reporting.report.findings import findings
from vidgloss.reporting.report.results import StoredTable
from vidgloss.reporting.report.unfolding import unfoldings
from vidgloss.reporting.simultaneous import Curve, simultaneous, trade_off_charts

SETTINGS = {"enabled": True, "models": ["text", "conformer"], "policies": {"agreement": [], "confidence": []}}


def test_a_curve_gives_quality_at_a_lag_and_the_least_lag_for_a_quality():
    curve = Curve.through(np.array([[3.0], [1], [5], [9]]), np.array([[20.0], [10], [18], [30]]))
    assert [curve.merit_at(np.array([lag])).item() for lag in (0.5, 2, 4, 12)] == [7.5, 15, 19, 30]
    assert [curve.lag_for(np.array([merit])).item() for merit in (0, 7.5, 19, 24, 40)] == [0, 0.5, 2.8, 7, 9]


def test_one_setting_adds_twins_that_are_trained_alike():
    study = study_with(simultaneous={"enabled": True, "models": ["published", "pretrained", "pretrained-video"]})
    entries = plan_of(study).entries
    assert [entry.run.model for entry in entries] == [
        "published",
        "pretrained-prefixes",
        *["pretrained-video-prefixes"] * 2,
    ]
    assert entries[2].rivals == {"text": entries[1].name}
    recipes = [translation_recipe(study, entry.run.model).training for entry in entries[1:]]
    assert {(recipe.prefixes, recipe.source_masking) for recipe in recipes} == {(0.5, 0)}
    assert not plan_of(study_with()).groups
    for mistake in ({"models": ["txet"]}, {"policies": {"wait-k": [0]}}, {"policies": {"detector": [1]}}):
        with pytest.raises(UserError, match="simultaneous"):
            study_with(simultaneous={"enabled": True, **mistake})


def test_a_model_that_is_two_words_ahead_saves_two_words(tmp_path):
    plan = plan_of(study_with(simultaneous=SETTINGS, statistics={"resamples": 100}))
    write_vatex(tmp_path / "corpora/vatex")
    for entry in plan.entries:
        for timing in plan.simultaneous.timings:
            wait = timing.level or 9
            known = int(wait) + 2 * (entry.labels[1] == "Right clip")
            rows = []
            for segment in SEGMENTS:
                length = len(reference := segment["zh"])
                text = reference[: 3 + known] + "错" * max(0, length - 3 - known)
                delays = [min(wait + 40 * place / length, 40) for place in range(length)]
                logged = {"text": text, "delays": delays, "source_length": 40, "source": segment["en"], "cut": False}
                rows.append({"id": segment["id"], "reference": reference, **logged})
            write_predictions(tmp_path / log_path(entry.run, entry.condition, timing), rows, {})
    body = simultaneous(tmp_path, plan)
    text, video, other = (body.rows[first : first + 4] for first in (0, 4, 8))
    assert [row["laal"].value for row in text[:2]] == pytest.approx([1, 3], abs=0.2)
    for rival in ("text", "clip"):
        assert (
            video[0][f"vs_{rival}_saved"].value == pytest.approx(2, abs=0.2)
            and video[0][f"vs_{rival}_saved"].significant
        )
        assert video[0][f"vs_{rival}_bleu"].value == pytest.approx(text[1]["bleu"].value - text[0]["bleu"].value)
    assert not any(key.startswith("vs_") for row in text + other for key in row)

    stored = StoredTable("simultaneous", Table(title="", columns=body.columns, rows=body.rows, generated=True), plan)
    (chart,), _ = trade_off_charts(stored.table, None)
    assert [(line.dashed, len(line.points)) for line in chart.lines] == [(False, 4), (False, 4), (True, 4)]
    (finding,) = findings([stored], [], [])  # at k = 5, both models know the whole reference
    assert "+2.00\xa0words" in finding.evidence and "a gain in 2, no measurable difference in 1" in finding.context
    first, *_ = unfoldings(tmp_path, [stored])
    assert [written[0] for _, written in first.steps["Wait-k, k = 3"][:3]] == ["", "", SEGMENTS[0]["zh"][0]]
