"""A small study on a real Slurm whose node has stand-in GPUs and no network."""

import random
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
RUN = "results/own/translation/en-de/text/none/talks"
ARCHITECTURE = {"width": 16, "heads": 2, "feed_forward": 32, "text_layers": 1, "decoder_layers": 1}
TRAINING = {"max_epochs": 60, "validate_every": 60, "batch_size": 16}
RECIPE = {"architecture": ARCHITECTURE, "training": TRAINING, "search": {"beam": 1, "max_tokens": 8}}
SETTINGS = {
    "threads": 1,
    "corpora": {"talks": {"file": "talks.csv"}},
    "translation": {"corpus": "talks", "pair": "en-de", "recipes": {"transformers": RECIPE}},
}


class ToySlurm:
    def __init__(self, script):
        (self.first_process,) = psutil.Process(script.pid).children()

    def command(self, *command, cwd="/"):
        inside = ["nsenter", f"--target={self.first_process.pid}", "--net", "--mount", "--pid", "-W", cwd]
        return [*inside, "env", "SLURM_CONF=/etc/slurm/toy.conf", *command]

    def __call__(self, *command):
        return subprocess.check_output(self.command(*command), text=True).strip()

    def process(self, program):
        processes = self.first_process.children(recursive=True)
        return next(process for process in processes if "".join(process.cmdline()[1:2]).endswith(f"/{program}.py"))

    def jobs(self):
        """Those that Snakemake submitted, oldest first."""
        fields = ("JobID", "Comment", "State", "Partition", "RestartCnt", "MinMemory", "NumCPUs")
        names = ("id", "rule", "state", "partition", "restarts", "memory", "cores")
        lines = self("squeue", "-h", "--states=all", "--sort=i", "-O", ",".join(f"{field}:|" for field in fields))
        jobs = [SimpleNamespace(**dict(zip(names, line.split("|"), strict=False))) for line in lines.splitlines()]
        for job in jobs:
            job.rule = re.sub("^rule_|_wildcards_.*", "", job.rule)
        return [job for job in jobs if job.partition != "urgent"]


