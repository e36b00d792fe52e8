import gc
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from warm_start import run_warm

ROOT = Path(__file__).resolve().parents[1]

gc.set_threshold(200_000)  # importing large libraries sets off many vain collections


@pytest.fixture(scope="session")
def real_data():
    """The folder of real samples, which is no part of the project."""
    folder = Path(os.environ.get("VIDGLOSS_TEST_DATA", ROOT.parent / "shared" / "data")).resolve()
    if not folder.is_dir():
        pytest.skip("no real samples: set VIDGLOSS_TEST_DATA to their folder")
    return folder


def checked(done, fails):
    assert (done.returncode != 0) == fails, done.stdout[-3000:] + done.stderr[-6000:]
    assert "Traceback" not in done.stderr, done.stderr[-6000:]
    return done


@pytest.fixture(scope="session")
def vidgloss():
    """Run the real command. Returns the finished process; `fails=True` expects a message and no traceback."""

    def run(*arguments, cwd=None, stdin=None, fails=False, env=None):
        command = [sys.executable, "-m", "vidgloss", *map(str, arguments)]
        environment = {**os.environ, **(env or {})}
        done = subprocess.run(command, cwd=cwd, input=stdin, env=environment, capture_output=True, encoding="utf-8")
        return checked(done, fails)

    return run


@pytest.fixture(scope="session")
def workflow(vidgloss):
    """Run the workflow in `folder`, with `settings` on top of a preset's. Returns all that it printed."""

    def run(folder, *arguments, settings=None, preset="paper", fails=False, env=None, verbose=True):
        (folder / "settings.yaml").write_text(yaml.safe_dump(settings or {}))
        options = ["--configfile", "settings.yaml", "--preset", preset, *["--verbose"] * verbose]
        options += ["--max-threads", "1"]  # as tests share the cores. A test's own option replaces it
        if "PYTHONPATH" in (env or {}):
            done = vidgloss("run", *options, *arguments, cwd=folder, fails=fails, env=env)
        else:
            done = checked(run_warm(["run", *options, *map(str, arguments)], folder, os.environ | (env or {})), fails)
        return done.stdout + done.stderr

    return run


@pytest.fixture
def released_study(tmp_path):
    """A folder in which version 0.2.0 has run a tiny study of generated data, with its settings.yaml and dates."""
    shutil.unpack_archive(ROOT / "tests/fixtures/study-0.2.0.tar.xz", folder := tmp_path / "released")
    return folder
