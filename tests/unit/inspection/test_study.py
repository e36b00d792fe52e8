import shutil
import time
from pathlib import Path

import pytest

from vidgloss.artifacts.files import write_text
from vidgloss.artifacts.model import write_history
from vidgloss.engine.jobs import Job, JobRecord, hash_files
from vidgloss.inspection.kinds import describe
from vidgloss.inspection.study import job_states

STUDY = "results/s"
FILES = {"prepare": f"{STUDY}/corpus", "train": f"{STUDY}/run/model", "table": f"{STUDY}/tables/t.md"}
INPUTS = {"prepare": ["data.txt", "weights"], "train": [FILES["prepare"]], "table": [FILES["train"]]}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make("data.txt", "weights", "settings.yaml")


def make(*names, text=""):
    for name in names:
        time.sleep(0.01)  # longer than a tick of the file system's clock
        write_text(Path(name), text)


def plan(folder, needed, rules=FILES, settings="same"):
    time.sleep(0.01)
    jobs = [
        Job(rule, [FILES[rule]], INPUTS[rule], ["weights"], f"{STUDY}/{rule}.log", rule in needed) for rule in rules
    ]
    record = JobRecord(folder / STUDY, STUDY, False, settings, hash_files(["settings.yaml"]), jobs)
    record.store(whole_study=rules is FILES)


def states(folder):
    return list(job_states(JobRecord.read(folder / STUDY)).values())


@pytest.fixture
def finished(tmp_path):
    plan(tmp_path, FILES)
    make(*(name for rule, output in FILES.items() for name in (f"{STUDY}/{rule}.log", output)))
    assert states(tmp_path) == ["done"] * 3
    return tmp_path


def test_a_study_goes_from_pending_through_training_to_failure(tmp_path):
    plan(tmp_path, FILES)
    assert states(tmp_path) == ["pending"] * 3
    make(FILES["prepare"], f"{STUDY}/train.log")
    assert states(tmp_path) == ["done", "started", "pending"]
    write_history(tmp_path / STUDY / "run/resume", [{"epoch": 1, "loss": 3.5, "chrf": 9.5}, {"epoch": 2, "loss": 2.5}])
    assert "run/model  epoch 2, loss 2.5, chrf 9.5" in describe(tmp_path / STUDY)
    make(f"{STUDY}/train.log", text="12:00 Error: it diverged.\n")
    assert states(tmp_path) == ["done", "failed", "pending"]
    assert "Error: it diverged. (train.log)" in describe(tmp_path / STUDY)


def test_outputs_that_snakemake_means_to_replace_are_stale(finished):
    plan(finished, ["train", "table"])
    assert states(finished) == ["done", "stale", "stale"]
    make(FILES["train"])
    assert states(finished) == ["done", "done", "stale"]
    assert "tables/t.md  stale" in describe(finished / STUDY)


def test_a_changed_input_makes_all_that_rests_on_it_stale_until_snakemake_clears_it(finished):
    make("weights")
    assert states(finished) == ["done"] * 3
    make("data.txt")
    assert states(finished) == ["stale"] * 3
    plan(finished, [])  # it found the content unchanged
    assert states(finished) == ["done"] * 3


def test_a_run_of_one_target_keeps_the_rest_of_the_plan_if_the_settings_are_the_same(finished):
    plan(finished, ["prepare"], ["prepare"])
    assert states(finished) == ["stale"] * 3
    plan(finished, [], ["prepare"], settings="other")
    assert states(finished) == ["done"]
    assert "tables/t.md  not in this plan" in describe(finished / STUDY)


def test_edited_settings_are_named(finished):
    make("settings.yaml", text="seed: 2")
    shown = describe(finished / STUDY)
    assert "Edited since then: settings.yaml" in shown and "tables/t.md  done before the edit" in shown


def test_a_deleted_intermediate_spoils_nothing_and_a_copy_reads_alike(finished, tmp_path_factory):
    (finished / FILES["prepare"]).unlink()
    copy = tmp_path_factory.mktemp("elsewhere")
    shutil.move(finished / STUDY, copy / STUDY)
    assert states(copy) == ["pending", "done", "done"]
