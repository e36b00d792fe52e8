"""Own corpora through the real rules, up to training. tests/integration/test_own_studies.py goes on to the tables."""

import json
import re
import shutil

import numpy as np
from sample_videos import numbered_video, video_site

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.features import FeatureStore
from vidgloss.artifacts.tables import load_table


def rules(printed):
    return set(re.findall(r"^(?:local)?rule (\w+):", printed, re.MULTILINE))


def test_an_own_study_plans_nothing_of_the_papers(workflow, tmp_path):
    assert "corpora: {talks: {file: talks.csv}}" in workflow(tmp_path, preset="own", fails=True)
    videos = {"source": "videos", "path": "videos", "encoder": "logmel"}
    settings = {
        "corpora": {"talks": {"file": "a.csv", "video": videos}, "books": {"file": "b.tsv"}, "events": {"file": "c"}},
        "translation": {
            "corpus": "talks",
            "pretraining": ["books"],
            "pair": "en-pt_BR",
            "models": ["lstm", "conformer"],
        },
        "captioning": {"corpus": "events", "video": {**videos, "encoder": "clip-b32"}, "audio": videos},
    }
    printed = workflow(tmp_path, "--dry-run", preset="own", settings=settings)
    assert not re.search(
        r"vatex|[\W_]mad[\W_]|opensubtitles|activitynet|resources/|comet", printed.replace(str(tmp_path), "")
    )
    for name in ("comparison.md", "video-reliance.md", "caption-latency.md", "conformer/none/books-text+talks/model"):
        assert name in printed


def test_a_users_file_is_followed_to_the_table_of_sizes(workflow, tmp_path):
    (tmp_path / "my {features}").mkdir()
    for number in range(1, 10):
        np.save(tmp_path / f"my {{features}}/{number:03}.npy", np.ones((4, 7)))
    lines = [f"{number:03}\tone {number}\teins {number}\t{'test' if number == 9 else 'train'}" for number in range(10)]
    table = tmp_path / "my {talks}.tsv"
    table.write_text("\n".join([*lines, "001\tone 9\teins 9\ttrain", "001\tNone\t\ttrain"]))
    video = {"source": "features", "path": "my {features}", "encoder": "mine", "seconds_per_row": 2}
    corpus = {"file": table.name, "columns": {"video": 1, "en": 2, "de": 3, "split": 4}, "video": video}
    settings = {"tables": ["dataset-sizes"], "corpora": {"t": corpus}, "translation": {"corpus": "t", "pair": "en-de"}}

    def run(*arguments, fails=False, **more):
        return workflow(tmp_path, *arguments, preset="own", settings={**settings, **more}, fails=fails)

    run()
    sizes = load_table(tmp_path / "results/own/tables/dataset-sizes.json")[0]
    assert [(row["nominal_texts"], row["used_texts"]) for row in sizes.rows] == [(10, 7), (1, 1), (1, 1)]
    assert "1 (empty text); 1 (no features given); 1 (the same pair is held out)" in sizes.notes[-1]
    assert "aper" not in (tmp_path / "results/own/tables/dataset-sizes.md").read_text()
    assert FeatureStore(tmp_path / "results/own/features/t").spec.width == 7

    table.touch()
    assert rules(run("--dry-run", seed=2)) == {"split_own_corpus", "keep_usable_pairs", "make_table", "all"}
    table.write_text("\n".join(lines))
    assert "read_own_corpus" in rules(run("--dry-run"))
    table.unlink()
    assert f"corpora.t.file: there is no file {table}" in run(fails=True)
    assert Corpus(tmp_path / "results/own/corpora/given/t").splits["train"]["texts"] == 11


