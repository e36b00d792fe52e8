import json

import pytest
from shot_videos import shots_video
from tiny_image_text import save_image_text

from vidgloss.artifacts.corpus import Corpus
from vidgloss.cli.main import main
from vidgloss.corpora.own import write_given
from vidgloss.corpora.splits import write_splits
from vidgloss.inference import image_text
from vidgloss.inference.published_captioner import PublishedCaptioner
from vidgloss.settings.own import OwnCorpus


def corpus_of(folder, **files):
    own = OwnCorpus.parse(files, "a test")
    write_given(folder / "given", own.layout("events", []))
    write_splits(folder / "split", Corpus(folder / "given"), own.splitting, seed=1)
    return Corpus(folder / "split")


def test_each_shot_becomes_an_event_of_a_corpus_that_names_the_model(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(image_text, "MAX_TOKENS", 3)
    save_image_text(tmp_path / "tiny")
    shots = {"a.mkv": [1, 1.4], "b.MKV": [1], "day 2/ä.mkv": [1]}
    for seed, (name, seconds) in enumerate(shots.items()):
        shots_video(tmp_path / "videos" / name, seconds, seed)
    (tmp_path / "videos/broken.mp4").write_text("no video")

    main(["label", "tiny", "videos"])
    printed = capfd.readouterr()
    rows = [json.loads(line) for line in printed.out.splitlines()]
    spans = [("a.mkv", 0, 1), ("a.mkv", 1, 2.4), ("b.MKV", 0, 1), ("day 2/ä.mkv", 0, 1)]
    assert [(row["video"], row["start"], row["end"]) for row in rows] == spans
    assert rows[1]["caption"] == next(PublishedCaptioner("tiny").caption("videos/a.mkv", [1])).text
    assert "broken.mp4" in printed.err and "4 model-labelled events in 3 of 4 videos" in printed.err

    (tmp_path / "videos/broken.mp4").unlink()
    monkeypatch.setattr(PublishedCaptioner, "caption", lambda *_, **__: pytest.fail("captioned again"))
    main(["label", "tiny", "videos"])
    assert capfd.readouterr().out == printed.out

    (tmp_path / "events.jsonl").write_text(printed.out)
    corpus = corpus_of(tmp_path, file="events.jsonl")
    assert sum(counts["texts"] for counts in corpus.splits.values()) == 4
    assert corpus.details["labelled_by"] == dict.fromkeys(["train", "validation", "test"], ["tiny"])

    (tmp_path / "people.csv").write_text("video,start,end,caption\nc,0,1,A dog barks.\n")
    corpus = corpus_of(tmp_path, train="events.jsonl", test="people.csv")
    assert corpus.details["labelled_by"] == dict.fromkeys(["train", "validation"], ["tiny"])


def test_a_folder_without_videos_is_refused_before_the_model_loads(tmp_path, capfd):
    with pytest.raises(SystemExit):
        main(["label", "no model", str(tmp_path)])
    assert "There is no video at" in capfd.readouterr().err
