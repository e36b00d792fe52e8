import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def demo(vidgloss, tmp_path_factory):
    """The folder of a finished demo. VIDGLOSS_DEMO names one to use instead of running it."""
    if finished := os.environ.get("VIDGLOSS_DEMO"):
        return Path(finished).resolve()
    folder = tmp_path_factory.mktemp("a demo")
    vidgloss("run", "--preset", "demo", cwd=folder)
    return folder / "results/demo"
