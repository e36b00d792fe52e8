"""Policies come from another package by its entry point, and a finished study gives them rows."""

import os
from pathlib import Path

import yaml

from vidgloss import read_predictions, read_table


def test_a_users_policies_get_rows_and_train_nothing(vidgloss, released_study, tmp_path):
    (package := tmp_path / "site/own_components-1.dist-info").mkdir(parents=True)
    (package / "METADATA").write_text("Name: own-components\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[vidgloss.components]\nmine = own_components:COMPONENTS\n")
    paths = [str(package.parent), str(Path(__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
    settings = yaml.safe_load((file := released_study / "settings.yaml").read_text())
    settings["captioning"]["policies"] = ["third-row", "steady"]
    settings["models"] = {"student": {"detector": {"labels": "accuracy"}}}  # as the study was trained
    file.write_text(yaml.safe_dump(settings))
    study = released_study / "results/own"
    weights = {path: path.read_bytes() for path in study.glob("captioning/*/*/model/model.safetensors")}

    options = "--preset", "own", "--configfile", file.name
    vidgloss("run", "results/own/report.html", *options, cwd=released_study, env={"PYTHONPATH": os.pathsep.join(paths)})

    table = read_table(study / "tables/caption-latency").groupby("method")
    third, steady = (table.get_group(f"{label} (visual only)") for label in ("Third row", "Steady draft"))
    assert [*steady["target"]] == [*table.get_group("Proposed (visual only)")["target"]]
    said = read_predictions(study / "captioning/visual/teacher/predictions/third-row.jsonl")
    assert abs(third["seconds"].item() - (said["emitted"] - said["start"]).mean()) < 1e-9
    assert "Speaks once drafts agree." in (study / "report.html").read_text()
    assert weights and all(path.read_bytes() == before for path, before in weights.items())
