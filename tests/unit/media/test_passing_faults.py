"""The real ffmpeg, behind a script that makes some of its decodings go wrong."""

import errno
import os
import shlex

import numpy as np
import pytest
from sample_videos import FrameNumbers, numbered_video

from vidgloss.artifacts import files
from vidgloss.errors import UserError
from vidgloss.media import extraction, faults
from vidgloss.media.decoding import Source
from vidgloss.media.feature_cache import extract_to_cache
from vidgloss.media.ffmpeg import find_ffmpeg

PART = '"$REAL" "$@" 2>/dev/null | head -c 100000'  # ten frames and a piece
FAULTS = {
    "killed": f"{PART}; kill -KILL $$",
    "stopped": f"{PART}; exit 255",
    "stalled": f"{PART}; exec sleep 60",
    "read error": f"{PART}; echo 'file:a.mp4: Input/output error' >&2",
    "no memory": "echo 'Error opening input: Cannot allocate memory' >&2; exit 244",
    "no library": "echo 'error while loading shared libraries' >&2; exit 127",
}
LOOKS_DAMAGED = f"{PART}; echo 'stream 0, offset 0x30: partial file' >&2"


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    return [Source(name, numbered_video(folder / f"{name}.mp4", 4, first=n)) for n, name in enumerate(["odd", "sound"])]


@pytest.fixture
def spoil(tmp_path, monkeypatch):
    """Make the next so many decodings of odd.mp4 run a shell command instead."""
    real, count = find_ffmpeg(), tmp_path / "count"
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(faults, "RETRY_PAUSES", (0,))

    def spoil(command, times):
        count.write_text(str(times))
        (tmp_path / "ffmpeg").write_text(
            f"#!/bin/sh\nREAL={shlex.quote(real)} COUNT={shlex.quote(str(count))}\n"
            'case "$*" in *odd.mp4*image2pipe*) left=$(cat "$COUNT"); echo $((left - 1)) > "$COUNT"\n'
            f'  if [ "$left" -gt 0 ]; then {command}; exit; fi;;\nesac\nexec "$REAL" "$@"\n'
        )
        (tmp_path / "ffmpeg").chmod(0o755)

    return spoil


def numbers(sources, cache, encoder=None):
    found = extract_to_cache(sources, encoder or FrameNumbers(), cache, 3)
    return [np.load(place.path)[:, 0].tolist() for place in found.values()]


RIGHT = [list(range(0, 100, 5)), list(range(1, 101, 5))]


@pytest.mark.parametrize("command", [*FAULTS.values(), LOOKS_DAMAGED], ids=[*FAULTS, "looks damaged"])
def test_a_fault_that_passes_costs_no_clip_and_no_row(sources, spoil, tmp_path, command):
    spoil(command, times=1)
    assert numbers(sources, tmp_path) == RIGHT


@pytest.mark.parametrize("fault", sorted(FAULTS.keys() - {"stalled"}))
def test_a_fault_that_persists_fails_the_job_and_keeps_the_other_clips(sources, spoil, tmp_path, fault):
    spoil(FAULTS[fault], times=2)
    with pytest.raises(UserError, match=r"odd\.mp4"):
        numbers(sources, tmp_path)
    assert numbers(sources, tmp_path, encoder := FrameNumbers()) == RIGHT
    assert encoder.batches == [8, 8, 8]  # 20 rows, padded


def test_damage_is_believed_only_if_the_bytes_can_be_read(sources, spoil, tmp_path, monkeypatch):
    def unreadable(path):
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    spoil(LOOKS_DAMAGED, times=100)
    assert extract_to_cache(sources, FrameNumbers(), tmp_path, 30)["odd"].reason == faults.DAMAGED
    monkeypatch.setattr(extraction, "content_digest", unreadable)
    with pytest.raises(UserError, match="reading failed"):
        numbers(sources, tmp_path)


def test_a_file_that_cannot_be_opened_is_tried_again_and_never_dropped(sources, tmp_path, monkeypatch):
    def refuse_once(path):
        monkeypatch.setattr(files, "content_digest", content_digest)
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))

    content_digest = files.content_digest
    monkeypatch.setattr(faults, "RETRY_PAUSES", (0,))
    monkeypatch.setattr(files, "content_digest", refuse_once)
    assert numbers(sources, tmp_path) == RIGHT
    with pytest.raises(UserError, match=r"gone\.mp4"):
        numbers([Source("gone", tmp_path / "gone.mp4")], tmp_path)


def test_a_file_cut_within_its_header_is_bad_although_ffmpeg_calls_that_a_failed_read(tmp_path, each_ffmpeg):
    (cut := tmp_path / "cut.mkv").write_bytes(numbered_video(tmp_path / "whole.mkv", 1).read_bytes()[:200])
    assert extract_to_cache([Source("cut", cut)], FrameNumbers(), tmp_path, 30)["cut"].reason == faults.UNREADABLE
