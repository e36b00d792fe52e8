"""COMET's own Python environment. Its pins cannot be met beside vidgloss's dependencies."""

import logging
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from vidgloss.artifacts.files import digest
from vidgloss.errors import UserError

logger = logging.getLogger(__name__)

# COMET asks for NumPy 1, which has no build for this Python, but gives the same scores with NumPy 2.
# So it is installed without its own list of needs, beside this one.
COMET = "unbabel-comet==2.2.7"
NEEDS = (
    "entmax==1.3",
    "jsonargparse==3.13.1",
    "numpy==2.6.0",
    "pandas==3.1.2",
    "protobuf==4.25.9",
    "pytorch-lightning==2.6.6",
    "sacrebleu==2.6.0",
    "scipy==1.18.1",
    "sentencepiece==0.2.3",
    "setuptools==80.10.2",
    "torch==2.16.0",
    "torchmetrics==0.10.3",
    "transformers==4.57.6",
)
OTHER_WAYS = "set comet.python to an interpreter that has unbabel-comet, or set comet.enabled to false"


def environment_folder(cache: Path) -> Path:
    return cache / "comet" / "environments" / digest(COMET, NEEDS, sys.version_info[:2])


def comet_python(cache: Path) -> list[str]:
    """The command that starts the environment's interpreter. The first call installs it."""
    folder = environment_folder(cache.absolute())
    python, installed = folder / "bin" / "python", folder / "installed"
    command = [str(python), "-E"]  # deaf to PYTHONPATH and the like, which are meant for another environment
    if installed.exists() and python.exists():
        return command
    with FileLock(f"{folder}.lock"):
        if not (installed.exists() and python.exists()):
            logger.info("Installing COMET, about 6 GB, into %s.", folder)
            _run(sys.executable, "-m", "venv", "--clear", folder)
            _run(*command, "-m", "pip", "install", "--no-compile", *NEEDS)
            _run(*command, "-m", "pip", "install", "--no-compile", "--no-deps", COMET)
            installed.touch()
    return command


def _run(*command: str | Path) -> None:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        ending = "\n".join(done.stdout.splitlines()[-10:])
        raise UserError(f"COMET could not be installed:\n{ending}\nRun again, {OTHER_WAYS}.")
