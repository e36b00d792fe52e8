import pytest
from made_up_study import PAPERS_TABLES, plan_of, study_with

from vidgloss.errors import UserError
from vidgloss.experiments.grid import check_skip_patterns
from vidgloss.experiments.tables import select_tables

OFF = {"enabled": False}
TEXT_ALONE = {"vatex": {"video": {"source": "none"}}, "mad": OFF, "translation": {"masks": ["none"]}}


def trainings(names, **settings):
    return {run for name in names for run in plan_of(name, **settings).trainings}


def names(plan):
    return [[entry.name.removeprefix("en-zh/") for entry in group] for group in plan.groups]


def buildable(**settings):
    return {name for name in PAPERS_TABLES if plan_of(name, **settings).groups}


def test_the_paper_takes_60_trainings_and_its_rating_sheets_34_more():
    automatic = PAPERS_TABLES - {"human-ranking"}
    assert len(trainings(automatic)) == 60
    assert len(trainings(PAPERS_TABLES)) == 60 + 34
    assert all(run == run.canonical() for run in trainings(PAPERS_TABLES))
    assert len(trainings(PAPERS_TABLES, seeds=3)) == 3 * 60 + 34


@pytest.mark.parametrize(
    ("name", "count"), [("dataset-sizes", 0), ("hyperparameters", 4), ("mad-pretraining", 10), ("text-pretraining", 12)]
)
def test_a_table_trains_only_what_it_shows(name, count):
    assert len(trainings([name])) == count


@pytest.mark.parametrize("name", ["mad-pretraining", "masking", "text-pretraining", "video-ablation", "runtimes"])
def test_every_row_has_the_papers_figures_for_its_language_pair_alone(name):
    assert all(entry.paper for entry in plan_of(name).entries)
    assert not any(entry.paper for entry in plan_of(name, translation={"pair": "zh-en"}).entries)


def test_the_papers_scores_give_the_gains_that_its_table_4_prints():
    gains = [(group[1].paper["delta_comet"], group[1].paper["delta_bleu"]) for group in plan_of("masking").groups]
    assert gains == [
        *[(0.0267, 5.1), (0.0257, 3.8), (0.0199, 3.1), (0.0239, 5.2), (0.03, 4.1)],
        *[(0.0236, 4.7), (0.0146, 4), (0.007, 2.3), (0.0289, 4.5), (0.0036, 2.5)],
        *[(0.0246, 5.2), (0.0218, 3.9), (0.0162, 2.4), (0.0253, 5), (0.026, 3.6)],
    ]


def test_without_mad_the_rows_from_scratch_remain():
    assert names(plan_of("mad-pretraining", mad=OFF)) == [
        [f"{model}/none/vatex"] for model in ("lstm", "text", "transformer", "conformer")
    ]
    assert PAPERS_TABLES - buildable(mad=OFF) == {"video-ablation"}
    assert not any("mad" in path for name in PAPERS_TABLES for path in plan_of(name, mad=OFF).inputs())


def test_without_video_opensubtitles_is_compared_with_no_pretraining():
    assert names(plan_of("text-pretraining", **TEXT_ALONE)) == [["text/none/vatex", "text/none/opensubtitles+vatex"]]
    assert buildable(**TEXT_ALONE, opensubtitles=OFF) == {
        "dataset-sizes",
        "lexical-richness",
        "mad-pretraining",
        "hyperparameters",
        "runtimes",
    }


def test_a_ragged_grid_keeps_every_table():
    translation = {"masks": ["none", "end30"], "skip": ["*/text/end30/*vatex", "*/transformer/end30/*"]}
    assert buildable(translation=translation) == PAPERS_TABLES
    assert len(trainings(PAPERS_TABLES - {"human-ranking"}, translation=translation)) == 21
    assert [group[0] for group in names(plan_of("masking", translation=translation))] == [
        f"{name}/vatex" for name in ("text/none", "transformer/none", "conformer/none", "conformer/end30")
    ]


def test_skipping_a_pretraining_skips_all_that_would_start_from_it():
    assert trainings(PAPERS_TABLES, translation={"skip": ["*/opensubtitles"]}) == trainings(
        PAPERS_TABLES, opensubtitles=OFF
    )


def test_a_pattern_that_could_match_no_run_is_refused():
    check_skip_patterns(study_with(translation={"skip": ["*/random60/*", "zh-en/*", "*/mad"]}))
    with pytest.raises(UserError, match="'conformer/end30' matches no run"):
        check_skip_patterns(study_with(translation={"skip": ["conformer/end30"]}))


def test_every_ranked_segment_compares_the_same_pretrainings():
    plan = plan_of("human-ranking", translation={"skip": ["*/conformer/end30/opensubtitles+vatex"]})
    assert {tuple(entry.labels[1] for entry in group) for group in plan.groups} == {
        ("No pretraining", "MAD with video", "MAD text")
    }


def test_tables_are_selected_by_name_or_by_what_the_study_can_build():
    obstacles = {"masking": "masks", "runtimes": None, "dataset-sizes": None}
    assert select_tables(study_with(), obstacles) == ["runtimes", "dataset-sizes"]
    assert select_tables(study_with(tables=["runtimes", "caption-latency"]), obstacles) == ["runtimes"]
    with pytest.raises(UserError, match="cannot build 'masking', which needs masks"):
        select_tables(study_with(tables=["masking"]), obstacles)
    with pytest.raises(UserError, match="Did you mean 'latency-quality'"):
        select_tables(study_with(tables=["latency_quality"]), obstacles)
