"""A published model on a real clip, and a tiny one in a study."""

import json
import os
from pathlib import Path

import pytest
from shot_videos import shots_video
from tiny_image_text import save_image_text

from vidgloss import load_model, read_predictions

ROOT = Path(__file__).parents[2]


def test_a_real_clip_gets_a_fitting_caption_before_it_ends(vidgloss, real_data):
    clip = real_data / "activitynet/clips/v_GGSY1Qvo990.mp4"  # 18 s of a woman who lifts a barbell
    done = vidgloss("caption", "hf:HuggingFaceTB/SmolVLM2-256M-Video-Instruct", clip, "--format", "jsonl")
    (caption,) = map(json.loads, done.stdout.splitlines())
    assert caption["fired"] and caption["start"] == 0 and caption["emitted"] < 9
    assert "lifting" in caption["text"] and ("barbell" in caption["text"] or "weight" in caption["text"])


def test_a_studys_rows_are_what_the_model_says_live(workflow, tmp_path):
    save_image_text(tmp_path / "tiny")
    lines = ["video,start,end,caption,split"]
    for seed, split in enumerate(["train", "validation", "test"]):
        shots_video(tmp_path / f"videos/{split}.mkv", [4, 3], seed)
        lines += [f"{split},{start},{end},word{seed} at {start},{split}" for start, end in [(0, 4), (3.3, 7)]]
    (tmp_path / "events.csv").write_text("\n".join(lines))
    (package := tmp_path / "site/mine-1.dist-info").mkdir(parents=True)
    (package / "METADATA").write_text("Name: mine\nVersion: 1\n")
    entries = "example = vidgloss_example:COMPONENTS\nmine = own_components:COMPONENTS"
    (package / "entry_points.txt").write_text(f"[vidgloss.components]\n{entries}\n")
    paths = [package.parent, ROOT / "examples/plugin", ROOT / "tests", *filter(None, [os.environ.get("PYTHONPATH")])]
    captioning = {
        "corpus": "events",
        "video": {"source": "videos", "path": "videos", "encoder": "colour"},
        "pretrained": {"tiny": {"model": "tiny", "prompt": "word9", "interval": 1}},
        "policies": ["third-row"],
        "latencies": [0.6],
        "shards": 1,
    }
    settings = {"corpora": {"events": {"file": "events.csv"}}, "captioning": captioning}
    folder = "results/own/captioning/pretrained/tiny/predictions"
    workflow(tmp_path, folder, settings=settings, preset="own", env={"PYTHONPATH": os.pathsep.join(map(str, paths))})

    captioner = load_model(tmp_path / "tiny")
    for system in ("whole", "agreement-0.6"):
        rows = read_predictions(tmp_path / folder / f"{system}.jsonl")
        options = {"policy": rows.attrs["policy"], "threshold": rows.attrs["threshold"] or 0}
        live = captioner.caption(
            tmp_path / "videos/test.mkv", [(0, 4), (3.3, 7)], prompt="word9", interval=1, **options
        )
        assert [caption[:3] for caption in live] == [*zip(rows["start"], rows["emitted"], rows["text"], strict=True)]
    for system, emitted in {"seconds-0.6": [2.2, 5.6], "third-row": [2.2, 4.6]}.items():
        assert [*read_predictions(tmp_path / folder / f"{system}.jsonl")["emitted"]] == pytest.approx(emitted)
