"""What the demo must show about translation. Its data is generated, and made so that the video matters."""

import json

import ffmpeg
import pytest
from made_up_study import PAPERS_TABLES

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.predictions import read_predictions
from vidgloss.artifacts.scores import read_translation_scores
from vidgloss.demo.sentences import SEEN
from vidgloss.media.ffmpeg import find_ffmpeg


def bleu(demo, run, condition="test"):
    return read_translation_scores(demo / f"translation/en-zh/{run}/scores/{condition}.json").bleu


def test_a_second_run_does_nothing(demo, vidgloss):
    done = vidgloss("run", "--preset", "demo", cwd=demo.parents[1])
    assert "Nothing to be done" in done.stdout + done.stderr
    assert not list(demo.parents[1].glob("resources/*/"))
    assert not list(demo.rglob("resume"))


@pytest.mark.parametrize("name", sorted(PAPERS_TABLES - {"human-ranking"}))
def test_every_table_says_that_its_data_is_generated(name, demo):
    for suffix in ("tsv", "md", "tex"):
        assert "generated" in (demo / f"tables/{name}.{suffix}").read_text().lower()


@pytest.mark.parametrize("model", ["transformer", "conformer"])
def test_a_video_model_beats_the_text_model_and_needs_the_right_clip(model, demo):
    right = bleu(demo, f"{model}/none/vatex")
    assert right > bleu(demo, "text/none/vatex") + 10
    assert right > bleu(demo, f"{model}/none/vatex", "test-other-clip") + 10


def test_clips_that_are_gone_are_counted(demo):
    assert Corpus(demo / "corpora/vatex").dropped == {"no video file": 15}


def test_the_command_agrees_with_the_workflow(demo, vidgloss):
    rows = Corpus(demo / "corpora/vatex").read("test").to_pylist()[:5]
    run, clip = demo / "translation/en-zh/conformer/none/vatex", demo / f"inputs/vatex/clips/{rows[0]['media_id']}.mp4"
    found = vidgloss("translate", run / "model", "--video", clip, stdin="".join(row["en"] + "\n" for row in rows))
    predicted = read_predictions(run / "predictions/test.jsonl", [row["id"] for row in rows])
    assert found.stdout.splitlines() == [row["text"] for row in predicted]


def test_one_sentence_is_translated_by_what_each_cue_shows(demo, vidgloss, tmp_path):
    colours = [SEEN[colour] for colour in ("red", "yellow", "black")]
    entries = json.loads((demo / "inputs/vatex/vatex_training_v1.0.json").read_text())
    shown = [next(e for e in entries if colour + SEEN["circle"] in e["chCap"][0]) for colour in colours]
    clips = [ffmpeg.input(str(demo / f"inputs/vatex/clips/{entry['videoID']}.mp4")).video for entry in shown]
    ffmpeg.concat(*clips).output(str(tmp_path / "film.mp4"), crf=10).run(find_ffmpeg(), quiet=True)
    sentence = "Today a girl quietly watches a circle."
    cues = "".join(f"{n + 1}\n00:00:0{n},000 --> 00:00:0{n + 1},000\n{sentence}\n\n" for n in range(3))
    (tmp_path / "film.srt").write_text(cues)
    model = demo / "translation/en-zh/transformer/none/vatex/model"
    lines = vidgloss("translate", model, "film.srt", "--video", "film.mp4", cwd=tmp_path).stdout.splitlines()
    assert lines[1::4] == cues.splitlines()[1::4]
    assert [colour in line for colour, line in zip(colours, lines[2::4], strict=True)] == [True] * 3
