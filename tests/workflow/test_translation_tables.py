import os
import re
import shutil

import pytest
from made_up_study import PAPERS_TABLES, plan_of, study_with, write_runs, write_vatex
from openpyxl import load_workbook

from vidgloss.artifacts.tables import load_table

OFF = {"enabled": False}
AUTOMATIC = PAPERS_TABLES - {"human-ranking"}
OWN_RULES = ["--allowed-rules", "score_translations", "make_table", "rating_sheets"]
SMALL = {
    "mad": OFF,
    "comet": OFF,
    "translation": {"models": ["text", "conformer"], "masks": ["none"]},
    "ranking": {"models": ["text"], "masks": ["none"], "raters": 1},
}


def planned(printed):
    """How many jobs of each rule a dry run plans."""
    return {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", printed, re.MULTILINE) if rule != "total"}


def test_a_bare_dry_run_plans_every_table_and_names_the_target_for_the_sheets(workflow, tmp_path):
    printed = workflow(tmp_path, "-n")
    assert planned(printed)["train_translator"] == 60
    assert {name for name in PAPERS_TABLES if f"results/paper/tables/{name}.tex" in printed} == AUTOMATIC
    assert "`rating_sheets`" in printed
    assert planned(workflow(tmp_path, "-n", "rating_sheets"))["train_translator"] == 34


def test_one_table_builds_only_what_it_needs(workflow, tmp_path):
    jobs = planned(workflow(tmp_path, "-n", settings={"tables": ["hyperparameters"]}))
    assert (jobs["train_translator"], jobs["make_table"]) == (4, 1)
    assert not jobs.keys() & {"predict_translations", "score_comet", "measure_richness"}


@pytest.mark.parametrize(
    ("target", "settings", "message"),
    [
        ("all", {"tables": ["maskng"]}, "Did you mean 'masking'?"),
        ("all", {"tables": ["human-ranking"]}, "needs filled-in sheets in resources/ratings/paper/"),
        ("results/paper/tables/video-ablation.md", {"mad": OFF}, "'video-ablation', which needs mad.enabled"),
    ],
)
def test_a_table_that_cannot_be_built_is_explained(workflow, tmp_path, target, settings, message):
    assert message in workflow(tmp_path, "-n", target, settings=settings, fails=True)


def test_a_table_setting_retrains_nothing_and_a_recipe_only_its_own_runs(workflow, tmp_path):
    (tmp_path / "features.h5").touch()
    video = {"video": {"source": "features", "path": "features.h5"}}
    settings = {**SMALL, "opensubtitles": OFF, "vatex": video, "tables": ["mad-pretraining"]}
    for outputs in re.findall(r"^ +output: (.*)", workflow(tmp_path, "-n", settings=settings), re.MULTILINE):
        for path in (tmp_path / name for name in outputs.split(", ")):
            (path.parent if path.suffix else path).mkdir(parents=True, exist_ok=True)
            path.touch()
    workflow(tmp_path, "--touch", "--forceall", settings=settings)  # records each job's params, as if it had run

    changes = {"statistics": {"resamples": 500}, "ranking": {"raters": 3}}
    assert planned(workflow(tmp_path, "-n", settings={**settings, **changes})) == {"make_table": 1, "all": 1}
    translation = {**SMALL["translation"], "recipes": {"conformer": {"training": {"batch_size": 8}}}}
    printed = workflow(tmp_path, "-n", settings={**settings, "translation": translation})
    assert set(re.findall(r"wildcards: run=([^,\n]+)", printed)) == {"en-zh/conformer/none/vatex"}


def test_predictions_become_a_table_and_sheets_become_a_ranking(workflow, tmp_path):
    folder, settings = tmp_path / "results/paper", {**SMALL, "translation": {"models": ["text"]}}
    write_vatex(folder / "corpora/vatex")
    for name in ("mad-pretraining", "human-ranking"):
        write_runs(folder, study_with(**settings), plan_of(name, **settings))
    scores = folder / "translation/en-zh/text/none/vatex/scores"
    expected = (scores / "test.json").read_text()
    shutil.rmtree(scores)
    predictions = scores.parent / "predictions/test.jsonl"
    predictions.write_text(predictions.read_text().replace("}", ', "cut": true}', 3))
    workflow(tmp_path, "results/paper/tables/mad-pretraining.tex", "rating_sheets", *OWN_RULES, settings=settings)
    assert (scores / "test.json").read_text() == expected.replace('"cut": 0', '"cut": 3')
    assert "Text only" in (folder / "tables/mad-pretraining.md").read_text()

    workbook = load_workbook(folder / "ranking/sheets/rater-1.xlsx")
    for row in workbook.active.iter_rows(min_row=5):
        row[3].value = row[5].value = 1  # a fixture, not a rating
    (returned := tmp_path / "resources/ratings/paper").mkdir(parents=True)
    workbook.save(returned / "rater's {final} copy.xlsx")
    workflow(tmp_path, "results/paper/tables/human-ranking.md", *OWN_RULES, settings=settings)
    table, provenance = load_table(folder / "tables/human-ranking.json")
    assert [(row["rank"].value, row["ratings"]) for row in table.rows] == [(1, 36), (1, 36)]
    assert "resources/ratings/paper/rater's {final} copy.xlsx" in provenance["inputs"]
    os.utime(next(returned.iterdir()), (1, 1))  # as when an older file is copied over it
    assert planned(workflow(tmp_path, "-n", "results/paper/tables/human-ranking.md", *OWN_RULES, settings=settings))
