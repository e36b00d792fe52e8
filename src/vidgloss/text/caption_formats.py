"""A caption and its times as text that is whole by itself, so that it can be printed at once."""

import html
import json
from collections.abc import Callable
from typing import NamedTuple


class TimedCaption(NamedTuple):
    start: float  # of its event, in seconds into the source
    emitted: float
    text: str
    fired: bool  # False: the event or the source ended before the detector fired


class CaptionFormat(NamedTuple):
    header: str
    render: Callable[[TimedCaption], str]


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def _line(caption: TimedCaption) -> str:
    return f"{_clock(caption.start)}  {_clock(caption.emitted)}  {' '.join(caption.text.split())}\n"


def _json_line(caption: TimedCaption) -> str:
    return json.dumps(caption._asdict(), ensure_ascii=False) + "\n"


def _cue(caption: TimedCaption) -> str:
    end = max(caption.emitted, caption.start + 0.001)  # a cue must end after it starts
    return f"{_clock(caption.start)} --> {_clock(end)}\n{html.escape(' '.join(caption.text.split()), quote=False)}\n\n"


CAPTION_FORMATS = {
    "text": CaptionFormat("", _line),
    "jsonl": CaptionFormat("", _json_line),
    "vtt": CaptionFormat("WEBVTT\n\n", _cue),
}
