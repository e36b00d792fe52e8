"""From MP4 files to CLIP's features."""

from itertools import cycle
from pathlib import Path
from typing import Any

import ffmpeg
import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from PIL import Image

from benchmarks.measuring import Measured, Meter, Mismatch, Setup
from benchmarks.workloads import real_samples
from vidgloss.catalog.encoders import ENCODERS
from vidgloss.media.decoding import MediaError, Source, decode
from vidgloss.media.encoders import Encoder
from vidgloss.media.extraction import extract
from vidgloss.media.ffmpeg import find_ffmpeg
from vidgloss.nn.precision import choose_precision

CLIP_SECONDS, LEAST_COSINE = 10, 0.999


def extract_clip(setup: Setup) -> Measured:
    import open_clip

    from vidgloss.media.clip import Clip

    encoder = Clip(ENCODERS["clip-b32" if setup.tiny else "clip-l14"])
    sources = _sources(setup, *setup.pick(cpu=(1, 1.6), gpu=(200, CLIP_SECONDS), tiny=(1, 0.4)))
    name, weights = encoder.spec.weights.split("/")[0], encoder.fetch()[0]
    model, _, preprocess = open_clip.create_model_and_transforms(name, weights, device=setup.device)
    encode_image = torch.inference_mode()(model.eval().encode_image)
    ready = torch.stack([preprocess(Image.fromarray(frame)) for frame in decode(sources[0], encoder.decoding)])
    ready, expected = ready.to(setup.device), None
    if setup.on_gpu:  # float32 gives the reference, and is then no fair baseline for half precision
        expected = encode_image(ready)
        model.to(encoder.dtype)
        ready = ready[torch.arange(encoder.batch_size) % len(ready)].to(encoder.dtype)

    ours, theirs = Meter(setup), Meter(setup)
    _extract(sources if setup.on_gpu else _sources(setup, 1, 0.2), encoder)
    encode_image(ready if setup.on_gpu else ready[:1])
    for _ in range(setup.pick(cpu=2, gpu=2, tiny=1)):
        ours.start()
        rows = _extract(sources, encoder)
        ours.stop(frames := sum(map(len, rows)))
        for _ in range(max(1, frames // len(ready))):
            theirs_rows = theirs.time(len(ready), encode_image, ready)
    reference = theirs_rows if expected is None else expected
    if not (cosine := float(F.cosine_similarity(torch.tensor(rows[0]), reference.cpu()).min())) >= LEAST_COSINE:
        raise Mismatch(f"a frame's cosine to open_clip's own float32 features is {cosine}")
    note = f"{encoder.precision}, lowest cosine {cosine:.5f}"
    # A GPU's limit is the same in float16 as in bfloat16.
    return Measured(ours.rate, theirs.rate, _flops(model.visual), note, choose_precision(setup.device))


def read_frames(setup: Setup) -> Measured:
    """All of the extraction but the model: what the CPUs must keep up with for a GPU to be busy."""
    from vidgloss.media.clip import Clip

    class Modelless(Clip):
        def encode(self, windows: NDArray[np.uint8]) -> NDArray[np.float32]:
            return np.zeros((len(windows), self.spec.width), np.float32)

    meter, sources = Meter(setup), _sources(setup, setup.pick(cpu=10, gpu=200, tiny=1), CLIP_SECONDS)
    encoder = Modelless(ENCODERS["clip-l14"])
    meter.start()
    meter.stop(sum(map(len, _extract(sources, encoder))))
    return Measured(meter.rate, note="H.264 at 360p")


def _extract(sources: list[Source], encoder: Encoder) -> list[NDArray[np.float32]]:
    found = []
    for _, rows in extract(sources, encoder):
        if isinstance(rows, MediaError):
            raise Mismatch(f"a video gave no rows: {rows}")
        found.append(rows)
    return found


def _sources(setup: Setup, count: int, seconds: float) -> list[Source]:
    folder = real_samples()
    videos = sorted(folder.glob("vatex/clips/*.mp4")) if folder else [_generated_video(setup.scratch / "clip.mp4")]
    return [Source(str(number), video, 0, seconds) for number, video in zip(range(count), cycle(videos))]


def _generated_video(path: Path) -> Path:
    if not path.exists():
        picture = ffmpeg.input(f"testsrc2=size=640x360:rate=30:duration={CLIP_SECONDS}", format="lavfi")
        picture.output(str(path), video_bitrate="700k", preset="veryfast").run(find_ffmpeg(), quiet=True)
    return path


def _flops(tower: Any) -> float:
    """For a frame, with attention's products, which are 4% here. The last block counts for the class token alone."""
    tokens, width = tower.positional_embedding.shape
    block = 2 * 12 * width**2 + 4 * tokens * width
    last = block + (tokens - 1) * 2 * 2 * width**2  # the other tokens' keys and values
    patches = 2 * (tokens - 1) * tower.conv1.weight.numel()
    return patches + (len(tower.transformer.resblocks) - 1) * tokens * block + last
