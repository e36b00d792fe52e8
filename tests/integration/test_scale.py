"""The benchmark of the data stages, at a tiny share of the real sizes."""

import subprocess
import sys
from pathlib import Path

import pytest

from vidgloss.artifacts.corpus import Corpus

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize(
    ("part", "rules", "texts"),
    [
        (
            "translation",
            {"import_mad_features", "train_pieces", "tokenize_corpus"},
            {"opensubtitles": 5602, "mad": 140},
        ),
        ("captioning", {"import_features", "caption_vocabulary"}, {"activitynet": 37}),
    ],
)
def test_every_generated_text_is_used_and_every_job_measured(part, rules, texts, tmp_path):
    options = ["--part", part, "--share", "0.0005", "--movie-minutes", "1", "--train", "False", "--cores", "2"]
    command = [sys.executable, "-m", "benchmarks.scale", *options, "--folder", tmp_path / "my scratch"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    rows = [line.strip("| ").split(" | ") for line in done.stdout.splitlines()[2:]]
    assert rules <= {row[0] for row in rows}
    assert all(float(seconds) > 0 and 20 < int(peak) <= int(asked) for _, _, seconds, peak, asked, _ in rows)
    (corpora,) = tmp_path.glob("my scratch/*/results/scale/corpora")
    for name, count in texts.items():
        assert sum(split["texts"] for split in Corpus(corpora / name).splits.values()) == count
