"""What a file holds: which tracks a player would play, and when each begins. ffmpeg is asked, for want of ffprobe."""

import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from vidgloss.media.faults import STALLED, UNREADABLE, MediaError, PassingFault, check_machine
from vidgloss.media.ffmpeg import find_ffmpeg, plain_messages

PICTURE, SOUND = "V", "a"  # ffmpeg's names. The capital leaves out cover art
# A seek in these lands between keyframes, and their streams are found only by reading on.
UNINDEXED_FORMATS = ("mpegts", "mpeg")
# In these, ffmpeg counts time from the start of whichever stream it is asked for.
REBASED_FORMATS = (*UNINDEXED_FORMATS, "ogg")
LONG_SEARCH = {"analyzeduration": "600M", "probesize": "256M"}  # microseconds and bytes
SAME_START = 0.1  # seconds. Streams that begin together differ by less: the samples that prime a sound codec
TRACK_LINES = {
    PICTURE: re.compile(r"^ +Stream #0:\S+ Video: (?!.*\(attached pic\)).*", re.MULTILINE),
    SOUND: re.compile(r"^ +Stream #0:\S+ Audio: .*", re.MULTILINE),
}


@dataclass(frozen=True)
class Layout:
    format: str
    seconds: float | None
    tracks: Mapping[str, int]  # of each kind that is there: the number of the first default one, or else 0
    input_options: Mapping[str, str]  # with which ffmpeg finds them
    delays: Mapping[str, float] = field(default_factory=dict)  # of each kind's first frame, where ffmpeg would lose it

    def stream(self, kind: str) -> str:
        return f"{kind}:{self.tracks.get(kind, 0)}"


def layout_of(path: Path, stall_seconds: float | None) -> Layout:
    layout, is_complete = _survey(path, {}, stall_seconds)
    if layout.format in UNINDEXED_FORMATS and not is_complete:
        further, is_complete = _survey(path, LONG_SEARCH, stall_seconds)
        layout = further if is_complete or len(further.tracks) > len(layout.tracks) else layout
    if layout.format not in REBASED_FORMATS or len(layout.tracks) < 2:
        return layout
    starts = {kind: time for kind in layout.tracks if (time := _start(path, layout, kind, stall_seconds)) is not None}
    delays = {kind: time - min(starts.values()) for kind, time in starts.items()}
    return replace(layout, delays={kind: delay if delay > SAME_START else 0 for kind, delay in delays.items()})


def has_one_shape(path: Path, layout: Layout, seek: float, end: float | None, stall_seconds: float | None) -> bool:
    """Whether the keyframes that lead from `seek` to `end` all have one aspect ratio."""
    before = ["-skip_frame", "nokey", "-threads", "1", *(["-noaccurate_seek", "-ss", f"{seek:f}"] if seek else [])]
    width_by_aspect = "setpts='max(PTS,0)',scale=w=round(200*dar):h=1:flags=neighbor:eval=frame"
    after = ["-vf", width_by_aspect, "-pix_fmt", "gray", "-noautoscale"]
    after += [] if end is None else ["-t", f"{end - seek:f}"]
    return len({size for _, size in _frames(path, layout, PICTURE, before, after, stall_seconds)}) == 1


def _survey(path: Path, options: Mapping[str, str], stall_seconds: float | None) -> tuple[Layout, bool]:
    """And whether picture and sound were both found and understood."""
    done = _ask(path, options, [], [], stall_seconds)
    text = done.stderr
    complaints = plain_messages(line for line in text.splitlines() if not line.startswith(" "))
    check_machine(done.returncode, complaints)
    if not (container := re.search(r"^Input #0, (\S+), from", text, re.MULTILINE)):
        cause = next((line for line in complaints if "low score" not in line), "it knows no such format")
        raise MediaError(UNREADABLE, f"ffmpeg: {cause}")
    flags = {kind: ["(default)" in line for line in lines.findall(text)] for kind, lines in TRACK_LINES.items()}
    tracks = {kind: defaults.index(max(defaults)) for kind, defaults in flags.items() if defaults}
    is_complete = len(tracks) == 2 and not re.search(r"Could not find codec parameters .*\((Video|Audio):", text)
    return Layout(container[1], stated_seconds(text), tracks, options), is_complete


def stated_seconds(messages: str) -> float | None:
    """An input's length, as ffmpeg reported it."""
    match = re.search(r"^\s*Duration: (\d+):(\d+):([\d.]+)", messages, re.MULTILINE)
    return 3600 * int(match[1]) + 60 * int(match[2]) + float(match[3]) if match else None


def _start(path: Path, layout: Layout, kind: str, stall_seconds: float | None) -> float | None:
    """When the first frame that can be decoded is due, by the file's own clock."""
    frames = _frames(path, layout, kind, ["-copyts"], ["-frames", "1"], stall_seconds)
    return frames[0][0] if frames else None


def _frames(
    path: Path, layout: Layout, kind: str, before: list[str], after: list[str], stall_seconds: float | None
) -> list[tuple[float, int]]:
    """The time and the size in bytes of each frame."""
    after = ["-map", f"0:{layout.stream(kind)}", *after, "-enc_time_base:v", "1:90000", "-f", "framecrc"]
    done = _ask(
        path, layout.input_options, ["-loglevel", "error", *before], [*after, "-flush_packets", "1", "-"], stall_seconds
    )
    check_machine(done.returncode, plain_messages(done.stderr.splitlines()))
    if not (tick := re.search(r"^#tb 0: (\d+)/(\d+)", done.stdout, re.MULTILINE)):
        return []
    lines = (line.split(",") for line in done.stdout.splitlines() if not line.startswith("#"))
    return [(int(time) * int(tick[1]) / int(tick[2]), int(size)) for _, _, time, _, size, *_ in lines]


def _ask(
    path: Path, options: Mapping[str, str], before: list[str], after: list[str], stall_seconds: float | None
) -> subprocess.CompletedProcess[str]:
    named = [part for name, value in options.items() for part in (f"-{name}", value)]
    command = [find_ffmpeg(), "-nostdin", "-hide_banner", *named, *before, "-i", f"file:{path}", *after]
    pipe, received = subprocess.PIPE, None
    with subprocess.Popen(
        command, stdout=pipe, stderr=pipe, encoding="utf-8", errors="replace", close_fds=False
    ) as job:
        try:
            while True:
                try:
                    output, messages = job.communicate(timeout=stall_seconds)
                    return subprocess.CompletedProcess(command, job.returncode, output, messages)
                except subprocess.TimeoutExpired as waited:
                    if waited.output == received:
                        raise PassingFault(STALLED, f"nothing came for {stall_seconds:g} s") from None
                    received = waited.output
        finally:
            job.kill()
