import os
import subprocess
import tracemalloc
from contextlib import closing
from itertools import islice

import numpy as np
import psutil
import pytest
from loopback import serve
from sample_videos import numbered_video, run_ffmpeg
from shot_videos import shots_video
from stored_captioners import Scrambler, save_captioner
from toy_captions import SPECS, event, store
from toys import save_translator

from vidgloss.errors import UserError
from vidgloss.inference import captioner as module
from vidgloss.inference.captioner import Captioner
from vidgloss.inference.events import Events
from vidgloss.inference.online import OnlineCaptioner
from vidgloss.media import shots
from vidgloss.media.decoding import MediaError, Source
from vidgloss.media.extraction import extract


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "encoder_of", lambda spec, _: Scrambler(spec))
    return lambda streams=SPECS, **recipe: Captioner(
        save_captioner(tmp_path / "model", {name: SPECS[name] for name in streams}, **recipe)
    )


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    """30 s of picture, with this many seconds of a swelling tone."""
    folder = tmp_path_factory.mktemp("videos")
    made = {0: numbered_video(folder / "0.mkv", 30, rate=5)}
    for seconds in (20, 30, 36):
        tone = ["-f", "lavfi", "-i", f"aevalsrc=t/40*sin(900*t):s=16000:d={seconds}"]
        run_ffmpeg("-i", made[0], *tone, "-c:v", "copy", "-c:a", "flac", folder / f"{seconds}.mkv")
        made[seconds] = folder / f"{seconds}.mkv"
    return made


def workflows_events(captioner, video, spans, folder):
    stores = {}
    for name, encoder in captioner.encoders.items():
        ((_, rows),) = extract([Source("v", video)], encoder)
        videos = {"another": np.ones((1, encoder.spec.width))} if isinstance(rows, MediaError) else {"v": rows}
        stores[name] = store(folder / name, SPECS[name], videos)
    return Events([event("v", *span) for span in spans], stores)


@pytest.mark.parametrize(
    ("streams", "sound", "protocol"),  # an address is read once, like a live stream
    [(SPECS, 0, ""), (SPECS, 20, ""), (SPECS, 36, "file:"), (["video"], 30, "file:")],
)
def test_captions_and_times_are_the_workflows(load, videos, tmp_path, streams, sound, protocol):
    captioner, random = load(streams), np.random.default_rng(sound)
    duration = max(30, sound)
    starts = np.concatenate([[0, 7.68, duration - 3.5, duration - 0.5], random.uniform(0, duration, 12)])
    ends = np.minimum(starts + random.choice([0.3, 2, 7.68, 20], len(starts)), duration)
    spans = sorted(zip(starts.round(2), ends.round(2), strict=True))
    events, fired = workflows_events(captioner, videos[sound], spans, tmp_path), set()
    levels = captioner.model.detect(events)
    # Rounded, so that it does not part two events that have the same rows, and differ by a rounding error.
    for threshold in (0, round(events.polls.threshold_for(levels, 0.6), 3), 1):
        chosen, times = events.polls.emit(levels, threshold)
        captions = sorted(captioner.caption(f"{protocol}{videos[sound]}", spans, threshold=threshold))
        assert [caption.start for caption in captions] == [start for start, _ in spans]
        assert [caption.emitted for caption in captions] == pytest.approx(times.tolist())
        assert [caption.text for caption in captions] == captioner.model.caption(events, chosen)
        fired |= {caption.fired for caption in captions}
    assert fired == {True, False}


def test_an_event_without_an_end_stops_at_the_next_start_the_limit_or_the_sources_end(load, videos):
    captions = load().caption(videos[30], [25, 0, 4], threshold=1, max_seconds=10)
    assert [caption[:2] for caption in captions] == [(0, 4), (4, 14), (25, 30.72)]


def test_rows_that_no_event_reads_are_not_encoded(load, videos):
    captioner = load()
    assert len(list(captioner.caption(videos[30], [10.24, 10.24, 20.48], threshold=0))) == 3
    assert captioner.encoders["video"].encoded == 2


def test_a_teacher_captions_at_fixed_intervals(load, tmp_path):
    captions = list(load(detector=None).caption(shots_video(tmp_path / "a.mkv", [30]), max_seconds=10.24))
    assert [caption[:2] for caption in captions[:2]] == [(0, 10.24), (10.24, 20.48)]
    assert not any(caption.fired for caption in captions)


@pytest.mark.parametrize("threshold", [0, 1])
def test_events_begin_at_cuts_and_end_at_the_next(load, tmp_path, monkeypatch, threshold):
    monkeypatch.setattr(OnlineCaptioner, "_say", lambda self, _: str(self._stacked("video")[:, 0]))  # its rows
    captioner, video = load(["video"]), shots_video(tmp_path / "a.mkv", [7.68, 5.12, 7.68])
    given = list(captioner.caption(video, [0, 7.68, 12.8], threshold=threshold))
    assert len({caption.text for caption in given}) == 3
    assert list(captioner.caption(video, threshold=threshold)) == given


