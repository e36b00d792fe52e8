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
CAPTIONS = list(itertools.product(COLOURS, SHAPES, GROUNDS))
EMPTY_STAGE = "#787878"
SIZE, FRAME_RATE, SAMPLE_RATE = 128, 10, 16_000
ROW = 0.2  # seconds, of CLIP and of logmel. Each row costs a frame through CLIP, so events are brief

# The row in which a held-out event's first cue comes. A few come late, so that no fixed cut is both early and safe.
FIRST_CUES = {"heard": (1, 1, 1, 2, 2, 2, 3, 3, 4), "seen": (1, 1, 1, 2, 2, 3, 5, 8, 8)}
LAG, CHORD = 3, 1.5  # rows: from the first cue to the second, and of sound
SCENES_PER_VIDEO = 2
TRAINING_ROWS, HELD_OUT_ROWS = {"heard": 11, "seen": 13}, (10, 14)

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


def generate_events(folder: Path, seed: int) -> None:
    """Write train.json, val_1.json, val_2.json and videos/ into `folder`."""
    generator = np.random.default_rng(seed)
    (folder / "videos").mkdir(parents=True, exist_ok=True)
    training, held_out = _training_scenes(generator), _held_out_scenes(generator)
    for files, scenes in ((["train"], training), (["val_1", "val_2"], held_out)):
        groups = generator.permutation(len(scenes)).reshape(-1, SCENES_PER_VIDEO)
        videos = {
            f"v_{files[0][0]}{number:03}": [scenes[index] for index in group] for number, group in enumerate(groups)
        }
        for name, shown in videos.items():
            _render(shown, folder / "videos" / f"{name}.mp4")
        for file in files:
            annotations = {name: _annotate(shown, file == "train", generator) for name, shown in videos.items()}
            write_json(folder / f"{file}.json", annotations)


def _training_scenes(generator: np.random.Generator) -> list[Scene]:
    """Every caption, after the longest wait. Earlier cues come from events that start later in the scene.

    So every wait is followed by every caption, and a model cannot learn to guess the one from the other.
    """
    return [
        _scene(words, sense, max(rows), TRAINING_ROWS[sense], generator)
        for sense, rows in FIRST_CUES.items()
        for words in CAPTIONS
    ]


def _held_out_scenes(generator: np.random.Generator) -> list[Scene]:
    return [
        _scene(CAPTIONS[caption], sense, row, int(generator.integers(*HELD_OUT_ROWS)), generator)
        for sense, rows in FIRST_CUES.items()
        for caption, row in zip(generator.permutation(len(CAPTIONS)), 2 * rows, strict=False)
    ]


def _scene(words: Words, sense: str, cue_row: int, rows: int, generator: np.random.Generator) -> Scene:
    first = cue_row - generator.uniform(0.25, 0.45)
    heard, seen = (first, first + LAG) if sense == "heard" else (first + LAG, first)
    rows = max(rows, cue_row + LAG + 2)  # the chord ends in its own scene
    return Scene(words, ROW * rows, ROW * heard, ROW * seen, generator.uniform(0.35, 0.65, (2, 2)))


def _annotate(scenes: Sequence[Scene], every_start: bool, generator: np.random.Generator) -> dict[str, Any]:
    """One event for each scene, or one from each row up to its cue. As with real annotations, the ends vary."""
    annotation: dict[str, Any] = {"timestamps": [], "sentences": [], "heard": [], "seen": []}
    opening = 0.0
    for scene in scenes:
        for delay in np.arange(0, min(scene.heard, scene.seen), ROW) if every_start else [0]:
            end = opening + scene.seconds - ROW * generator.uniform(0, 0.5)
            annotation["timestamps"].append([round(opening + delay, 2), round(end, 2)])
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
        # Each frame is coded alone and alike. Otherwise the empty stage keeps a trace by which a model knows its scene.
        graph = ffmpeg.output(picture, sound, f"file:{path}", pix_fmt="yuv420p", g=1, qp=20, threads=1)
        command = [find_ffmpeg(), "-loglevel", "error"]
        graph.run(command, input=b"".join(frame.tobytes() for frame in frames), overwrite_output=True)
