import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from vidgloss.engine.jobs import Job
from vidgloss.inspection.doctor import disk, machine
from vidgloss.inspection.doctor.findings import Outlook
from vidgloss.inspection.doctor.inputs import check_inputs
from vidgloss.settings.base import merged
from vidgloss.settings.study import Study

DEFAULTS = yaml.safe_load((Path(__file__).resolve().parents[2] / "workflow/config/paper.yaml").read_text())
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def outlook(*jobs, **settings):
    return Outlook(Study.parse(merged(DEFAULTS, settings), "the test"), list(jobs))


def states(findings):
    return {finding.subject: finding.state for finding in findings}


def test_the_doctor_says_what_is_here_what_will_be_fetched_and_what_is_missing(vidgloss, tmp_path):
    (tmp_path / "resources/vatex").mkdir(parents=True)
    (tmp_path / "resources/vatex/vatex_validation_v1.0.json").write_text("[]")
    (tmp_path / "my.yaml").write_text("vatex: {video: {source: videos, path: my clips}}")
    before = sorted(tmp_path.rglob("*"))
    options = ["--configfile", "my.yaml", "--config", "translation={models: [conformer], masks: [none]}"]
    printed = vidgloss("doctor", *options, cwd=tmp_path, env=NO_GPU, fails=True).stdout
    lines = "\n".join(" ".join(line.split()) for line in printed.splitlines())
    assert "ok resources/vatex/vatex_validation_v1.0.json\n" in lines
    assert "to fetch resources/vatex/vatex_training_v1.0.json https://" in lines
    assert "PROBLEM resources/mad/MAD_train.json Missing" in lines and "github.com/Soldelli/MAD" in lines
    assert "PROBLEM my clips Missing. Put it there, or correct vatex.video.path." in lines
    assert "ok ffmpeg ffmpeg version" in lines and "train_captioner 7" in lines
    assert sorted(tmp_path.rglob("*")) == before


def test_a_mistake_in_the_settings_is_the_doctors_whole_answer(vidgloss, tmp_path):
    done = vidgloss("doctor", "--config", "sedes=3", cwd=tmp_path, env=NO_GPU, fails=True)
    assert done.stderr.startswith("Error: Please correct") and done.stderr.endswith("Did you mean 'seeds'?\n")


def test_a_users_files_and_keys_are_checked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DEEPL_API_KEY", raising=False)
    Path("a.en").touch()
    Path("clips").mkdir()
    own = {"file": {"en": "a.en", "zh": "a.zh"}}
    seen = outlook(
        Job("translate_mad", ["mad"], needed=True),
        Job("store_features", ["results/paper/features/vatex"], ["resources/glove/glove.840B.300d.zip"]),
        corpora={"talks": own},
        translation={"pretraining": ["talks"]},
        vatex={"video": {"source": "videos", "path": "clips"}},
        mad={"translation": {"engine": "deepl"}},
    )
    assert states(check_inputs(seen)) == {
        **{"a.en": "ok", "a.zh": "PROBLEM", "clips": "PROBLEM", "mad": "to fetch", "DEEPL_API_KEY": "PROBLEM"},
        "resources/glove/glove.840B.300d.zip": "note",
    }


@pytest.mark.parametrize("needed", [True, False])
def test_a_broken_program_or_a_small_disk_is_a_problem_only_for_jobs_to_come(needed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("java", "ffmpeg"):
        (tmp_path / name).symlink_to(shutil.which("false"))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(disk.shutil, "disk_usage", lambda folder: SimpleNamespace(free=10**9))
    seen = outlook(*(Job("train_captioner", [f"model{number}"], needed=needed) for number in range(50)))
    programs = states(machine.check_programs(seen))
    assert (programs["ffmpeg"], programs["java"]) == ("note", "PROBLEM" if needed else "note")
    assert states(disk.check_disk(seen)) == {"results": "PROBLEM" if needed else "ok"}


def test_gpus_that_pytorch_cannot_use_are_a_problem(monkeypatch):
    monkeypatch.setattr(machine, "visible_gpus", lambda: ["0"])
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert states(machine.check_hardware(outlook()))["GPU 0"] == "PROBLEM"


def test_a_finished_study_has_no_jobs_to_come(vidgloss, workflow, tmp_path):
    (tmp_path / "resources/vatex").mkdir(parents=True)
    entries = [{"videoID": f"v{n}_000000_000010", "enCap": ["a dog"] * 5, "chCap": ["狗"] * 5} for n in range(6)]
    (tmp_path / "resources/vatex/vatex_validation_v1.0.json").write_text(json.dumps(entries))
    workflow(tmp_path, settings={"tables": ["dataset-sizes"]}, preset="vatex-small")
    done = vidgloss("doctor", "--preset", "vatex-small", "--configfile", "settings.yaml", cwd=tmp_path, env=NO_GPU)
    assert "Jobs to come: 0 of" in done.stdout and "Nothing stands in the way" in done.stdout
