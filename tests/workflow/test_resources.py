"""What rules ask for, the target `downloads`, and jobs on one machine with stand-in GPUs."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from vidgloss.engine.needs import NEEDS

ROOT = Path(__file__).resolve().parents[2]

# The real rule files that share out a machine, with stand-ins for the programs.
SNAKEFILE = f"""
configfile: "{ROOT}/workflow/config/paper.yaml"
include: "{ROOT}/workflow/rules/common.smk"
include: "{ROOT}/workflow/rules/resources.smk"
pipeline = Path("programs")

rule all:
    input: expand("train{{n}}.json", n=range(6)), "other.json"

rule train:
    output: seen="train{{n}}.json"
    log: "train{{n}}.log"
    threads: gpu_threads(study.threads)
    resources: **needs("train_translator")
    shell: stage("train_translator", output="seen")

rule other:
    output: seen="other.json"
    log: "other.log"
    resources: **needs("prepare_vatex")
    shell: stage("prepare_vatex", output="seen")
"""
PROGRAM = """
import json, os, sys, time
from pathlib import Path
if device := os.environ["CUDA_VISIBLE_DEVICES"]:
    Path(f"busy-{device}").mkdir()  # fails if another job has it
    Path(f"used-{device}").touch()
    deadline = time.monotonic() + 300
    while len(list(Path().glob("used-*"))) < 3:  # so all three must be at work at once
        assert time.monotonic() < deadline
        time.sleep(0.01)
    Path(f"busy-{device}").rmdir()
Path(sys.argv[2]).write_text(json.dumps([device, int(os.environ["OMP_NUM_THREADS"])]))
"""


def test_every_rule_asks_for_what_its_program_needs():
    rules = "\n".join(path.read_text() for path in ROOT.glob("workflow/rules/*.smk"))
    programs = {}
    for name, body in re.findall(r"^ *rule (\w+):\n(.*?)(?=^ *rule\b|^def |\Z)", rules, re.MULTILINE | re.DOTALL):
        if match := re.search(r'shell:\s+stage\(\s*"((\w+) )?(\w+)"', body):
            program = match[3]
            programs[program] = match[2] or program
            assert not match[2] or program in (ROOT / f"pipeline/{match[2]}.py").read_text().rpartition("run_stage(")[2]
            assert f'**needs("{program}")' in body, name
            assert ("localrule: True" in body) == NEEDS[program].network == (not NEEDS[program].minutes), name
            assert name == program or not NEEDS[program].network
    assert programs.keys() == NEEDS.keys() and {*programs.values()} == {
        path.stem for path in ROOT.glob("pipeline/*.py")
    }


def planned(printed):
    """The rule and the resources of each job of a dry run, by its outputs."""
    jobs = re.findall(
        r"^(?:local)?rule (\w+):\n(?:    .*\n)*?    output: (.*)\n(?:    .*\n)*?    resources: (.*)", printed, re.M
    )
    return {output: (rule, dict(re.findall(r"(\w+)=(\d+)", resources))) for rule, output, resources in jobs}


def test_the_target_downloads_does_all_that_needs_the_network_and_needs_no_gpu(workflow, tmp_path):
    settings = {
        "translation": {"models": ["conformer", "pretrained"], "masks": ["none"]},
        "vatex": {"video": {"shards": 2}},
    }
    settings["captioning"] = {"video": {"source": "youtube"}, "shards": 1, "pretrained": {"smol": {"model": "hf:a/b"}}}
    slurm = ["--workflow-profile", "slurm", "--dry-run", "--resources", "runtime=200"]
    everything = planned(workflow(tmp_path, *slurm, settings=settings))
    in_advance = planned(workflow(tmp_path, "downloads", *slurm, settings=settings))

    network = {name for name, need in NEEDS.items() if need.network}
    assert {rule for rule, _ in everything.values()} >= network
    assert {output for output, (rule, _) in everything.items() if rule in network} <= set(in_advance) <= set(everything)
    assert not any("gpu" in resources for _, resources in in_advance.values())
    assert {rule for rule, resources in everything.values() if resources.get("gpu")} == {
        *("extract_features", "estimate_mad_quality", "score_comet", "train_translator", "predict_translations"),
        *("train_captioner", "detect_ends", "predict_captions", "draft_captions"),
    }
    assert max(int(resources.get("runtime", 0)) for _, resources in everything.values()) == 200


def test_jobs_on_one_machine_get_a_gpu_each_and_share_its_cores(tmp_path):
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    (tmp_path / "programs").mkdir()
    for name in ("train_translator", "prepare_vatex"):
        (tmp_path / f"programs/{name}.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "snakemake", "--cores", "12", "--resources", "mem_mb=100000"]
    environment = {**os.environ, "CUDA_VISIBLE_DEVICES": "2,5,7"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]

    trainings = [json.loads(path.read_text()) for path in tmp_path.glob("train*.json")]
    assert len(trainings) == 6 and {(device, threads) for device, threads in trainings} == {
        ("2", 3),
        ("5", 3),
        ("7", 3),
    }
    assert json.loads((tmp_path / "other.json").read_text()) == ["", 1]
