"""A published captioner's growing cache, against asking transformers afresh at each poll."""

from contextlib import closing
from itertools import islice

import numpy as np
import torch
from PIL.Image import Image

from benchmarks.measuring import Measured, Meter, Mismatch, Setup
from benchmarks.workloads import real_samples
from vidgloss.catalog.policies import INTERVAL
from vidgloss.inference.image_text import MAX_TOKENS, PROMPT, GrowingPrompt
from vidgloss.inference.published_captioner import PublishedCaptioner, shown
from vidgloss.media.decoding import Frames, Source, decode

MODEL = "hf:HuggingFaceTB/SmolVLM2-256M-Video-Instruct"
CLIP = "activitynet/clips/v_GGSY1Qvo990.mp4"  # one shot of 18 s
EARLY = 3  # polls, after which `agreement` often speaks


def caption_pretrained(setup: Setup) -> Measured:
    """Both sides have the same network and frames, neither cuts frames into tiles, and they take turns at each poll.

    They run in float32, because in bfloat16 a cache rounds differently, which can change a word.
    """
    frames = _frames(setup.pick(cpu=8, gpu=8, tiny=2))
    model = PublishedCaptioner(MODEL, "float32").model
    processor, growing = model.processor, GrowingPrompt(model, PROMPT)

    def poll(frame: Image) -> str:
        growing.add(model.encode(frame))
        return growing.draft()

    @torch.inference_mode()
    def afresh(images: list[Image]) -> str:
        content = [*({"type": "image"} for _ in images), {"type": "text", "text": PROMPT}]
        text = processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
        inputs = processor(text=text, images=[images], return_tensors="pt", **model.options).to(setup.device)
        said = model.network.generate(**inputs, max_new_tokens=MAX_TOKENS)[0, inputs["input_ids"].shape[1] :]
        return " ".join(processor.decode(said, skip_special_tokens=True).split())

    afresh(frames[:1])  # to warm up
    ours, theirs, ratios = Meter(setup), Meter(setup), []
    for count, frame in enumerate(frames, 1):
        if (found := ours.time(1, poll, frame)) != (expected := theirs.time(1, afresh, frames[:count])):
            raise Mismatch(f"at poll {count}, {found!r} differs from {expected!r}")
        ratios.append(ours.rate / theirs.rate)
    early = ratios[:EARLY]
    note = f"one event of {len(frames)} polls; over the first {len(early)}, the ratio is {early[-1]:.2f}"
    return Measured(ours.rate, theirs.rate, None, note)


def _frames(count: int) -> list[Image]:
    if not (samples := real_samples()):
        blocks = np.random.default_rng(0).integers(0, 256, (count, 9, 16, 3), np.uint8)
        return [shown(frame.repeat(32, axis=0).repeat(32, axis=1)) for frame in blocks]
    with closing(decode(Source(CLIP, samples / CLIP), Frames(1 / INTERVAL))) as frames:
        return [shown(frame) for frame in islice(frames, count)]
