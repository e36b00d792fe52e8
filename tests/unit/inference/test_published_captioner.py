import json
import logging
import os
import threading
from contextlib import closing
from itertools import islice

import numpy as np
import psutil
import pytest
from loopback import serve
from PIL import Image
from shot_videos import RATE, shot_frames, shots_video, write_video
from tiny_image_text import save_image_text

import vidgloss
from vidgloss.cli.main import main
from vidgloss.errors import UserError
from vidgloss.inference import image_text, published_captioner
from vidgloss.inference.published_captioner import PublishedCaptioner

SHOTS = [4.6, 0.6, 3]


@pytest.fixture(autouse=True)
def short_captions(monkeypatch):
    monkeypatch.setattr(image_text, "MAX_TOKENS", 3)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save_image_text(tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="module")
def captioner(folder):
    return PublishedCaptioner(folder)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return shots_video(tmp_path_factory.mktemp("videos") / "shots.mkv", SHOTS)


def afresh(captioner, times, prompt=None):
    frames = shot_frames(SHOTS)[[round(RATE * time) for time in times]]
    return captioner.model.answer(captioner.model.inputs([*map(Image.fromarray, frames)], prompt))


def test_each_shot_is_captioned_from_its_own_frames_unless_it_is_very_short(captioner, video):
    assert list(captioner.caption(video, threshold=1, prompt="word9")) == [
        (0, 4.6, afresh(captioner, [0, 2, 4], "word9"), False),
        (5.2, 8.2, afresh(captioner, [5.2, 7.2], "word9"), False),
    ]


def test_given_events_may_overlap_and_be_shorter_than_a_frame_and_share_what_is_encoded(captioner, video, monkeypatch):
    encode, encoded = captioner.model.encode, []
    monkeypatch.setattr(captioner.model, "encode", lambda image: encoded.append(1) or encode(image))
    captions = captioner.caption(video, [(0, 2.5), (0.9, 3), (1.05, 1.1), 8.1], policy="whole", interval=1)
    assert list(captions) == [
        (1.05, 1.4, afresh(captioner, [1.2]), False),
        (0, 2.5, afresh(captioner, [0, 1, 2]), False),
        (0.9, 3, afresh(captioner, [1, 2]), False),
        (8.1, 8.2, afresh(captioner, [8]), False),
    ]
    assert len(encoded) == 5


def test_a_higher_threshold_waits_for_more_agreement(captioner, video, monkeypatch):
    monkeypatch.setattr(captioner.model, "answer", lambda inputs: "the same words")
    said = [next(captioner.caption(video, [(0, 8)], threshold=threshold)) for threshold in (0.5, 0.8, 1)]
    assert [(caption.emitted, caption.fired) for caption in said] == [(2.2, True), (4.2, True), (8, False)]


@pytest.mark.parametrize(("threshold", "fired"), [(0, True), (1, False)])
def test_changing_the_video_after_an_emission_changes_neither_caption_nor_time(captioner, tmp_path, threshold, fired):
    def first(frames):
        with closing(
            captioner.caption(
                write_video(tmp_path / "a.mkv", frames), threshold=threshold, interval=0.2 if fired else 1
            )
        ) as all:
            return next(all)

    frames, other = shot_frames([3, 3]), shot_frames([6], seed=1)
    caption = first(frames)
    assert caption.fired == fired
    after = round(caption.emitted * RATE) + 1
    assert first(np.concatenate([frames[:after], other[after:]])) == caption
    assert first(frames[:after]) == caption
    assert first(np.concatenate([other[:1], frames[1:]])) != caption  # whereas its past does matter


def test_a_url_that_gives_a_recording_is_captioned_like_the_file(captioner, video, monkeypatch):
    monkeypatch.setattr("vidgloss.media.keeping_up.monotonic", lambda: 0)  # however busy the machine is
    with serve(lambda request: request.reply(video.read_bytes())) as address:
        assert list(captioner.caption(address, interval=5)) == list(captioner.caption(video, interval=5))


def test_an_event_takes_the_next_frame_for_one_that_a_live_source_lost_and_says_so(
    captioner, video, monkeypatch, caplog
):
    def losing(frames, rate, interrupt):
        yield from (None if 3 <= number < 14 else frame for number, frame in enumerate(frames))

    monkeypatch.setattr(published_captioner, "keep_up", losing)
    monkeypatch.setattr(logging.getLogger("vidgloss"), "propagate", True)
    captions = captioner.caption(f"file:{video}", [(0, 4), (1, 2)], policy="whole")
    assert list(captions) == [(0, 4, afresh(captioner, [0, 2.8]), False)]
    assert sum("outruns the model" in record.message for record in {*caplog.records}) == 1


def test_closing_ends_ffmpeg_and_the_reader_though_the_pipe_is_silent(captioner, video, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer, threads = os.open(pipe, os.O_RDWR), threading.active_count()
    (writing := threading.Thread(target=os.write, args=(writer, video.read_bytes()[:-5000]))).start()
    with closing(captioner.caption(pipe, [(0, 1), 60])) as captions:
        assert next(captions).emitted == 1
        writing.join()
        (ffmpeg,) = (child for child in psutil.Process().children() if "pipe:0" in child.cmdline())
    os.close(writer)
    assert not ffmpeg.is_running() and threading.active_count() <= threads


def test_an_event_of_hours_holds_few_frames(captioner, monkeypatch):
    monkeypatch.setattr(image_text, "MAX_FRAMES", 4)
    monkeypatch.setattr(published_captioner, "FRAMES", published_captioner.Frames(0.1))
    monkeypatch.setattr("vidgloss.media.keeping_up.monotonic", lambda: 0)
    held = []
    monkeypatch.setattr(captioner.model, "answer", lambda inputs: held.append(inputs["cache"].get_seq_length()) or "")
    endless = captioner.caption("testsrc=s=16x16:r=0.1", [(0, 7200)], input_format="lavfi", interval=100)
    assert [caption.emitted for caption in islice(endless, 2)] == [7200]
    assert max(held) == held[3] and len(held) < 16


def test_the_command_takes_a_folder_and_every_format(folder, video, capfd):
    expected = next(vidgloss.load_model(folder).caption(video, [(1, 2)], prompt="word9"))
    for name in ("jsonl", "vtt"):
        main(["caption", str(folder), str(video), "--starts", "1-2", "--prompt", "word9", "--format", name])
    printed = capfd.readouterr().out.splitlines()
    assert json.loads(printed[0]) == expected._asdict()
    assert printed[1:5] == ["WEBVTT", "", "00:00:01.000 --> 00:00:02.000", expected.text]


def test_bad_options_and_sources_name_the_remedy(captioner, video, tmp_path):
    for options, message in [
        ({"threshold": 2}, "from 0 to 1"),
        ({"interval": 0}, "positive number"),
        ({"policy": "seconds"}, "yet to come"),
        ({"policy": "detector"}, "needs a student"),
        ({"policy": "agreemnt"}, "agreement"),
        ({"starts": [0, 99]}, "first at 99 s"),
        ({"source": tmp_path / "absent.mp4"}, "does not exist"),
    ]:
        with pytest.raises(UserError, match=message):
            list(captioner.caption(**{"source": video, "interval": 9} | options))
