import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def real_data():
    """The folder of real samples, which is no part of the project."""
    folder = Path(os.environ.get("VIDGLOSS_TEST_DATA", ROOT.parent / "shared" / "data")).resolve()
    if not folder.is_dir():
        pytest.skip("no real samples: set VIDGLOSS_TEST_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def vidgloss():
    """Run the real command. Returns the finished process; `fails=True` expects a message and no traceback."""

    def run(*arguments, cwd=None, stdin=None, fails=False, env=None):
        command = [sys.executable, "-m", "vidgloss", *map(str, arguments)]
        environment = {**os.environ, **(env or {})}
        done = subprocess.run(command, cwd=cwd, input=stdin, env=environment, capture_output=True, encoding="utf-8")
        assert (done.returncode != 0) == fails, done.stdout[-3000:] + done.stderr[-6000:]
        assert "Traceback" not in done.stderr, done.stderr[-6000:]
        return done

    return run


@pytest.fixture(scope="session")
def workflow(vidgloss):
    """Run the workflow in `folder`, with `settings` on top of a preset's. Returns all that it printed."""

    def run(folder, *arguments, settings=None, preset="paper", fails=False, env=None, verbose=True):
        (folder / "settings.yaml").write_text(yaml.safe_dump(settings or {}))
        options = ["--configfile", "settings.yaml", "--preset", preset, *["--verbose"] * verbose]
        done = vidgloss("run", *options, *arguments, cwd=folder, fails=fails, env=env)
        return done.stdout + done.stderr

    return run


@pytest.fixture
def released_study(tmp_path):
    """A folder in which version 0.2.0 has run a tiny study of generated data, with its settings.yaml and dates."""
    shutil.unpack_archive(ROOT / "tests/fixtures/study-0.2.0.tar.xz", folder := tmp_path / "released")
    return folder
