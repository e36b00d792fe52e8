import os
import threading
import time
import tracemalloc

import numpy as np
import pytest
from sample_videos import FrameNumbers, numbered_video

from vidgloss.media import extraction, faults
from vidgloss.media.decoding import Source
from vidgloss.media.extraction import extract
from vidgloss.media.feature_cache import extract_to_cache


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return numbered_video(tmp_path_factory.mktemp("videos") / "a.mp4", 20)


@pytest.mark.parametrize("workers", [1, 4])
def test_batches_span_videos_and_each_gets_its_own_rows(video, workers):
    spans = [(start, start + length) for start, length in enumerate([1, 0.2, 4, 0.6, 1.6, 0.2, 2])]
    encoder = FrameNumbers()
    results = list(extract([Source(str(span), video, *span) for span in spans], encoder, workers=workers))
    assert [(source.start, source.end) for source, _ in results] == spans
    for source, rows in results:
        assert rows[:, 0].tolist() == list(range(25 * source.start, round(25 * source.end), 5))
    assert encoder.batches == [8] * 6


def test_a_corrupt_or_hanging_video_costs_only_itself(video, tmp_path):
    (tmp_path / "cut.mkv").write_bytes(numbered_video(tmp_path / "whole.mkv", 20).read_bytes()[:-2000])
    os.mkfifo(tmp_path / "hanging.mp4")
    sources = [Source("a", video, 0, 1), Source("cut", tmp_path / "cut.mkv"), Source("hang", tmp_path / "hanging.mp4")]
    results = {s.id: rows for s, rows in extract([*sources, Source("b", video, 1, 2)], FrameNumbers(), 3, workers=4)}
    assert (results["cut"].reason, results["hang"].reason) == (faults.DAMAGED, faults.STALLED)
    assert [*results["a"][:, 0], *results["b"][:, 0]] == list(range(0, 50, 5))


def test_a_video_with_no_whole_window_is_recorded(video):
    encoder = FrameNumbers()
    encoder.windows = lambda frames: (frame for frame in frames if False)
    ((_, failure),) = extract([Source("a", video, 0, 1)], encoder)
    assert failure.reason == extraction.TOO_SHORT


def test_memory_holds_neither_all_frames_nor_all_rows(tmp_path):
    long = numbered_video(tmp_path / "long.mp4", 600, rate=1)  # 28 MB of frames and 49 MB of rows
    encoder = FrameNumbers(width=4096)
    numbers = encoder.windows
    encoder.windows, encode = (lambda frames: frames), encoder.encode
    encoder.encode = lambda frames: encode(np.stack(list(numbers(frames))))
    tracemalloc.start()
    ((_, rows),) = extract([Source("long", long)], encoder)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows[:, -1].tolist() == [k // 5 for k in range(3000)]
    assert peak < 10e6


def test_a_fault_in_the_model_ends_the_decoders(video):
    encoder = FrameNumbers()
    encoder.encode = lambda windows: 1 / 0
    before = set(threading.enumerate())
    with pytest.raises(ZeroDivisionError):
        list(extract([Source(str(n), video) for n in range(5)], encoder, workers=3))
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
        assert not thread.is_alive()


def cached_rows(sources, cache, encoder):
    return {name: np.load(at.path)[:, 0].tolist() for name, at in extract_to_cache(sources, encoder, cache, 30).items()}


def test_the_cache_is_keyed_by_content_span_and_encoder(tmp_path):
    path, cache, encoder = numbered_video(tmp_path / "a.mp4", 1), tmp_path / "cache", FrameNumbers()
    assert cached_rows([Source("a", path, 0, 0.4)], cache, encoder) == {"a": [0, 5]}
    path = path.rename(tmp_path / "moved.mp4")
    assert cached_rows([Source("b", path, 0.0, 0.4)], cache, encoder) == {"b": [0, 5]}
    assert encoder.batches == [8]
    assert cached_rows([Source("b", path, 0.2, 0.4)], cache, encoder) == {"b": [5]}
    time.sleep(0.02)
    assert cached_rows([Source("b", numbered_video(path, 1, first=100), 0, 0.4)], cache, encoder) == {"b": [100, 105]}
    cached_rows([Source("b", path, 0, 0.4)], cache, wider := FrameNumbers(width=3))
    assert wider.batches == [8]


def test_an_interrupted_extraction_keeps_its_finished_clips(video, tmp_path):
    sources = [Source(str(start), video, start, start + 1) for start in range(6)]
    failing, resumed = FrameNumbers(), FrameNumbers()
    encode = failing.encode
    failing.encode = lambda windows: 1 / 0 if len(failing.batches) == 2 else encode(windows)
    with pytest.raises(ZeroDivisionError):
        cached_rows(sources, tmp_path, failing)
    assert sum(cached_rows(sources, tmp_path, resumed).values(), []) == list(range(0, 150, 5))
    assert resumed.batches == [8, 8]  # the first 16 windows held three whole clips


def test_copies_are_extracted_once_and_fail_together(video, tmp_path):
    (broken := tmp_path / "broken.mp4").write_text("not a video")
    sources = [Source(name, path, 0, 0.4) for name, path in zip("abcd", [video, broken] * 2, strict=True)]
    found = extract_to_cache(sources, encoder := FrameNumbers(), tmp_path / "cache", 30)
    assert encoder.batches == [8] and found["a"].path == found["c"].path
    assert found["b"].reason == found["d"].reason == faults.UNREADABLE
