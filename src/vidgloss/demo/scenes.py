"""What the demo's videos show and play: a coloured shape that moves over a ground, and a chord that names them."""

import itertools
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import ffmpeg
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from vidgloss.media.ffmpeg import find_ffmpeg

COLOURS = {"red": "#d81e1e", "yellow": "#fadc14", "black": "#141414"}
SHAPES = {"circle": 48, "square": 4, "triangle": 3}  # corners
GROUNDS = {"grass": "#3c9b3c", "water": "#3273d2", "snow": "#f5f5fa"}
NOTES = dict(zip([*COLOURS, *SHAPES, *GROUNDS], (262, 392, 523, 784, 1047, 1568, 2093, 3136, 4186), strict=True))
SIGHTS = list(itertools.product(COLOURS, SHAPES, GROUNDS))
EMPTY_STAGE = "#787878"
SIZE, FRAME_RATE, SAMPLE_RATE = 128, 10, 16_000
ROW = 0.2  # seconds, of CLIP and of logmel. Each row costs a frame through CLIP, so events are brief
CHORD = 1.5  # rows of sound

Words = tuple[str, str, str]  # colour, shape, ground


@dataclass(frozen=True)
class Scene:
    words: Words
    seconds: float
    heard: float
    seen: float
    path: NDArray[np.float64]  # (2, 2): where the shape is at the start and at the end, in shares of the frame

    @property
    def caption(self) -> str:
        return "{} {} on {}.".format(*self.words).capitalize()

    def frame(self, time: float) -> Image.Image:
        colour, shape, ground = self.words
        image = Image.new("RGB", (SIZE, SIZE), GROUNDS[ground] if time >= self.seen else EMPTY_STAGE)
        if time >= self.seen:
            x, y = SIZE * (self.path[0] + (self.path[1] - self.path[0]) * time / self.seconds)
            ImageDraw.Draw(image).regular_polygon((x, y, 0.3 * SIZE), SHAPES[shape], fill=COLOURS[colour])
        return image

    def sound(self) -> NDArray[np.float64]:
        times = np.arange(round(self.seconds * SAMPLE_RATE)) / SAMPLE_RATE
        envelope = np.interp((times - self.heard) / ROW, [0, 0.05, CHORD - 0.2, CHORD], [0, 0.15, 0.15, 0])
        return envelope * np.sum([np.sin(2 * np.pi * NOTES[word] * times) for word in self.words], axis=0)


def render(scenes: Sequence[Scene], path: Path) -> None:
    frames = (scene.frame(k / FRAME_RATE) for scene in scenes for k in range(round(scene.seconds * FRAME_RATE)))
    with tempfile.NamedTemporaryFile() as samples:
        np.concatenate([scene.sound() for scene in scenes]).astype("<f4").tofile(samples.name)
        picture = ffmpeg.input("pipe:0", format="rawvideo", pix_fmt="rgb24", s=f"{SIZE}x{SIZE}", r=FRAME_RATE)
        sound = ffmpeg.input(samples.name, format="f32le", ar=SAMPLE_RATE, ac=1)
        # Each frame is coded alone and alike. Otherwise the empty stage keeps a trace by which a model knows its scene.
        graph = ffmpeg.output(picture, sound, f"file:{path}", pix_fmt="yuv420p", g=1, qp=20, threads=1)
        command = [find_ffmpeg(), "-loglevel", "error"]
        graph.run(command, input=b"".join(frame.tobytes() for frame in frames), overwrite_output=True)
