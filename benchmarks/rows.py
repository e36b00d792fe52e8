"""Every benchmark, by name. A unit that ends in /s is better when higher, and any other when lower."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from benchmarks import (
    captioning,
    commands,
    decoding,
    frames,
    pretrained,
    published_captioning,
    simultaneous,
    translation,
)
from benchmarks.measuring import Measured, Setup


class Row(NamedTuple):
    measure: Callable[[Setup], Measured]
    unit: str
    libraries: tuple[str, ...] = ()  # that only its baseline needs


# Targets on an H100, in each row's unit: train-video 10,000, train-video-32 2,500, train-text 25,000,
# decode-video 60,000, caption-train 5,000, clip-cpu 2,000.
MAIN = {
    "train-video": Row(partial(translation.train_video, grouped=True), "pairs/s"),
    "train-text": Row(translation.train_text, "pairs/s"),
    "train-text-tuned": Row(partial(translation.train_text, tuned=True), "pairs/s"),
    "decode-transformers": Row(decoding.against_transformers, "sentences/s"),
    "decode-ctranslate2": Row(partial(decoding.against_ctranslate2, int8=False), "sentences/s", ("ctranslate2",)),
    "decode-ctranslate2-int8": Row(partial(decoding.against_ctranslate2, int8=True), "sentences/s", ("ctranslate2",)),
    "finetune-pretrained": Row(pretrained.finetune, "pairs/s"),
    "decode-pretrained": Row(pretrained.decode, "sentences/s"),
    "simultaneous": Row(simultaneous.wait_k, "sentences/s"),
    "caption-train": Row(captioning.train_teacher, "events/s"),
    "caption-decode": Row(captioning.decode, "events/s"),
    "caption-pretrained": Row(published_captioning.caption_pretrained, "polls/s"),
    "clip-cpu": Row(frames.extract_clip, "frames/s"),
    "richness-memory": Row(commands.richness_memory, "MB"),
}
FURTHER = {
    "train-video-32": Row(partial(translation.train_video, grouped=False), "pairs/s"),
    "decode-video": Row(decoding.with_video, "tokens/s"),
    "read-frames": Row(frames.read_frames, "frames/s"),
    "train-lstm": Row(translation.train_lstm, "pairs/s"),
    "decode-lstm": Row(decoding.lstm, "sentences/s"),
    "train-student": Row(captioning.train_student, "events/s"),
    "detector-sweep": Row(captioning.sweep_detector, "events/s"),
    "translate-one": Row(commands.translate_one, "s"),
}
FURTHER_ON_A_GPU = ("train-video-32", "decode-video", "read-frames")
