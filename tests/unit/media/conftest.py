import shutil

import pytest


@pytest.fixture(params=["PATH", "imageio-ffmpeg"])
def each_ffmpeg(request, monkeypatch, tmp_path):
    """Run a test with the system's ffmpeg, and with the wheel's, as on a machine that has no other."""
    if request.param == "imageio-ffmpeg":
        monkeypatch.setenv("PATH", str(tmp_path / "no-programs"))
    elif not shutil.which("ffmpeg"):
        pytest.skip("no ffmpeg on PATH")
