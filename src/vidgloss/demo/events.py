"""Generated videos with sound, annotated as ActivityNet Captions is.

An event is an empty stage until its cue. The cue is a shape on a ground, and a chord with one note for each word of
the caption, so either sense is enough. Half of the events are heard first, and half are seen first. Besides the
usual keys, each video's annotation has `heard` and `seen`: when, in each event, the chord and the shape come.
"""

import itertools
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ffmpeg
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from vidgloss.artifacts.files import write_json
from vidgloss.media.ffmpeg import find_ffmpeg

COLOURS = {"red": "#d81e1e", "yellow": "#fadc14", "black": "#141414"}
SHAPES = {"circle": 48, "square": 4, "triangle": 3}  # corners
GROUNDS = {"grass": "#3c9b3c", "water": "#3273d2", "snow": "#f5f5fa"}
NOTES = dict(zip([*COLOURS, *SHAPES, *GROUNDS], (262, 392, 523, 784, 1047, 1568, 2093, 3136, 4186), strict=True))
EMPTY_STAGE = "#787878"
SIZE, FRAME_RATE, SAMPLE_RATE = 128, 10, 16_000
ROW = 0.2  # seconds, of CLIP and of logmel. Each row costs a frame through CLIP, so events are brief

# The row in which the first cue comes. A few come late, so that no fixed cut is both early and safe.
FIRST_CUES = {"heard": (1, 1, 1, 2, 2, 2, 3, 3, 4), "seen": (1, 1, 1, 2, 2, 3, 5, 8, 8)}
LAG, CHORD = 3, 2  # rows: from the first cue to the second, and of sound
SCENES_PER_VIDEO = 2
HELD_OUT_SCENES = 36
CROPS = 4  # training events for each scene


@dataclass(frozen=True)
class Scene:
    words: tuple[str, str, str]  # colour, shape, ground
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


def generate_events(folder: Path, seed: int) -> None:
    """Write train.json, val_1.json, val_2.json and videos/ into `folder`."""
    generator = np.random.default_rng(seed)
    (folder / "videos").mkdir(parents=True, exist_ok=True)
    captions = len(COLOURS) * len(SHAPES) * len(GROUNDS)
    for files, count in ((["train"], 2 * captions), (["val_1", "val_2"], HELD_OUT_SCENES)):
        scenes = _draw_scenes(count, generator)
        videos = {
            f"v_{files[0][0]}{first // SCENES_PER_VIDEO:03}": scenes[first : first + SCENES_PER_VIDEO]
            for first in range(0, count, SCENES_PER_VIDEO)
        }
        for name, shown in videos.items():
            _render(shown, folder / "videos" / f"{name}.mp4")
        for file in files:
            crops = CROPS if file == "train" else 1
            annotations = {name: _annotate(shown, crops, generator) for name, shown in videos.items()}
            write_json(folder / f"{file}.json", annotations)


def _draw_scenes(count: int, generator: np.random.Generator) -> list[Scene]:
    """Captions and cue times are each used evenly, and independently of each other."""
    captions = list(itertools.product(COLOURS, SHAPES, GROUNDS))
    scenes = []
    for sense, rows in FIRST_CUES.items():
        chosen = generator.permutation(len(captions))[: count // 2]
        for caption, row in zip(chosen, itertools.cycle(rows)):
            first = row - generator.uniform(0.3, 0.8)
            heard, seen = (first, first + LAG) if sense == "heard" else (first + LAG, first)
            length = max(int(generator.integers(10, 14)), row + LAG + 3)  # the chord ends a row before the scene
            path = generator.uniform(0.35, 0.65, (2, 2))
            scenes.append(Scene(captions[caption], ROW * length, ROW * heard, ROW * seen, path))
    return [scenes[index] for index in generator.permutation(count)]


def _annotate(scenes: Sequence[Scene], crops: int, generator: np.random.Generator) -> dict[str, Any]:
    """Like real annotators, no two agree on where an event ends. Further crops also start late."""
    annotation: dict[str, Any] = {"timestamps": [], "sentences": [], "heard": [], "seen": []}
    opening = 0.0
    for scene in scenes:
        for crop in range(crops):
            start = opening + (generator.uniform(0, min(scene.heard, scene.seen)) if crop else 0)
            end = opening + scene.seconds - ROW * generator.uniform(0, 0.5 + crop)
            annotation["timestamps"].append([round(start, 2), round(end, 2)])
            annotation["sentences"].append(scene.caption)
            annotation["heard"].append(round(opening + scene.heard, 2))
            annotation["seen"].append(round(opening + scene.seen, 2))
        opening += scene.seconds
    return {"duration": round(opening, 2), **annotation}


def _render(scenes: Sequence[Scene], path: Path) -> None:
    frames = (scene.frame(k / FRAME_RATE) for scene in scenes for k in range(round(scene.seconds * FRAME_RATE)))
    with tempfile.NamedTemporaryFile() as samples:
        np.concatenate([scene.sound() for scene in scenes]).astype("<f4").tofile(samples.name)
        picture = ffmpeg.input("pipe:0", format="rawvideo", pix_fmt="rgb24", s=f"{SIZE}x{SIZE}", r=FRAME_RATE)
        sound = ffmpeg.input(samples.name, format="f32le", ar=SAMPLE_RATE, ac=1)
        graph = ffmpeg.output(picture, sound, f"file:{path}", pix_fmt="yuv420p", preset="veryfast", threads=1)
        command = [find_ffmpeg(), "-loglevel", "error"]
        graph.run(command, input=b"".join(frame.tobytes() for frame in frames), overwrite_output=True)
