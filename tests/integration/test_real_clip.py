"""Real input at the paper's size: two VATEX clips through ViT-L/14, and a Conformer model that learns one by heart."""

import json

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.features import FeatureStore
from vidgloss.artifacts.model import read_model_card
from vidgloss.artifacts.predictions import read_predictions

CAPTIONED, UNCAPTIONED = "Bfyp0C02sko_000248_000258", "G0mjFqytJt4_000152_000162"


def test_a_paper_size_conformer_learns_a_real_clips_captions(workflow, real_data, tmp_path):
    entries = json.loads((real_data / "vatex/validation_2500.json").read_text())
    (captioned,) = (entry for entry in entries if entry["videoID"] == CAPTIONED)
    # The one captioned clip is the training, validation and test split, under three names.
    copies = [f"copy{number}_000000_000010" for number in (1, 2)]
    files = {
        "training": [captioned, {"videoID": UNCAPTIONED, "enCap": [""], "chCap": [""]}],
        "validation": [{**captioned, "videoID": name} for name in copies],
    }
    (folder := tmp_path / "resources/vatex").mkdir(parents=True, exist_ok=True)
    for name, listed in files.items():
        (folder / f"vatex_{name}_v1.0.json").write_text(json.dumps(listed))
    for name, clip in {CAPTIONED: CAPTIONED, UNCAPTIONED: UNCAPTIONED, **dict.fromkeys(copies, CAPTIONED)}.items():
        (folder / f"{name}.mp4").symlink_to(real_data / f"vatex/clips/{clip}.mp4")
    settings = {
        "vatex": {"video": {"source": "videos", "path": "resources/vatex", "shards": 1}},
        **{name: {"enabled": False} for name in ("mad", "opensubtitles", "comet")},
        "translation": {
            "recipes": {"conformer": {"training": {"max_epochs": 120, "validate_every": 20, "patience": 1}}}
        },
    }
    run = "results/paper/translation/en-zh/conformer/none/vatex"
    workflow(tmp_path, f"{run}/predictions/test.jsonl", settings=settings)

    store = FeatureStore(tmp_path / "results/paper/features/vatex")
    assert store.read(CAPTIONED).shape == store.read(UNCAPTIONED).shape == (50, 768)
    assert read_model_card(tmp_path / run / "model").parameters > 70_000_000
    ids = Corpus(tmp_path / "results/paper/corpora/vatex").read("test")["id"].to_pylist()
    assert [row["text"] for row in read_predictions(tmp_path / run / "predictions/test.jsonl", ids)] == captioned[
        "chCap"
    ]
