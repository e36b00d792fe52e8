"""Stand-ins for VATEX, MAD, OpenSubtitles and MSR-VTT.

In the VATEX stand-in the Chinese names a colour and a ground that the English leaves out, so a model needs the clip.
In the others the Chinese follows from the English, as it does where a translator never saw the video.
"""

import string
from pathlib import Path

import h5py
import numpy as np

from vidgloss.artifacts.files import atomic_file, atomic_folder, write_json, write_text
from vidgloss.demo.scenes import SIGHTS, Scene, Words, render
from vidgloss.demo.sentences import Sentence, random_sight
from vidgloss.media.encoders import Encoder

TRAINING_CLIPS, VALIDATION_CLIPS = 135, 62
MISSING_EVERY = 60  # like VATEX, the stand-in names some clips that are gone
MOVIES, SHOTS_PER_MOVIE, STILLS_PER_SIGHT = 6, 110, 2
SUBTITLES = 1500
MSRVTT_VIDEOS, MSRVTT_CAPTIONS = 30, 20


def _scene(sight: Words, random: np.random.Generator) -> Scene:
    return Scene(sight, seconds=1, heard=0, seen=0, path=random.uniform(0.35, 0.65, (2, 2)))


def generate_vatex(training: Path, validation: Path, clips: Path, seed: int) -> None:
    """Generate the demo's clips, and their captions in VATEX's format."""
    random = np.random.default_rng(seed)
    with atomic_folder(clips) as folder:
        for path, count in ((training, TRAINING_CLIPS), (validation, VALIDATION_CLIPS)):
            entries = []
            for number in range(1, count + 1):
                sight, start = SIGHTS[number % len(SIGHTS)], random.integers(300)
                name = "".join(random.choice(list(string.ascii_letters + string.digits + "_-"), 11))
                clip = f"{name}_{start:06}_{start + 1:06}"
                if number % MISSING_EVERY:
                    render([_scene(sight, random)], folder / f"{clip}.mp4")
                # As in VATEX, only the last five captions of each language translate one another.
                sentences = [Sentence.about(sight, random) for _ in range(15)]
                english = [sentence.english(complete=False) for sentence in sentences[:5] + sentences[10:]]
                entries.append({"videoID": clip, "enCap": english, "chCap": [each.chinese() for each in sentences[5:]]})
            write_json(path, entries)


def generate_mad(annotations: Path, features: Path, translations: Path, encoder: Encoder, seed: int) -> None:
    """Movies of still shots, each with one description. Like MAD, it has features and no video."""
    random = np.random.default_rng([seed, 1])
    stills = (np.array(_scene(sight, random).frame(0)) for sight in SIGHTS for _ in range(STILLS_PER_SIGHT))
    rows = encoder.encode(np.stack(list(encoder.windows(stills))))
    row_seconds = encoder.spec.seconds_per_row
    entries: dict[str, object] = {}
    translated = {}
    with atomic_file(features) as temporary, h5py.File(temporary, "w") as file:
        for movie in (str(10_001 + number) for number in range(MOVIES)):
            shots, lengths = random.integers(len(rows), size=SHOTS_PER_MOVIE), random.integers(3, 9, SHOTS_PER_MOVIE)
            file[movie] = np.repeat(rows[shots], lengths, axis=0)
            for shot, length, end in zip(shots, lengths, lengths.cumsum(), strict=True):
                sentence = Sentence.about(SIGHTS[shot // STILLS_PER_SIGHT], random)
                english = sentence.english(complete=True)
                translated[english] = sentence.chinese()
                entries[str(len(entries))] = {
                    "movie": movie,
                    "movie_duration": round(lengths.sum() * row_seconds, 1),
                    "ext_timestamps": [round((end - length) * row_seconds, 1), round(end * row_seconds, 1)],
                    "sentence": english,
                    "tokens": english.replace(".", " .").split(),
                }
    write_json(annotations, entries)
    write_text(translations, "".join(f"{en}\t{zh}\n" for en, zh in [("en", "zh"), *translated.items()]))


def generate_subtitles(english: Path, chinese: Path, seed: int) -> None:
    random = np.random.default_rng([seed, 2])
    sentences = [Sentence.about(random_sight(random), random) for _ in range(SUBTITLES)]
    dashes = random.choice(["", "- "], SUBTITLES)
    write_text(english, "".join(f"{d}{s.english(complete=True)}\n" for d, s in zip(dashes, sentences, strict=True)))
    write_text(chinese, "".join(f"{d}{s.chinese()}\n" for d, s in zip(dashes, sentences, strict=True)))


def generate_msrvtt(annotations: Path, seed: int) -> None:
    random = np.random.default_rng([seed, 3])
    videos: list[dict[str, object]] = []
    sentences: list[dict[str, object]] = []
    for number in range(MSRVTT_VIDEOS):
        video, sight = f"video{number}", random_sight(random)
        split = "train" if number % 10 else "validate"
        videos.append({"id": number, "video_id": video, "split": split, "start time": 0.0, "end time": 10.0})
        for _ in range(MSRVTT_CAPTIONS):
            caption = Sentence.about(sight, random).english(complete=True).lower().rstrip(".")
            sentences.append({"sen_id": len(sentences), "video_id": video, "caption": caption})
    write_json(annotations, {"info": {"description": "generated"}, "videos": videos, "sentences": sentences})
