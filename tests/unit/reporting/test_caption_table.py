import re
from pathlib import Path

import numpy as np
import pytest
import yaml
from scipy import stats

from vidgloss.artifacts.caption_scores import CaptionScores, read_caption_scores, write_caption_scores
from vidgloss.artifacts.files import write_metadata
from vidgloss.artifacts.tables import load_table, significant
from vidgloss.catalog.policies import CONSTANT, SECONDS, STUDENT_SECONDS
from vidgloss.errors import UserError
from vidgloss.experiments.captioning import PAPER, CaptionRun, caption_plan, targets_of
from vidgloss.experiments.recipes import captioner_recipe
from vidgloss.reporting.caption_figures import draw_charts, trade_off_charts
from vidgloss.reporting.publish import publish_plan
from vidgloss.reporting.report.findings import findings
from vidgloss.reporting.report.results import StoredTable
from vidgloss.settings.base import merged
from vidgloss.settings.study import Study

ROOT = Path(__file__).parents[3]
DEFAULTS = yaml.safe_load((ROOT / "workflow/config/paper.yaml").read_text())


def table_of(folder, file="tables/caption-latency.json", card_details=None, **settings):
    """With made-up scores of two videos. METEOR is 10 and 20, and two more with each further seed."""
    study = Study.parse(merged(DEFAULTS, settings), "a test")
    plan = caption_plan(study, study.captioning.latencies)
    for method in plan.methods:
        for run in method.run.repeats(plan.seeds) if method.run in plan.runs else ():
            write_card(folder / "captioning", study, run, card_details)
        for target in targets_of(method.policy, plan.latencies):
            own, controls = (method.scores(target, plan.seeds, of_control) for of_control in (False, True))
            for repeat, name in [*enumerate(own), *enumerate(controls)]:
                columns = dict.fromkeys(["bleu3", "bleu4", "meteor", "cider"], [10 + 2 * repeat, 20 + 2 * repeat])
                columns |= {"events": [1, 3], "length": [10, 90], "waited": [5, 15], "share": [0.5, 0.7]}
                details = {"threshold": 0.5, "text": "A man."}
                scores = CaptionScores(
                    means={}, signature="", details=details, overruns=0, videos=["a", "b"], by_video=columns
                )
                write_caption_scores(folder / "captioning/scores" / name, scores)
    publish_plan(folder / file, plan, generated=False)
    return load_table(folder / file)[0]


def write_card(folder, study, run, details=None):
    card = {"task": "captioning", "name": str(run), "features": {}, "parent": None, "seed": 1, "parameters": 1}
    card["recipe"], card["details"] = captioner_recipe(study, run).model_dump(), details or {}
    card["training"] = {"seconds": 1, "epochs": 1, "best_epoch": 1, "steps": 1, "device": "abacus", "history": []}
    write_metadata(folder / str(run) / "model/model.json", "model", 1, card)


@pytest.mark.parametrize(
    ("settings", "stamp"),
    [
        ({}, r"the paper's \(attention width 1024, 2\+2 blocks, adam at 5e-05, batches of 32\)"),
        ({"recipe": "fast"}, r"fast, not the paper's \(.*muon.*\)"),
        (
            {"captioning": {"student_training": {"max_epochs": 2}}},
            r"for teachers, the paper's .*; for students, not the paper's .*",
        ),
    ],
)
def test_the_table_names_its_recipe(tmp_path, settings, stamp):
    assert re.fullmatch(stamp, table_of(tmp_path, **settings).stamps["Recipe"])


def test_every_row_of_the_paper_stands_beside_one_of_ours(tmp_path):
    rows = table_of(tmp_path).rows
    beside = [(row["method"], row["paper_latency"], row["paper_meteor"]) for row in rows if "paper_meteor" in row]
    assert beside == [(label, row.latency, row.meteor) for label, published in PAPER.items() for row in published]
    assert len(beside) == 10
    assert {row["method"] for row in rows} - PAPER.keys() == {SECONDS.label, STUDENT_SECONDS.label, CONSTANT.label}


def test_a_row_gives_the_mean_over_seeds_and_resamples_videos(tmp_path):
    table = table_of(tmp_path, seeds=2)
    row = table.rows[1]
    assert [row[key].value for key in ("pooled", "by_event", "seconds", "meteor")] == pytest.approx([20, 30, 5, 16])
    assert row["meteor"].interval == pytest.approx((0, 16 + 12.706 * 5), rel=0.03)  # Student's, from 11 and 21
    assert "resamples of the 2 test videos" in " ".join(table.notes)
    assert row["meteor"].spread == pytest.approx(2**0.5)
    assert row["pooled"].interval[0] == 0


