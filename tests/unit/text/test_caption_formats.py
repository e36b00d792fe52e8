import json

from vidgloss.text.caption_formats import CAPTION_FORMATS, TimedCaption
from vidgloss.text.subtitles import Subtitles

CAPTIONS = [TimedCaption(59.9996, 3725.5, "a <b> --> 男 &amp;", True), TimedCaption(7, 7, "one\n\ntwo", False)]


def printed(name):
    header, render = CAPTION_FORMATS[name]
    return header + "".join(map(render, CAPTIONS))


def test_text_and_json_have_one_caption_a_line():
    assert printed("text") == "00:01:00.000  01:02:05.500  a <b> --> 男 &amp;\n00:00:07.000  00:00:07.000  one two\n"
    assert [TimedCaption(**json.loads(line)) for line in printed("jsonl").splitlines()] == CAPTIONS


def test_webvtt_keeps_markup_as_text():
    cues = Subtitles(printed("vtt").splitlines(), "captions.vtt").cues
    assert cues == [(60, 3725.5, CAPTIONS[0].text), (7, 7.001, "one two")]
