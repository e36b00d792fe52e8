"""A small study is killed again and again, and must end with the tables of a run that nobody disturbed."""

import os
import random
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import psutil
import yaml
from sample_videos import numbered_video

from vidgloss.artifacts.tables import load_table
from vidgloss.training.resume import MIN_SECONDS_BETWEEN_SAVES

SEED = int(os.environ.get("VIDGLOSS_KILL_SEED", 1))
WORDS = {"red": "rot", "green": "grün", "cars": "Autos", "dogs": "Hunde", "run": "laufen", "wait": "warten"}
RECIPE = {
    "architecture": {"width": 16, "heads": 2, "feed_forward": 32, "text_layers": 1, "decoder_layers": 1},
    "training": {"max_epochs": 4, "validate_every": 2, "batch_size": 8},
    "search": {"beam": 1, "max_tokens": 8},
}
LONG = {"training": {"max_epochs": 20, "validate_every": 10}}  # so that it can be caught on the way
SETTINGS = {
    "threads": 1,
    "tables": ["comparison", "dataset-sizes"],
    "corpora": {
        "t": {"file": "t.tsv", "video": {"source": "videos", "path": "videos", "encoder": "logmel", "shards": 1}}
    },
    "translation": {"corpus": "t", "pair": "en-de", "recipes": {"transformers": RECIPE, "transformer": LONG}},
}
RUNS = "results/own/translation/en-de"
TEXT, VIDEO = (f"{RUNS}/{model}/none/t/model" for model in ("text", "transformer"))


def write_study(folder):
    chance, lines = random.Random(0), ["video\ten\tde"]
    for number in range(10):
        numbered_video(folder / f"videos/{number}.mp4", 1, tone=200 + 100 * number)
        for words in (chance.choices(list(WORDS), k=5) for _ in range(16)):
            lines.append(f"{number}\t{' '.join(words)}\t{' '.join(map(WORDS.get, words))}")
    (folder / "t.tsv").write_text("\n".join(lines), encoding="utf-8")
    (folder / "settings.yaml").write_text(yaml.safe_dump(SETTINGS))
    (folder / "tmp").mkdir()


class Run:
    def __init__(self, folder, *targets):
        command = [sys.executable, "-m", "vidgloss", "run", "--preset", "own", "--configfile", "settings.yaml", "-c1"]
        command.append("--verbose")
        self.log, environment = folder / f"{time.time_ns()}.log", {**os.environ, "TMPDIR": str(folder / "tmp")}
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, *targets], cwd=folder, env=environment, stdout=log, stderr=log, start_new_session=True
            )

    def wait_until(self, condition):
        while not condition() and self.process.poll() is None:
            time.sleep(0.01)
        assert self.process.poll() in (None, 0), self.log.read_text()

    def wait_for(self, pattern, count=1):
        self.wait_until(lambda: len(re.findall(pattern, self.log.read_text())) >= count)
        assert count > 1 or re.search(pattern, self.log.read_text()), self.log.read_text()

    @contextmanager
    def jobs_paused(self):
        jobs = psutil.Process(self.process.pid).children(recursive=True)
        for job in jobs:
            job.suspend()
        try:
            yield
        finally:
            for job in jobs:
                job.resume()

    def kill(self, with_jobs):
        with suppress(ProcessLookupError):
            (os.killpg if with_jobs else os.kill)(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def finish(self):
        assert self.process.wait() == 0, self.log.read_text()


def kill_at_random(folder, chance, times, *targets):
    """Moments are counted in jobs, so that they spread over the study on a machine of any speed."""
    for _ in range(times):
        run = Run(folder, *targets)
        run.wait_for("localrule |Finished jobid", chance.randint(2, 5))
        time.sleep(chance.choice([0, 0.02, 0.5, 1.5]) * chance.random())
        run.kill(with_jobs=chance.random() < 0.5)


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def disturb(folder):
    chance = random.Random(SEED)
    kill_at_random(folder, chance, 4, "results/own/tokenizer/pieces")

    # A training ends after Snakemake's death, so Snakemake repeats its job.
    run = Run(folder, TEXT)
    run.wait_until(lambda: (folder / "results/own/logs/train_translator/en-de/text/none/t.log").exists())
    orphans = psutil.Process(run.process.pid).children(recursive=True)
    run.kill(with_jobs=False)
    while any(map(is_running, orphans)):
        time.sleep(0.05)
    card = (folder / TEXT / "model.json").read_bytes()  # it holds the training's time

    # The other is killed once it has saved its state, which it does by the clock.
    run, resume = Run(folder, VIDEO), (folder / VIDEO).with_name("resume")
    run.wait_until((resume / "history.tsv").exists)
    with run.jobs_paused():
        time.sleep(MIN_SECONDS_BETWEEN_SAVES)
    run.wait_until(lambda: any(resume.glob("[!.]*.pt")))
    run.kill(with_jobs=True)

    # It goes on, and is still there when the run after that one starts.
    run = Run(folder, VIDEO)
    run.wait_for("going on from epoch")
    with run.jobs_paused():
        run.kill(with_jobs=False)
        (run := Run(folder, VIDEO)).wait_for("Stopping a job of a run that has ended")
    run.finish()

    kill_at_random(folder, chance, 3)
    Run(folder).finish()
    assert (folder / TEXT / "model.json").read_bytes() == card


def test_a_study_that_is_killed_at_random_moments_ends_with_the_same_tables(tmp_path):
    calm, killed = folders = tmp_path / "calm", tmp_path / "killed"
    for folder in folders:
        write_study(folder)
    with ThreadPoolExecutor() as pool:
        undisturbed = pool.submit(Run(calm).finish)
        disturb(killed)
        undisturbed.result()

    results = [*calm.glob("results/own/tables/*.[mt]*"), *calm.glob(f"{RUNS}/**/model/model.safetensors")]
    assert len(results) == 8
    for path in results:
        assert path.read_bytes() == (killed / path.relative_to(calm)).read_bytes(), path
    first, second = (load_table(folder / "results/own/tables/comparison.json")[1] for folder in folders)
    assert all(first[part] == second[part] for part in ("sources", "corpora", "jobs", "ids"))
    assert first["sources"].keys() == {"t.tsv", "videos of t"}
    leftovers = [path for name in (".partial-*", "resume", "*.job", "*.run") for path in killed.rglob(name)]
    assert not leftovers
