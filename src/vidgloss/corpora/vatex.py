"""VATEX (Wang et al. 2019): ten-second YouTube clips with English and Chinese captions."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vidgloss.artifacts.corpus import CorpusWriter
from vidgloss.artifacts.files import digest, read_json
from vidgloss.errors import UserError

TRAINING_FILE = "vatex_training_v1.0.json"
VALIDATION_FILE = "vatex_validation_v1.0.json"
LANGUAGES = ("en", "zh")
SPLITS = ("train", "validation", "test")
PARALLEL_CAPTIONS = 5  # the last of each list; those before them were written independently
CLIP_ID = re.compile(r"([\w-]+)_(\d{1,6})_(\d{1,6})", re.ASCII)  # a YouTube id may itself hold "_" and "-"


@dataclass(frozen=True)
class CaptionedClip:
    video_id: str
    youtube_id: str
    start: int  # seconds into the YouTube video
    end: int
    pairs: list[tuple[str, str]]  # English, Chinese

    @property
    def row_ids(self) -> list[str]:
        return [f"{self.video_id}#{number}" for number in range(len(self.pairs))]

    @property
    def seconds(self) -> set[tuple[str, int]]:
        return {(self.youtube_id, second) for second in range(self.start, self.end)}


def read_clips(path: Path, member: str) -> list[CaptionedClip]:
    """The clips of an annotation file, in its order. `member` is the file's name inside a zip file."""
    entries = read_json(path, member)
    if not isinstance(entries, list) or not entries:
        raise UserError(f"{path} is not a list of clips, each with videoID, enCap and chCap. Use VATEX's {member}.")
    clips = [_parse(entry, f"Entry {number} of {path}") for number, entry in enumerate(entries, 1)]
    video_id, copies = Counter(clip.video_id for clip in clips).most_common(1)[0]
    if copies > 1:
        raise UserError(f"{path} lists the clip {video_id} {copies} times. Keep one entry for each clip.")
    return clips


def _parse(entry: Any, place: str) -> CaptionedClip:
    if not isinstance(entry, dict) or not isinstance(entry.get("videoID"), str):
        raise UserError(f"{place} has no videoID. Each entry needs videoID, enCap and chCap.")
    match = CLIP_ID.fullmatch(entry["videoID"].strip())
    if not match or int(match[2]) >= int(match[3]):
        raise UserError(f"{place} has the videoID {entry['videoID']!r}. Write <YouTube id>_<start>_<end>, in seconds.")
    for key in ("enCap", "chCap"):
        captions = entry.get(key)
        if not isinstance(captions, list) or not captions or not all(isinstance(text, str) for text in captions):
            raise UserError(f"{place} ({match[0]}) has no list of captions under {key}. Both languages are needed.")
    # Runs of white space become one space, so that a caption is always one line.
    english, chinese = ([" ".join(c.split()) for c in entry[key][-PARALLEL_CAPTIONS:]] for key in ("enCap", "chCap"))
    if len(english) != len(chinese):
        raise UserError(
            f"{place} ({match[0]}) has {len(entry['enCap'])} English and {len(entry['chCap'])} Chinese captions, so "
            f"they cannot be paired. The last {PARALLEL_CAPTIONS} of each list must translate each other."
        )
    return CaptionedClip(match[0], match[1], int(match[2]), int(match[3]), list(zip(english, chinese, strict=True)))


def assign_splits(clips: Sequence[CaptionedClip], shares: Mapping[str, float], seed: int) -> dict[str, str]:
    """The split of each YouTube video, such that each split holds about its share of the clips.

    It depends only on the seed and the set of ids. If videos are too few, the splits named first get them.
    """
    sizes = Counter(clip.youtube_id for clip in clips)
    videos = sorted(sizes, key=lambda video: digest(seed, video))
    first, *others = shares
    assigned = dict.fromkeys(videos, first)
    for earlier, split in reversed(list(enumerate(others, 1))):
        room = max(1, round(shares[split] * len(clips)))
        while room > 0 and len(videos) > earlier:  # leave a video for each earlier split
            video = videos.pop()
            assigned[video] = split
            room -= sizes[video]
    return assigned


def add_clips(
    corpus: CorpusWriter,
    training: Sequence[CaptionedClip] | None,
    validation: Sequence[CaptionedClip],
    held_out_share: float,
    seed: int,
) -> None:
    """Write the three splits. Without `training`, all come from `validation`; with it, `validation` is halved."""
    held_out = {"train": 1 - 2 * held_out_share, "validation": held_out_share, "test": held_out_share}
    assigned = assign_splits(validation, held_out if training is None else {"validation": 0.5, "test": 0.5}, seed)
    held_out_seconds = set().union(*(clip.seconds for clip in validation))
    leaked = {clip.video_id: clip for clip in training or () if clip.seconds & held_out_seconds}
    for clip in leaked.values():
        corpus.drop(clip.row_ids, "overlaps a clip of the validation file", "train")
    _add_split(corpus, "train", [clip for clip in training or () if clip.video_id not in leaked])
    for split in SPLITS:
        _add_split(corpus, split, [clip for clip in validation if assigned[clip.youtube_id] == split])


def _add_split(corpus: CorpusWriter, split: str, clips: Sequence[CaptionedClip]) -> None:
    rows = [
        {"id": row_id, "media_id": clip.video_id, "start": 0, "end": clip.end - clip.start, "en": en, "zh": zh}
        for clip in clips
        for row_id, (en, zh) in zip(clip.row_ids, clip.pairs, strict=True)
    ]
    corpus.drop((str(row["id"]) for row in rows if not (row["en"] and row["zh"])), "empty caption", split)
    if kept := [row for row in rows if row["en"] and row["zh"]]:
        corpus.add(split, kept)
