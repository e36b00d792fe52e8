"""SubRip and WebVTT files: their cues as plain text, and the same file with other words in them."""

import html
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import srt
import webvtt

from vidgloss.artifacts.files import open_text
from vidgloss.errors import UserError

MARKUP = re.compile(r"</?(?:[biu]|font)\b[^<>]*>|\{\\[^{}]*\}", re.IGNORECASE)  # of SubRip, such as <i> and {\an8}
TIMING = re.compile(r"^.*\d[ \t]*-->", re.MULTILINE)


class Cue(NamedTuple):
    start: float
    end: float
    text: str  # one line, without markup


class SubRip:
    def __init__(self, text: str) -> None:
        self._entries = list(srt.parse(text))
        self.cues = [
            Cue(entry.start.total_seconds(), entry.end.total_seconds(), " ".join(MARKUP.sub("", entry.content).split()))
            for entry in self._entries
        ]

    def with_texts(self, texts: Sequence[str]) -> str:
        for number, (entry, text) in enumerate(zip(self._entries, texts, strict=True), 1):
            entry.index, entry.content = entry.index or number, text
        return srt.compose(self._entries, reindex=False)


class WebVtt:
    def __init__(self, text: str) -> None:
        self._file = webvtt.from_string(text.lstrip())
        self.cues = [
            Cue(_seconds(cue.start_time), _seconds(cue.end_time), " ".join(html.unescape(cue.text).split()))
            for cue in self._file.captions
        ]

    def with_texts(self, texts: Sequence[str]) -> str:
        """Identifiers, placement, styles and notes are kept."""
        for cue, text in zip(self._file.captions, texts, strict=True):
            cue.lines = [html.escape(text, quote=False)] if text else []
        return self._file.content


def _seconds(time: webvtt.models.Timestamp) -> float:
    return time.in_milliseconds() / 1000


FORMATS: dict[str, type[SubRip | WebVtt]] = {".srt": SubRip, ".vtt": WebVtt}


def read_subtitles(path: Path) -> SubRip | WebVtt:
    if path.suffix.lower() not in FORMATS:
        raise UserError(f"{path} is not a subtitle file: its name must end in {' or '.join(FORMATS)}.")
    with open_text(path) as file:
        text = file.read()
    try:
        subtitles = FORMATS[path.suffix.lower()](text)
    except srt.SRTParseError as error:
        line = text.count("\n", 0, error.expected_start) + 1
        raise UserError(f"{path}, line {line}: this is not a SubRip cue. Correct or remove it.") from None
    except (webvtt.errors.MalformedFileError, webvtt.errors.MalformedCaptionError) as error:
        raise UserError(f"{path} is not valid WebVTT ({error}). Its first line must be WEBVTT.") from None
    # Both libraries pass over some malformed cues in silence.
    if (expected := len(TIMING.findall(text))) != len(subtitles.cues):
        raise UserError(
            f"{path} has {expected} timing lines, but {len(subtitles.cues)} readable cues. Check its times."
        )
    if backwards := [number for number, cue in enumerate(subtitles.cues, 1) if cue.end < cue.start]:
        raise UserError(f"{path}: cue {backwards[0]} ends before it starts. Correct its times.")
    return subtitles