def test_no_pretraining_corpus_keeps_what_the_last_one_holds_out(workflow, tmp_path):
    names = [f"youtubeID_{number}" for number in range(4)]
    for number, name in enumerate(names):
        numbered_video(tmp_path / f"videos/{name}.mp4", 2, tone=200 + 100 * number)
    shutil.copytree(tmp_path / "videos", tmp_path / "copies")
    (tmp_path / f"copies/{names[0]}.mp4").rename(tmp_path / "copies/renamed.mp4")
    talks = [
        f"{name},talk {name},讲 {name},{split}" for name, split in zip(names, ["test", "dev", "train"], strict=False)
    ]
    films = [f"{name},film {name},片,train" for name in ("renamed", *names[1:3])] + [f"{names[3]},last,末,dev"]
    for name, rows in (("talks", talks), ("films", films)):
        (tmp_path / f"{name}.csv").write_text("\n".join(["video,en,zh,split", *rows]), encoding="utf-8")
    for folder in ("vatex", "opensubtitles"):
        (tmp_path / "resources" / folder).mkdir(parents=True)
    for part, ids in (("training", [names[0], names[2]]), ("validation", ["a", "b"])):
        clips = [{"videoID": f"{name}_000000_000001", "enCap": [name], "chCap": ["一"]} for name in ids]
        (tmp_path / f"resources/vatex/vatex_{part}_v1.0.json").write_text(json.dumps(clips))
    for side, word in (("en", "Talk"), ("zh_cn", "讲")):
        lines = "".join(f"{word} {name} \n" for name in names)
        (tmp_path / f"resources/opensubtitles/OpenSubtitles.en-zh_cn.{side}").write_text(lines, encoding="utf-8")
    video = {"source": "videos", "encoder": "logmel", "shards": 1}
    settings = {
        "tables": ["dataset-sizes"],
        "corpora": {
            "talks": {"file": "talks.csv", "video": {**video, "path": "videos"}},
            "films": {"file": "films.csv", "video": {**video, "path": "copies"}, "overlap": "keep"},
        },
        "vatex": {"video": {"source": "none"}},
        "translation": {"corpus": "talks", "pair": "zh-en", "pretraining": ["films", "vatex", "opensubtitles"]},
    }
    workflow(tmp_path, "results/own/tables/dataset-sizes.md", preset="own", settings=settings)
    sizes = load_table(tmp_path / "results/own/tables/dataset-sizes.json")[0]
    trained = [(row["nominal_texts"], row["used_texts"]) for row in sizes.rows if row["split"] == "train"]
    assert trained == [(1, 1), (3, 1), (2, 1), (3, 1)]
    assert sizes.notes[-3:] == [
        "Texts dropped from films: 2 (the same footage is held out).",
        "Texts dropped from VATEX: 1 (the same footage is held out).",
        "Texts dropped from OpenSubtitles: 2 (the same pair is held out).",
    ]


def test_activitynets_videos_are_downloaded_once_for_both_streams(workflow, tmp_path):
    (folder := tmp_path / "resources/activitynet").mkdir(parents=True)
    event = {"duration": 2, "timestamps": [[0, 2]], "sentences": ["A tone."]}
    for name in ("train", "val_1", "val_2"):
        (folder / f"{name}.json").write_text(json.dumps({"v_-a_b": event}))
    video = numbered_video(tmp_path / "a.mp4", 2, "-movflags", "faststart", tone=440).read_bytes()
    with video_site({"-a_b": video}) as (url, asked):
        streams = {
            "video": {"source": "youtube", "encoder": "clip-b32"},
            "audio": {"source": "youtube", "encoder": "logmel"},
        }
        settings = {"captioning": {**streams, "shards": 1, "download": {"url": url, "pause_seconds": 0}}}
        workflow(tmp_path, "results/paper/features/activitynet-audio", settings=settings)
    assert set(asked) == {"-a_b"}
    assert FeatureStore(tmp_path / "results/paper/features/activitynet-audio").lengths.keys() == {"v_-a_b"}
    remaining = rules(workflow(tmp_path, "--dry-run", "results/paper/corpora/activitynet", settings=settings))
    assert remaining == {"fetch_clip_weights", "extract_features", "store_features", "prepare_activitynet"}
