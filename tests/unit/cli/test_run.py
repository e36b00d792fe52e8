import pytest

from vidgloss.cli.main import main
from vidgloss.locations import BUNDLE

PROFILES = BUNDLE / "workflow/profiles"


@pytest.mark.parametrize(
    ("options", "profile"),
    [
        ("-n", PROFILES / "local"),
        ("--workflow-profile slurm", PROFILES / "slurm"),
        ("--workflow-profile=mine", "mine"),
        ("--profile mine", PROFILES / "local"),
        ("--profile site", None),
        ("--executor slurm", None),
    ],
)
def test_the_local_profile_is_for_local_runs(options, profile, tmp_path, monkeypatch):
    for name, text in {"mine": "keep-going: true", "site": "jobs: 9\nexecutor: 'slurm'"}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "config.yaml").write_text(text)
    command = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.execv", lambda _, arguments: command.extend(arguments))
    main(["run", *options.split()])
    assert dict(zip(command, command[1:], strict=False)).get("--workflow-profile") == profile
