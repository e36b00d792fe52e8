"""Published translators: t5-small with its real weights, and a whole study on a tiny random checkpoint."""

import json

import numpy as np
import pandas
import transformers
from tiny_translators import SENTENCES, save_translator

from vidgloss import load_model, read_predictions, read_table
from vidgloss.artifacts.model import read_weights
from vidgloss.artifacts.published import published_model

T5 = "hf:google-t5/t5-small"


def test_t5_small_gives_the_words_of_generate_and_translates_subtitles(vidgloss, tmp_path):
    ours, folder = load_model(T5, pair="en-de", precision="float32"), published_model(T5).folder
    model, tokenizer = (
        kind.from_pretrained(folder) for kind in (transformers.AutoModelForSeq2SeqLM, transformers.AutoTokenizer)
    )
    inputs = tokenizer(
        [f"translate English to German: {each}" for each in SENTENCES[:4]], padding=True, return_tensors="pt"
    )
    for beam in (1, 5):
        expected = tokenizer.batch_decode(
            model.generate(**inputs, num_beams=beam, max_new_tokens=60), skip_special_tokens=True
        )
        assert ours.translate(SENTENCES[:4], beam=beam) == expected
    assert ours.card.details["revision"] == folder.name

    (tmp_path / "a.srt").write_text("1\n00:00:01,000 --> 00:00:02,500\n<i>The house is small.</i>\n")
    printed = vidgloss("translate", T5, "a.srt", "--pair", "en-de", cwd=tmp_path)
    assert (
        printed.stdout.strip() == "1\n00:00:01,000 --> 00:00:02,500\n<i>Das Haus ist klein.</i>" and not printed.stderr
    )


def test_a_study_fine_tunes_a_published_model_and_its_video_model_finds_the_hidden_word(workflow, vidgloss, tmp_path):
    save_translator("m2m100", tmp_path / "tiny")
    (tmp_path / "features").mkdir()
    rows, things = [], [("dog", "Hund"), ("cafe", "Cafe"), ("man", "Mann")]
    for number in range(120):
        np.save(tmp_path / f"features/{number}.npy", np.eye(3)[number % 3])
        english, german = things[number % 3]
        rows.append((number, f"{format(number, 'b').translate({48: 'a', 49: 'e'})} the {english}", f"Ein {german}"))
    pandas.DataFrame(rows, columns=["video", "en", "de"]).to_csv(tmp_path / "things.csv", index=False)
    pandas.DataFrame({"en": ["o" * number for number in range(1, 31)], "de": "Frauen"}).to_csv(
        tmp_path / "books.csv", index=False
    )
    video = {"source": "features", "path": "features", "encoder": "mine", "seconds_per_row": 1}
    common = {"weights": "tiny", "search": {"beam": 1, "max_tokens": 10}}
    training = {"max_epochs": 24, "validate_every": 6, "batch_size": 16, "warmup_steps": 2, "learning_rate": 0.03}
    training["source_masking"] = 0.5
    settings = {
        "threads": 1,
        "corpora": {"things": {"file": "things.csv", "video": video}, "books": {"file": "books.csv"}},
        "models": {
            "plain": {"extends": "published", **common},
            "lora": {"extends": "pretrained", **common, "architecture": {"lora": 4}, "training": {"max_epochs": 1}},
            "sighted": {
                "extends": "pretrained-video",
                **common,
                "architecture": {"dropout": 0, "video_dropout": 0},
                "training": training,
            },
        },
        "simultaneous": {"enabled": True, "models": ["lora"], "policies": {"wait-k": [1], "agreement": []}},
        "translation": {
            **{"corpus": "things", "pair": "en-de", "masks": ["end40"], "pretraining": ["books"]},
            **{"models": ["plain", "lora", "sighted"], "skip": ["*/sighted/*/books*"]},
        },
    }
    workflow(tmp_path, preset="own", settings=settings)

    study = tmp_path / "results/own"
    table = read_table(study / "tables/comparison")
    assert table["model"].tolist() == ["plain", "lora", "lora", "sighted"] and table["chrf"].iloc[-1] > 90
    assert (
        "no training (tiny at revision" in (notes := " ".join(table.attrs["notes"])) and "decoding in float32" in notes
    )
    right, wrong, _ = read_table(study / "tables/video-reliance")["chrf"]
    assert wrong < right - 20 and (study / "report.html").exists()

    lags = read_table(study / "tables/simultaneous")
    assert lags["policy"].tolist() == ["Wait-k", "Confidence", "Confidence", "Whole sentence"]
    assert lags["laal"].iloc[-1] == 3 and (study / "figures/simultaneous.pdf").exists()

    runs = study / "translation/en-de"
    said = read_predictions(runs / "plain/end40/things/predictions/test.jsonl")
    published = load_model(tmp_path / "tiny", pair="en-de")
    stored, adapted = (read_weights(runs / f"{name}/end40/things/model") for name in ("plain", "lora"))
    assert all(weight.equal(published.network.state_dict()[name]) for name, weight in stored.items())
    changed = {name.split(".")[-1] for name, weight in adapted.items() if not weight.equal(stored[name])}
    assert changed == {"weight"} and said["source"].str.endswith("<mask>").all()

    (tmp_path / "tiny").rename(tmp_path / "gone")  # a trained model stands alone
    options = ["--video", "features/1.npy", "--n-best", "2"]
    printed = vidgloss(
        "translate", runs / "sighted/end40/things/model", *options, stdin="ae the <mask>\n", cwd=tmp_path
    )
    best, second = json.loads(printed.stdout)
    assert best["text"] == "Ein Cafe" and best["score"] > second["score"]
    assert "tiny at revision" in vidgloss("inspect", runs / "plain/end40/things/model").stdout
    assert "there is no folder tiny" in workflow(tmp_path, preset="own", settings=settings, fails=True)
