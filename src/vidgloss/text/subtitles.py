"""SubRip, WebVTT and SubStation (ASS, SSA) files: their cues, and the same file with other words in them.

Only the cues' text is rewritten, where it stands, so numbers, times, settings and notes stay as they are. Libraries
that parse a file and write it anew renumber its cues, drop settings, or pass over a malformed cue in silence.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from vidgloss.artifacts.files import read_lines
from vidgloss.errors import UserError
from vidgloss.text.cue_markup import SUBRIP, SUBSTATION, WEBVTT, plain_text, utterances

FORMATS = (".srt", ".vtt", ".ass", ".ssa")
MAX_CHARACTERS = 20_000_000  # of a file. A film has about 100,000

TIME = r"\d{1,4}:\d\d?(?::\d\d?(?:[,.:]\d{1,6})?|[,.]\d{1,6})"
TIMING = rf"[ \t]*(?P<start>{TIME})[ \t]*-[ -]? ?>[ \t]*(?P<end>{TIME})(?:[ \t].*)?\n"
SUBRIP_HEAD = re.compile(rf"^(?: *\d+\n+)?{TIMING}", re.MULTILINE)
WEBVTT_HEAD = re.compile(rf"^(?:(?<=\n\n)(?!.*-->).+\n|\d+\n)?{TIMING}", re.MULTILINE)
WEBVTT_NOTE = re.compile(r"(?<=\n\n)(?:NOTE|STYLE|REGION)\s")
BROKEN_HEAD = re.compile(
    r"""\d:\d\d[,.]\d{3}[ ]*--?> | ->[ ]*[\d:]+[,.]\d{3}  # an arrow beside a time
    | (?<=\n\n) (?!NOTE\s) (?: \d+\n | (?:.+\n)? (?=.*?(?:-->|\d:\d\d:\d)) ) .  # a paragraph that begins like a cue""",
    re.VERBOSE,
)
SUBSTATION_LINE = re.compile(r"^ *(Format|Dialogue): *(.*)", re.MULTILINE | re.IGNORECASE)
SUBSTATION_FIELDS = "Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text"

SIGNATURE = re.compile(rf"\s*+(?:WEBVTT\s|\[Script Info\]|\d+\s*\n.*\d:\d.*->|{TIMING})")
UNDECIDED = re.compile(r"\s*+\d*\s*")  # so far it could be plain text, or the number of a first cue


class Cue(NamedTuple):
    start: float
    end: float
    text: str  # one line, without markup


class Speech(NamedTuple):
    """What one speaker says in a cue."""

    start: float
    end: float
    text: str
    line: int  # where the cue's text begins in the file


class _Place(NamedTuple):
    start: float
    end: float
    first: int  # the cue's text is this slice of the file's
    stop: int


