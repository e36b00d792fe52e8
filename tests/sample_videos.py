"""Small real videos whose frames show their own numbers, a stand-in encoder, and a site that serves videos."""

import re
import subprocess
from contextlib import contextmanager

import numpy as np
from loopback import serve

from vidgloss.catalog.encoders import EncoderEntry
from vidgloss.media.encoders import Encoder
from vidgloss.media.ffmpeg import find_ffmpeg

BITS = 12


def run_ffmpeg(*arguments, stdin=None):
    subprocess.run([find_ffmpeg(), "-y", "-loglevel", "error", *map(str, arguments)], input=stdin, check=True)


def numbered_video(path, seconds, *options, rate=25, first=0, tone=None):
    """Frame n shows `first` + n in binary, as stripes. Keyframes are 4 s apart. `tone` adds sound, in hertz."""
    numbers = first + np.arange(round(seconds * rate))
    stripes = ((numbers[:, None] >> np.arange(BITS)) & 1).astype(np.uint8) * 255
    frames = stripes.repeat(8, axis=1)[:, None].repeat(32, axis=1)
    inputs = ["-f", "rawvideo", "-pix_fmt", "gray", "-s", f"{8 * BITS}x32", "-r", rate, "-i", "-"]
    if tone:
        inputs += ["-f", "lavfi", "-i", f"sine={tone}:duration={seconds}"]
    path.parent.mkdir(parents=True, exist_ok=True)
    keyframes = ["-g", round(4 * rate), "-sc_threshold", 0]
    run_ffmpeg(*inputs, "-pix_fmt", "yuv420p", "-c:v", "libx264", *keyframes, *options, path, stdin=frames.tobytes())
    return path


def beeping_video(path, picture_delay=0, sound_delay=0, seconds=6):
    """Numbered frames, and a beep 3.1 s into the sound. Each stream begins after its delay."""
    picture = numbered_video(path.with_name("picture.mp4"), seconds, "-bf", 0)
    beep = f"aevalsrc='sin(2000*t)*between(t,3.1,3.5)':s=48000:d={seconds}"
    inputs = ["-itsoffset", picture_delay, "-i", picture, "-itsoffset", sound_delay, "-f", "lavfi", "-i", beep]
    run_ffmpeg(*inputs, "-fps_mode", "passthrough", "-q:v", 2, "-c:a", "mp2", "-max_interleave_delta", 0, path)
    return path


def two_tracks(path, first_flag, second_flag):
    """The second picture counts from 1000 and is larger. The second sound is stereo, and silent for 1.1 s."""
    small = numbered_video(path.with_name("small.mp4"), 2, tone=440)
    large = numbered_video(path.with_name("large.mp4"), 2, "-vf", "scale=192:64", first=1000)
    late = "aevalsrc='sin(2000*t)*gt(t,1.1)':c=stereo:d=2"
    inputs = ["-i", small, "-i", large, "-f", "lavfi", "-i", late, "-map", 0, "-map", 1, "-map", 2, "-c:v", "copy"]
    flags = [first_flag, first_flag, second_flag, second_flag]
    run_ffmpeg(*inputs, *(part for n, flag in enumerate(flags) for part in (f"-disposition:{n}", flag)), path)
    return path


def changing_shape(path, shapes):
    """A second for each (width, height), showing a central square of 0.4 times the short side."""
    parts = [path.with_name(f"part{number}.h264") for number in range(len(shapes))]
    for part, (width, height) in zip(parts, shapes, strict=True):
        side = round(0.4 * min(width, height))
        square = f"color=white:s={side}x{side}:d=1,pad={width}:{height}:-1:-1"
        run_ffmpeg("-f", "lavfi", "-i", square, "-bf", 0, part)
    run_ffmpeg("-r", 25, "-i", f"concat:{'|'.join(map(str, parts))}", "-c", "copy", path)
    return path


def number_on(frame):
    height, width, _ = frame.shape
    bits = frame[height // 2, ((np.arange(BITS) + 0.5) * width / BITS).astype(int), 1] > 127
    return int(bits @ (1 << np.arange(BITS)))


class FrameNumbers(Encoder):
    """An encoder whose row is the number on the frame, and which remembers the size of each batch."""

    batch_size = 8

    def __init__(self, width=2, **fields):
        super().__init__(EncoderEntry(name="numbers", code="", width=width, seconds_per_row=0.2, **fields))
        self.batches = []

    def windows(self, frames):
        return (np.array([number_on(frame)]) for frame in frames)

    def encode(self, windows):
        self.batches.append(len(windows))
        return windows.repeat(self.spec.width, axis=1).astype(np.float32)


@contextmanager
def video_site(pages):
    """Serve /<id>.mp4 on the loopback interface. Yields the address pattern and the list of ids asked for.

    `pages` maps an id to bytes, or to an HTTP status and its wording, and may change while the site is up.
    """
    asked = []

    def respond(request):
        asked.append(name := request.path.removeprefix("/").removesuffix(".mp4"))
        if not isinstance(page := pages.get(name, (404, "Not Found")), bytes):
            request.send_error(*page)
            return
        headers = {"Content-Type": "video/mp4", "Set-Cookie": "visit=1; Max-Age=3600"}
        if wanted := re.match(r"bytes=(\d+)-", request.headers.get("Range", "")):
            headers["Content-Range"] = f"bytes {wanted[1]}-{len(page) - 1}/{len(page)}"
        request.reply(page[int(wanted[1]) :] if wanted else page, 206 if wanted else 200, headers)

    with serve(respond) as address:
        yield address + "{id}.mp4", asked