def test_the_same_words_are_said_only_once_in_the_longest_event(load, tmp_path, monkeypatch):
    monkeypatch.setattr(Scrambler, "encode", lambda self, windows: np.ones((len(windows), self.spec.width)))
    captions = load(["video"]).caption(shots_video(tmp_path / "a.mkv", [5.12] * 4), threshold=0, max_seconds=15)
    assert [caption.start for caption in captions] == [0, 15.36]


def test_a_teacher_can_speak_when_its_drafts_agree(load, tmp_path, monkeypatch):
    monkeypatch.setattr(Scrambler, "encode", lambda self, windows: np.ones((len(windows), self.spec.width)))
    captioner, video = load(["video"], detector=None), shots_video(tmp_path / "a.mkv", [12])
    (caption,) = captioner.caption(video, policy="agreement", threshold=0)
    assert (caption.emitted, caption.fired) == (5.12, True)
    with pytest.raises(UserError, match="needs a student"):
        captioner.caption(video, policy="detector")


def test_memory_stays_constant_on_an_endless_source_and_closing_ends_ffmpeg(load, monkeypatch):
    monkeypatch.setattr(shots, "WATCH_RATE", 1)
    endless, sizes = "testsrc=s=96x32:r=0.5[out0];sine=r=16000:samples_per_frame=16000[out1]", []
    with closing(load(detector=None).caption(endless, input_format="lavfi", max_seconds=60)) as captions:
        next(captions)
        (ffmpeg,) = (child for child in psutil.Process().children() if endless in child.cmdline())
        tracemalloc.start()
        for _ in range(3):
            *_, last = islice(captions, 10)
            sizes.append(tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()
    assert last.emitted == 31 * 60
    # The rows of ten minutes take 330 kB. A leak would show in both steps, and one of Python's own tables in just one.
    assert min(np.diff(sizes)) < 130_000
    assert not ffmpeg.is_running()


def test_a_url_is_read_once_and_kept_out_of_messages(load, videos):
    captioner, asked = load(), []

    def respond(request):
        asked.append(request.path)
        request.reply(videos[30].read_bytes(), 200 if request.path == "/live" else 403)

    with serve(respond) as address:
        assert list(captioner.caption(f"{address}live")) == list(captioner.caption(videos[30]))
        assert asked == ["/live"]
        with pytest.raises(UserError, match="Cannot caption the stream.*403") as caught:
            list(captioner.caption(f"{address}live?key=secret"))
    assert "secret" not in str(caught.value)


def test_captions_come_before_the_news_of_a_broken_file_or_a_late_start(load, videos, tmp_path):
    captioner, whole = load(), videos[30].read_bytes()
    (tmp_path / "cut.mkv").write_bytes(whole[: len(whole) // 2])
    for source, starts, message in [(tmp_path / "cut.mkv", [0], "damaged"), (videos[30], [0, 90], "first at 90 s")]:
        captions = captioner.caption(source, starts, threshold=1)
        assert next(captions).start == 0
        with pytest.raises(UserError, match=message):
            next(captions)


def test_bad_sources_and_options_name_the_remedy(load, videos, tmp_path):
    captioner = load()
    run_ffmpeg("-i", videos[30], "-vn", "-c", "copy", tmp_path / "sound.mka")
    for source, options, message in [
        (tmp_path / "sound.mka", {}, "no picture.*give a video"),
        (tmp_path / "absent.mp4", {}, "absent.mp4.*does not exist"),
        (tmp_path, {}, "it is a folder"),
        (videos[0], {"threshold": 50}, "from 0 to 1"),
        (videos[0], {"max_seconds": 0}, "positive number"),
        (videos[0], {"starts": "10"}, "as a list"),
    ]:
        with pytest.raises(UserError, match=message):
            list(captioner.caption(source, **options))


def test_an_mp4_file_whose_index_comes_last_cannot_be_piped(load, tmp_path):
    run_ffmpeg("-f", "lavfi", "-i", "testsrc=s=96x32:d=2", "-vf", "noise=alls=99:allf=t", "-qp", 0, tmp_path / "a.mp4")
    with subprocess.Popen(["cat", tmp_path / "a.mp4"], stdout=subprocess.PIPE) as writer:
        os.set_inheritable(pipe := writer.stdout.fileno(), True)  # as a shell's <(...)
        with pytest.raises(UserError, match="partial file.*Pipe Matroska"):
            list(load().caption(f"/dev/fd/{pipe}"))


def test_models_that_cannot_caption_a_video_name_the_remedy(tmp_path):
    with pytest.raises(UserError, match="needs a captioning model"):
        Captioner(save_translator(tmp_path / "translator", "text"))
    with pytest.raises(UserError, match="imported toy features.*Train on extracted ones"):
        Captioner(save_captioner(tmp_path / "imported", SPECS))
