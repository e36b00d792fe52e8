"""Studies of own data, from the user's files to the report. The data is made up, so that the answers are known."""

import random

import numpy as np
import pandas

from vidgloss.artifacts.tables import load_table

COLOURS = {"red": "红色", "green": "绿色", "blue": "蓝色"}
TRAINING = {"max_epochs": 16, "validate_every": 16, "batch_size": 16, "warmup_steps": 2}
TRAINING |= {"learning_rate": 0.02, "finetuning_learning_rate": 0.02}


def coloured_videos(folder, count):
    """Each video's features say its colour."""
    (folder / "features").mkdir()
    colours = {f"{number:03}": random.Random(number).choice(list(COLOURS)) for number in range(count)}
    for name, colour in colours.items():
        np.save(folder / f"features/{name}.npy", np.eye(3)[[list(COLOURS).index(colour)] * 4])
    return colours, {"source": "features", "path": "features", "encoder": "mine", "seconds_per_row": 1}


def test_a_video_model_finds_the_word_that_the_mask_hides(workflow, tmp_path):
    colours, video = coloured_videos(tmp_path, 150)
    rows = [(name, f"car {name} is {colour}", f"这辆车是{COLOURS[colour]}的") for name, colour in colours.items()]
    pandas.DataFrame(rows, columns=["video", "en", "zh_TW"]).to_parquet(tmp_path / "cars.parquet")
    (tmp_path / "b.en").write_text("".join(f"book {number} is here\n" for number in range(30)))
    (tmp_path / "b.zh").write_text("这是书\n" * 30, encoding="utf-8")
    architecture = {"width": 16, "heads": 2, "feed_forward": 32, "text_layers": 1, "decoder_layers": 1, "dropout": 0}
    recipe = {"architecture": architecture, "training": TRAINING, "search": {"beam": 1, "max_tokens": 12}}
    settings = {
        "threads": 1,
        "corpora": {
            "cars": {"file": "cars.parquet", "video": video},
            "books": {"file": {"en": "b.en", "zh_TW": "b.zh"}},
        },
        "translation": {
            **{"corpus": "cars", "pair": "en-zh_TW", "masks": ["end30"], "recipes": {"transformers": recipe}},
            **{"pretraining": ["books"], "skip": ["*/transformer/*/*+cars"]},
        },
    }
    workflow(tmp_path, preset="own", settings=settings)

    tables = tmp_path / "results/own/tables"
    text, pretrained, sighted = load_table(tables / "comparison.json")[0].rows
    assert (pretrained["pretraining"], sighted["model"]) == ("books", "Transformer")
    assert sighted["bleu"].value > 99 > text["bleu"].value and sighted["delta_bleu"].interval[0] > 0
    assert load_table(tables / "video-reliance.json")[0].rows[1]["delta_chrf"].interval[1] < 0
    assert "tok:zh" in (comparison := (tables / "comparison.md").read_text()) and "with the same mask." in comparison
    assert not any("Paper's" in path.read_text() for path in tables.glob("*.md"))
    assert (tmp_path / "results/own/report.html").exists()


def test_timed_captions_give_the_table_and_the_figures(workflow, tmp_path):
    colours, video = coloured_videos(tmp_path, 100)
    rows = [(name, "0:00", "0:04", f"A big {colour} car drives by.") for name, colour in colours.items()]
    pandas.DataFrame(rows, columns=["Video", "Start", "End", "Caption"]).to_csv(tmp_path / "events.csv", index=False)
    recipe = {"architecture": {"video_width": 16, "caption_width": 16, "attention_width": 16}, "training": TRAINING}
    settings = {
        "threads": 1,
        "corpora": {"events": {"file": "events.csv"}},
        "captioning": {"corpus": "events", "video": video, "recipe": recipe, "curve": []},
    }
    workflow(tmp_path, preset="own", settings=settings)

    study = tmp_path / "results/own"
    baseline, *_, constant = load_table(study / "tables/caption-latency.json")[0].rows
    assert baseline["bleu4"].value > 99 > constant["bleu4"].value
    for name in ("tables/caption-latency.md", "tables/dataset-sizes.md", "figures/latency-quality.tsv"):
        assert not any(word in (study / name).read_text().lower() for word in ("paper", "val_1", "activitynet"))
    assert (study / "figures/caption-training.png").exists() and (study / "report.html").exists()
