import os
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PRIVATE_MOUNTS = ["unshare", "--map-root-user", "--mount"]
LONGEST_FIRST = ["demo", "test_real_clip", "test_comet", "test_kills", "test_slurm", "test_captioning"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes all the tests that share the demo or the wheel, and each other file stays together.

    Long groups start first, so that no core is idle at the end.
    """

    def group(item):
        return item.path.stem if {"demo", "installed_wheel"}.isdisjoint(item.fixturenames) else "demo"

    for item in items:
        item.add_marker(pytest.mark.xdist_group(group(item)))
    items.sort(key=lambda item: [*LONGEST_FIRST, group(item)].index(group(item)))


def check(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stdout[-3000:] + done.stderr[-6000:]
    return done.stdout + done.stderr


@pytest.fixture(scope="session")
def private_mounts():
    """What to put before a command so that it may mount things for itself, or None where that is not allowed."""
    trial = subprocess.run(["sh", "-c", f"{' '.join(PRIVATE_MOUNTS)} mount -t tmpfs none /mnt"], capture_output=True)
    return None if trial.returncode else PRIVATE_MOUNTS


@dataclass
class Installation:
    """An environment that holds vidgloss alone, and borrows this one's libraries. Both paths have a space."""

    folder: Path
    private_mounts: list[str] | None

    @property
    def packages(self):
        return Path(sysconfig.get_path("purelib", vars={"base": str(self.folder)}))

    def install(self, requirement):
        check(sys.executable, "-m", "venv", "--without-pip", self.folder)
        check(sys.executable, "-m", "pip", "--python", self.folder / "bin/python", "install", "--no-deps", requirement)
        (libraries := self.folder.with_name("their libraries")).symlink_to(sysconfig.get_path("purelib"))
        (self.packages / "libraries.pth").write_text(str(libraries))
        return self

    def state(self):
        return {path: (path.lstat().st_size, path.lstat().st_mtime_ns) for path in self.folder.rglob("*")}

    def run(self, *arguments, cwd):
        """Run its `vidgloss`, which must write nothing into it. Where mounts are allowed, it cannot."""
        command = [self.folder / "bin/vidgloss", *arguments]
        if self.private_mounts:
            read_only = 'mount --bind -o ro "$0" "$0" && ! test -w "$0" && exec "$@"'
            command = [*self.private_mounts, "sh", "-c", read_only, self.folder, *command]
        before = self.state()
        printed = check(*command, cwd=cwd, env={**os.environ, "PYTHONPATH": ""})
        assert self.state() == before
        return printed


@pytest.fixture(scope="session")
def install(tmp_path_factory, private_mounts):
    def install(requirement):
        return Installation(tmp_path_factory.mktemp("installed") / "an environment", private_mounts).install(
            requirement
        )

    return install


@pytest.fixture(scope="session")
def installed_wheel(install, tmp_path_factory):
    check(sys.executable, "-m", "build", "--wheel", "--outdir", folder := tmp_path_factory.mktemp("wheel"), ROOT)
    return install(*folder.glob("*.whl"))


@pytest.fixture(scope="session")
def demo(request, tmp_path_factory):
    """The folder of a demo that the installed wheel has run. VIDGLOSS_DEMO names a finished one to use instead."""
    if finished := os.environ.get("VIDGLOSS_DEMO"):
        return Path(finished).resolve()
    (folder := tmp_path_factory.mktemp("demo") / "a demo").mkdir()
    request.getfixturevalue("installed_wheel").run("run", "--preset", "demo", cwd=folder)
    return folder / "results/demo"