@pytest.fixture(scope="module")
def slurm():
    if lacking := [name for name in ("slurmctld", "slurmd", "munged", "ip", "nsenter") if not shutil.which(name)]:
        pytest.skip(f"no {', '.join(lacking)}: install slurm-wlm, munge and iproute2")
    if subprocess.run(["unshare", "--net", "--mount", "--pid", "--fork", "true"], capture_output=True).returncode:
        pytest.skip("a private Slurm needs root, and namespaces")
    command = ["bash", ROOT / "tests/integration/toy_slurm.sh", "sh", "-c", "echo ready; cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as script:
        assert script.stdout.readline() == "ready\n"
        yield ToySlurm(script)


def write_study(folder):
    chance = random.Random(1)
    sentences = {" ".join(chance.choices(["red", "green", "car", "dog", "runs", "big"], k=5)) for _ in range(200)}
    folder.mkdir()
    (folder / "talks.csv").write_text("en,de\n" + "".join(f"{text},{text[::-1]}\n" for text in sorted(sentences)))
    (folder / "my.yaml").write_text(yaml.safe_dump(SETTINGS))


def write_site(folder):
    """The profile that docs/cluster.md shows, but for the account, which needs a database."""
    blocks = dict(re.findall(r"```yaml\n# site/(\S+)\n(.*?)```", (ROOT / "docs/cluster.md").read_text(), re.DOTALL))
    profile = yaml.safe_load(blocks["config.yaml"]) | {"slurm-init-seconds-before-status-checks": 1}
    del profile["default-resources"]
    folder.mkdir()
    (folder / "config.yaml").write_text(yaml.safe_dump(profile))
    (folder / "partitions.yaml").write_text(blocks["partitions.yaml"])


def test_a_training_that_is_cancelled_and_preempted_ends_as_an_undisturbed_one(slurm, vidgloss, tmp_path):
    folder, printed = tmp_path / "a study", tmp_path / "printed.txt"
    write_study(folder)
    write_site(folder / "site")
    study = ["--preset", "own", "--configfile", "my.yaml", "--config", "tokenizer={pieces: 300}", "--verbose"]
    on_slurm = [*study, "--workflow-profile", "slurm", "--profile", "site"]
    command = [sys.executable, "-m", "vidgloss", "run", f"{RUN}/model", *on_slurm, "--resources", "gpu=0"]
    with printed.open("w") as file:
        run = subprocess.Popen(slurm.command(*command, cwd=folder), stdout=file, stderr=file)

    def wait_until(condition):
        deadline = time.monotonic() + 900
        while not condition():
            assert run.poll() is None and time.monotonic() < deadline, printed.read_text()[-6000:]
            time.sleep(0.05)

    def epochs():
        history = folder / RUN / "resume/history.tsv"
        return len(history.read_text().splitlines()) if history.exists() else 0

    def interrupt(*command):
        """Hold the training still, so that it cannot finish first. Returns the step at which it saved."""
        before = epochs()
        wait_until(lambda: epochs() > before)
        training, job = slurm.process("train_translator"), slurm.jobs()[-1]
        assert training.environ()["CUDA_VISIBLE_DEVICES"] == ""
        with (folder / RUN.replace("/translation/", "/logs/train_translator/")).with_suffix(".log").open() as log:
            training.send_signal(signal.SIGSTOP)
            slurm(*(part.format(job=job.id) for part in command))  # Slurm sends SIGCONT before SIGTERM
            wait_until(lambda: not training.is_running())
            return re.search(r"stopped at step (\d+)", log.read())[1]

    wait_until(lambda: "has been submitted" in printed.read_text())
    (folder / "my.yaml").write_text(yaml.safe_dump(SETTINGS | {"seed": 2}))  # too late for this run
    cancelled_at = interrupt("scancel", "{job}")
    preempted_at = interrupt("sbatch", "--partition=urgent", "--exclusive", "--output=/dev/null", "--wrap=true")
    wait_until(lambda: slurm.jobs()[-1].state == "PENDING")
    slurm("scontrol", "update", f"JobId={slurm.jobs()[-1].id}", "StartTime=now")  # Slurm would wait two minutes
    assert run.wait() == 0, printed.read_text()[-6000:]

    *others, first, second = slurm.jobs()
    assert (first.rule, first.state, first.restarts) == ("train_translator", "CANCELLED", "0")
    assert (second.rule, second.state, second.restarts) == ("train_translator", "COMPLETED", "1")
    assert int(second.memory[:-1]) == 2 * int(first.memory[:-1]) and second.partition == "cpu"
    assert {(job.state, job.partition, job.cores) for job in others} == {("COMPLETED", "cpu", "1")}
    log = next((folder / "results/own/logs/train_translator").rglob("*.log")).read_text()
    assert int(cancelled_at) < int(preempted_at) and re.search(rf"going on from epoch \d+, step {preempted_at}\n", log)

    # A job that is given one of the stand-in GPUs cannot use it.
    (folder / "my.yaml").write_text(yaml.safe_dump(SETTINGS))
    command = [sys.executable, "-m", "vidgloss", "run", f"{RUN}/predictions/test.jsonl", *on_slurm, "--retries", "0"]
    done = subprocess.run(slurm.command(*command, cwd=folder), capture_output=True, text=True)
    (job,) = slurm.jobs()[len(others) + 2 :]
    assert (job.rule, job.state, job.partition) == ("predict_translations", "FAILED", "gpu")
    assert done.returncode and "cannot use the GPU" in done.stderr

    # Off the cluster, only what is forced runs again, and an undisturbed training gives the same weights.
    weights = next((folder / RUN / "model").glob("*.safetensors"))
    disturbed = weights.read_bytes()
    done = vidgloss("run", f"{RUN}/model", *study, "--force", cwd=folder, env={"CUDA_VISIBLE_DEVICES": ""})
    assert re.search(r"total +1\n", done.stderr) and weights.read_bytes() == disturbed