class Subtitles:
    def __init__(self, lines: Iterable[str], name: str) -> None:
        """The format is known by the content. `name` is for messages."""
        self.name, self._text = name, _whole(lines, name)
        if self._text.lstrip().startswith("[Script Info]"):
            self._markup, self._places = SUBSTATION, list(self._events())
        else:
            self._markup = WEBVTT if self._text.lstrip().startswith("WEBVTT") else SUBRIP
            self._places = list(self._blocks())
        if self._markup is not WEBVTT and self._places and name.lower().endswith(".vtt"):
            raise UserError(f"{name} is not valid WebVTT. Its first line must be WEBVTT.")
        self.cues: list[Cue] = []
        for number, (start, end, first, stop) in enumerate(self._places, 1):
            if end < start:
                raise self._fault(first - 1, f"cue {number} ends before it starts. Correct its times.")
            self.cues.append(Cue(start, end, plain_text(self._text[first:stop], self._markup)))

    def speeches(self) -> Iterator[Speech]:
        line, counted = 1, 0
        for start, end, first, stop in self._places:
            line, counted = line + self._text.count("\n", counted, first), first
            for utterance in utterances(self._text[first:stop], self._markup):
                yield Speech(start, end, self._markup.unescape(utterance.text), line)

    def with_texts(self, texts: Sequence[str]) -> str:
        """The file, with one of `texts` in place of each speech."""
        markup, remaining, pieces, copied = self._markup, iter(texts), [], 0
        for _, _, first, stop in self._places:
            lines = []
            for before, old, after in utterances(self._text[first:stop], markup):
                new = next(remaining)
                lines.append(before + (old if new == markup.unescape(old) else markup.escape(new)) + after)
            pieces += [self._text[copied:first], markup.line_break.join(lines)]
            copied = stop
        return "".join([*pieces, self._text[copied:]])

    def _blocks(self) -> Iterator[_Place]:
        """A cue's text runs to the next cue or note, so a blank line within it loses nothing."""
        text, webvtt = self._text, self._markup is WEBVTT
        for head, following in pairwise([None, *(WEBVTT_HEAD if webvtt else SUBRIP_HEAD).finditer(text), None]):
            first, stop = head.end() if head else 0, following.start() if following else len(text)
            if broken := BROKEN_HEAD.search(text, first, stop):
                raise self._fault(
                    broken.end() - 1, "a cue's times cannot be read. Write them as 00:01:02.500 --> 00:01:04.000."
                )
            if head:
                if webvtt and (note := WEBVTT_NOTE.search(text, first, stop)):
                    stop = note.start()
                yield _Place(
                    _seconds(head["start"]), _seconds(head["end"]), first, first + len(text[first:stop].rstrip())
                )
            elif not webvtt and (stray := text[:stop].lstrip()):
                raise self._fault(stop - len(stray), "this is not a SubRip cue. Correct or remove it.")

    def _events(self) -> Iterator[_Place]:
        names = SUBSTATION_FIELDS.lower().replace(" ", "").split(",")
        for line in SUBSTATION_LINE.finditer(self._text):
            if line[1].lower() == "format":
                if line[2].lower().endswith("text"):
                    names = line[2].lower().replace(" ", "").split(",")
                continue
            fields = dict(zip(names, line[2].split(",", len(names) - 1), strict=False))
            times = [fields.get(name, "").strip() for name in ("start", "end")]
            if "text" not in fields or not all(re.fullmatch(TIME, time) for time in times):
                raise self._fault(line.start(), "this dialogue lacks a field, or its times cannot be read. Correct it.")
            yield _Place(_seconds(times[0]), _seconds(times[1]), line.end() - len(fields["text"]), line.end())

    def _fault(self, place: int, message: str) -> UserError:
        return UserError(f"{self.name}, line {self._text.count('\n', 0, place) + 1}: {message}")


def read_subtitles(path: Path) -> Subtitles:
    return Subtitles(read_lines(path), str(path))


def begin_subtitles(lines: Sequence[str]) -> bool | None:
    """Whether a text that begins with these lines is subtitles. None if they are too few to tell."""
    text = "".join(f"{line}\n" for line in lines).replace("\r", "\n")
    return None if UNDECIDED.fullmatch(text) else bool(SIGNATURE.match(text))


def _whole(lines: Iterable[str], name: str) -> str:
    """With plain line ends, and without the byte-order marks that joining files leaves inside."""
    kept, size = [], 0
    for line in lines:
        if (size := size + len(line) + 1) > MAX_CHARACTERS:
            raise UserError(f"{name} has more than {MAX_CHARACTERS:,} characters. Split it.")
        kept += [part.lstrip("\ufeff").rstrip() + "\n" for part in line.split("\r")]
    return "".join(kept)


def _seconds(time: str) -> float:
    clock, _, fraction = re.sub(r",|(?<=:\d\d:\d\d):", ".", time).partition(".")
    return sum(int(field) * 60**power for power, field in enumerate(clock.split(":")[::-1][:3])) + float(
        f"0.{fraction}"
    )