def test_the_detector_is_set_against_its_own_control_video_by_video(tmp_path):
    """Videos differ far more than systems do, so only a paired test finds the gain."""
    settings, folder = {"captioning": {"latencies": [0.3]}}, tmp_path / "captioning/scores"
    table_of(tmp_path, **settings)
    random = np.random.default_rng(0)
    shared, gain = random.uniform(5, 50, 40), random.normal(0.5, 0.5, 40)
    changes = {"detector-0.3": gain + 3, "control-of-detector-0.3": 3, "seconds-0.3": -1}
    for path in folder.rglob("*.json"):
        scores = read_caption_scores(path)
        columns = {name: values[:1] * 40 for name, values in scores.by_video.items()}
        columns["meteor"] = list(shared + changes.get(path.stem, 0))
        write_caption_scores(path, scores.model_copy(update={"videos": [*map(str, range(40))], "by_video": columns}))
    plan = caption_plan(Study.parse(merged(DEFAULTS, settings), "a test"))
    publish_plan(path := tmp_path / "tables/caption-latency.json", plan, generated=False)

    rows = {row["method"]: row for row in load_table(path)[0].rows if "delta_meteor" in row}
    assert list(rows) == [SECONDS.label, "Proposed"]
    assert rows[SECONDS.label]["delta_meteor"].value == pytest.approx(-1)
    difference = rows["Proposed"]["delta_meteor"]
    assert difference.value == pytest.approx(gain.mean()) and difference.significant
    assert difference.interval == pytest.approx(stats.ttest_1samp(gain, 0).confidence_interval(), abs=0.02)
    assert rows["Proposed"]["delta_cider"].significant is False
    (finding,) = findings([StoredTable.read(path)], [], [])
    assert finding.answer == "Yes." and f"{gain.mean():+.2f}\xa0METEOR" in finding.evidence
    assert "CIDEr\xa0[+0.00,\xa0+0.00], no measurable difference" in finding.context


def test_a_visual_study_has_every_baseline_and_a_figure(tmp_path):
    visual = {"audio": {"source": "none"}, "ablation": False, "latencies": [0.8]}
    table = table_of(tmp_path, "figures/latency-quality.json", captioning=visual)
    names = "Baseline", "Naive method", "Cut after fixed seconds", "Student, cut after fixed seconds", "Proposed"
    labels = [f"{name} (visual only)" for name in names]
    assert [row["method"] for row in table.rows] == [*labels, "Best constant caption"]
    assert ["paper_meteor" in row for row in table.rows] == [True] + [False] * 5
    figure = draw_charts(trade_off_charts(table, caption_plan(Study.parse(DEFAULTS, "a test")))[0])
    assert [line.get_label() for line in figure.axes[0].lines] == [*labels, "Best constant caption"]
    assert {path.suffix for path in tmp_path.glob("figures/latency-quality.*")} == {".json", ".png", ".pdf", ".tsv"}


@pytest.mark.parametrize("name", ["av/teacher", "visual/student-s0.65", "av/student-s1-no-st.seed12"])
def test_run_names_round_trip(name):
    assert str(CaptionRun.parse(name)) == name


@pytest.mark.parametrize(
    ("video", "message"),
    [
        ({"path": "mine"}, "set video.source to 'features' or 'videos'"),
        ({"source": "features"}, "needs video.path"),
        ({"source": "features", "path": "mine", "encoder": "own"}, "need video.seconds_per_row"),
        ({"source": "videos", "path": "mine", "encoder": "logmel"}, "cannot extract video features"),
    ],
)
def test_settings_that_would_be_ignored_are_refused(tmp_path, video, message):
    with pytest.raises(UserError, match=message):
        table_of(tmp_path, captioning={"video": video})


@pytest.mark.parametrize(
    ("value", "shown"), [(0.602176, "0.6022"), (0.9999999999992504, "0.9999999999992504"), (1, "1")]
)
def test_a_threshold_just_below_one_does_not_read_as_one(value, shown):
    assert significant(value, 4) == shown


def test_a_published_model_has_one_row_for_each_policy_and_target_whatever_the_seeds(tmp_path):
    pretrained = {"pretrained": {"smol": {"model": "hf:some/model"}}}
    with pytest.raises(UserError, match="look at frames"):
        table_of(tmp_path, captioning=pretrained)
    table = table_of(tmp_path, seeds=2, captioning={"video": {"source": "youtube"}, **pretrained})
    rows = [row for row in table.rows if row["method"].startswith("smol: ")]
    labels = ["Baseline", *2 * ["Naive method"], *2 * ["Cut after fixed seconds"], *2 * ["Agreement"]]
    assert [row["method"].removeprefix("smol: ") for row in rows] == labels
    assert all(row["meteor"].value == 15 and not row["meteor"].spread and not row.get("delta_meteor") for row in rows)
    assert sum(note.startswith("smol is hf:some/model, as published") for note in table.notes) == 1


@pytest.mark.parametrize(("split", "warns"), [("train", False), ("test", True)])
def test_a_models_captions_are_stamped_as_such(tmp_path, split, warns):
    stamp = table_of(tmp_path, card_details={"labelled_by": {split: ["hf:some/model"]}}).stamps["Captions"]
    assert stamp.startswith(f"model-labelled, by hf:some/model ({split})")
    assert ("not with people" in stamp) == warns
