"""A finished study of version 0.2.0 is upgraded, copied, changed and changed back, and no model is trained twice."""

import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest
import yaml

from vidgloss.artifacts.model import read_model_card
from vidgloss.artifacts.tables import Estimate, load_table
from vidgloss.settings.base import merged

LSTM = "translation/en-de/lstm/none/talks"


def models(study):
    """A card holds its training's time, so a model that was trained again shows."""
    folders = study.glob("[tc]*/**/model")
    return {
        str(path.relative_to(study)): (read_model_card(path).training, (path / "model.safetensors").read_bytes())
        for path in folders
    }


def values(study):
    tables = {name: load_table(study / f"tables/{name}.json")[0] for name in ("comparison", "caption-latency")}
    return {
        (name, row.get("method") or number, key): cell.value if isinstance(cell, Estimate) else cell
        for name, table in tables.items()
        for number, row in enumerate(table.rows)
        for key, cell in row.items()
        if not key.startswith("p_")  # which now come from whole videos
    }


def lstm_with(**changes):
    return {"translation": {"recipes": {"lstm": changes}}}


def test_no_model_is_trained_twice(released_study, workflow, vidgloss, tmp_path):
    settings, study = yaml.safe_load((released_study / "settings.yaml").read_text()), released_study / "results/own"
    settings["models"] = {"student": {"detector": {"labels": "accuracy"}}}  # the changelog's upgrade step
    first, scores = models(study), values(study)

    def run(*arguments, changes=None, folder=released_study):
        return workflow(folder, *arguments, preset="own", settings=merged(settings, changes or {}), verbose=False)

    printed = run()
    assert len(first) == 5 and models(study) == first and values(study).items() >= scores.items()
    assert "not trained again" in printed and len(printed.splitlines()) < 80
    assert re.search(r"LSTM baseline +No pretraining +9\.6 \[", printed)

    (table := study / "tables/comparison.tex").unlink()
    assert "Running 1 job " in run() and table.exists()

    # Under another name, without dates, the cache or Snakemake's records.
    shutil.copytree(released_study, copy := tmp_path / "copy", ignore=shutil.ignore_patterns("results", ".snakemake"))
    (copy / "results").mkdir()
    subprocess.run(["cp", "-r", study, copy / "results/renamed"], check=True)
    assert "Nothing to be done" in run(changes={"study": "renamed"}, folder=copy)
    run(f"results/renamed/{LSTM}/model", changes={"study": "renamed", **lstm_with(search={"beam": 1})}, folder=copy)
    assert models(copy / "results/renamed") == first
    assert read_model_card(copy / f"results/renamed/{LSTM}/model").recipe["search"]["beam"] == 1

    predictions, details = f"results/own/{LSTM}/predictions/test.jsonl", study / LSTM / "predictions/test.json"
    timed = details.read_bytes()
    run(predictions, changes=lstm_with(training={"max_epochs": 1}))
    assert read_model_card(study / LSTM / "model").training.epochs == 1
    run()
    assert models(study) == first and details.read_bytes() == timed

    assert f"an earlier own/{LSTM}/model" in vidgloss("clean", "--delete", cwd=released_study).stdout
    assert "Nothing to be done" in run()
    run(f"results/own/{LSTM}/model", "--force")
    assert [name for name, model in models(study).items() if model != first[name]] == [f"{LSTM}/model"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_terminal_shows_a_training_and_a_signal_stops_it_with_its_state(number, released_study):
    endless = lstm_with(training={"max_epochs": 10**6, "patience": 10**6, "validate_every": 2})
    (released_study / "more.yaml").write_text(yaml.safe_dump(endless))
    options = [f"results/own/{LSTM}/model", "--preset", "own", "--configfile", "settings.yaml", "more.yaml"]
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [sys.executable, "-m", "vidgloss", "run", *options],
        cwd=released_study,
        env={**os.environ, "TERM": "xterm", "COLUMNS": "200"},
        stdout=terminal,
        stderr=terminal,
    ) as run:
        os.close(terminal)
        shown, deadline = b"", time.monotonic() + 600
        try:
            while not re.search(
                rb"lstm/none/talks: epoch \d+ of 1000000, validation chrF [\d.]+, up to .* left", shown
            ):
                assert time.monotonic() < deadline, shown[-3000:]
                shown += os.read(screen, 4096)
        finally:
            run.send_signal(number)  # to it alone, and not to its jobs
        with suppress(OSError):
            while True:
                shown += os.read(screen, 4096)
    assert run.returncode and re.search(rb"\d+ of \d+ jobs done", shown) and b"The run was stopped" in shown
    assert (
        "stopped at step"
        in (released_study / "results/own/logs/train_translator/en-de/lstm/none/talks.log").read_text()
    )
    assert len([*(released_study / "results/own" / LSTM).glob("resume/*.pt")]) == 1
