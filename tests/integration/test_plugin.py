"""The example plug-in is installed as a package of its own, and a study runs on its three components."""

import json
import subprocess
import sys
from pathlib import Path

import ffmpeg
import yaml

from vidgloss.artifacts.tables import load_table
from vidgloss.media.ffmpeg import find_ffmpeg

PLUGIN = Path(__file__).resolve().parents[2] / "examples/plugin"
COLOURS = {"red": "rot", "green": "grün", "blue": "blau"}
TRAINING = {"max_epochs": 30, "validate_every": 30, "batch_size": 9, "warmup_steps": 2, "learning_rate": 0.03}
TINY = {"width": 16, "heads": 2, "feed_forward": 16, "text_layers": 1, "decoder_layers": 1}


def test_a_study_trains_scores_inspects_and_reports_with_a_plug_in(workflow, vidgloss, tmp_path):
    assert sum(len(path.read_text().splitlines()) for path in [*PLUGIN.glob("*.toml"), *PLUGIN.glob("*/*.py")]) < 150
    subprocess.run([sys.executable, "-m", "pip", "install", "--target", tmp_path / "site", PLUGIN], check=True)
    installed = {"PYTHONPATH": str(tmp_path / "site")}

    (tmp_path / "clips").mkdir()
    rows = ["video,en,de"]
    for number in range(45):
        colour = list(COLOURS)[number % 3]
        video = ffmpeg.input(f"color={colour}:size={32 + 2 * number}x32:duration=1", format="lavfi")
        video.output(str(tmp_path / f"clips/{number}.mp4")).run(find_ffmpeg(), quiet=True)
        rows.append(f"{number},what colour is it,{COLOURS[colour]} ist das Auto")
    (tmp_path / "cars.csv").write_text("\n".join(rows), encoding="utf-8")
    (tmp_path / "mine.yaml").write_text(
        yaml.safe_dump({"extends": "text", "architecture": {"kind": "gru", "width": 24}})
    )
    video = {"source": "videos", "path": "clips", "encoder": "colour", "shards": 1}
    settings = {
        "threads": 1,
        "corpora": {"cars": {"file": "cars.csv", "video": video, "held_out_share": 0.2, "overlap": "keep"}},
        "models": {"text": {"architecture": TINY, "training": TRAINING}, "mine": "mine.yaml"},
        "translation": {"corpus": "cars", "pair": "en-de", "models": ["text", "mine"], "metrics": ["exact", "chrf"]},
    }
    refusal = workflow(tmp_path, preset="own", settings=settings, fails=True)
    assert "Unknown encoder 'colour'" in refusal and "Unknown metric 'exact'" in refusal
    assert "Exact" in workflow(tmp_path, preset="own", settings=settings, env=installed, verbose=False)

    study, run = tmp_path / "results/own", tmp_path / "results/own/translation/en-de/mine/none/cars"
    text, mine = load_table(study / "tables/comparison.json")[0].rows
    assert mine["model"] == "mine" and mine["exact"].value == 100 > text["exact"].value
    assert mine["delta_exact"].value == 100 - text["exact"].value
    assert load_table(study / "tables/video-reliance.json")[0].rows[1]["exact"].value < 100
    assert json.loads((study / "features/cars/features.json").read_text())["spec"]["width"] == 3
    assert all(word in (study / "report.html").read_text() for word in ("Exact", "equal a reference", "Width 24"))

    def printed(*arguments, **options):
        return vidgloss(*arguments, env=installed, **options).stdout

    assert all(f"\n  {name} " in printed("list") for name in ("gru", "colour", "exact", "conformer", "detector"))
    assert all(word in printed("inspect", run / "model") for word in ("gru", "colour"))
    assert "Exact" in printed("inspect", run / "scores/test.json")
    translated = printed("translate", run / "model", "--video", tmp_path / "clips/2.mp4", stdin="what colour is it")
    assert translated == "blau ist das Auto\n"
