"""Here a translation is the text in capitals, between « and ». That shows what a model would be given."""

import random
import re

import pytest

from vidgloss.errors import UserError
from vidgloss.text import subtitles
from vidgloss.text.sentences import has_words
from vidgloss.text.subtitles import Subtitles, begin_subtitles, read_subtitles

SRT = "1\n00:00:01,000 --> 00:00:02,000\n{}\n\n2\n00:00:03,000 --> 00:00:04,000\n{}\n"
VTT = "WEBVTT\n\n00:01.000 --> 00:02.000\n{}\n\n00:03.000 --> 00:04.000\n{}\n"
ASS = """[Script Info]
; A comment

[V4+ Styles]
Format: Name, Fontname
Style: Sign,Arial

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Comment: 0,0:00:00.00,0:00:01.00,Sign,,0,0,0,,Not shown
Dialogue: 0,0:00:01.00,0:00:02.00,Sign,Narrator,0,0,0,,{}
Dialogue: 0,0:00:03.00,0:00:04.00,Sign,,0,0,0,,{}
"""


def read(text):
    return Subtitles(text.removesuffix("\n").split("\n"), "film")


def translated(file):
    return file.with_texts([f"«{s.text.upper()}»" if has_words(s.text) else s.text for s in file.speeches()])


def check(form, cue, expected):
    assert translated(read(form.format(cue, "Bye"))) == form.format(expected, "«BYE»")


@pytest.mark.parametrize("form", [SRT, VTT], ids=["srt", "vtt"])
@pytest.mark.parametrize(
    ("cue", "expected"),
    [
        ("One\nsentence.", "«ONE SENTENCE.»"),
        ("一个<br>句子", "«一个句子»"),
        ("Hello\n\nsecond paragraph", "«HELLO SECOND PARAGRAPH»"),
        (" \nAfter a space", "«AFTER A SPACE»"),
        ("- Hi.\n- Hello\nthere.", "- «HI.»\n- «HELLO THERE.»"),
        ("Hi.\n–Hello.", "«HI.»\n–«HELLO.»"),
        ("-How many?\n-20 men.", "-«HOW MANY?»\n-«20 MEN.»"),
        ("It is\n-5 outside", "«IT IS -5 OUTSIDE»"),
        ("MAN 2: Hi.\nWOMAN:\nHello.", "MAN 2: «HI.»\nWOMAN:\n«HELLO.»"),
        ("&gt;&gt; Hi\n&gt;&gt; Yes", "&gt;&gt; «HI»\n&gt;&gt; «YES»"),
        ("[door slams]\nWho is it?", "«[DOOR SLAMS]»\n«WHO IS IT?»"),
        ("♪ La la ♪\n♪ Do\nre ♪", "♪ «LA LA» ♪\n♪ «DO RE» ♪"),
        ("Born in\n1984.", "«BORN IN 1984.»"),
        ("Made by\nwww.example.org/?a&b", "«MADE BY»\nwww.example.org/?a&b"),
        ("<i>♪  ♪</i>\n10\n9", "<i>♪  ♪</i>\n10\n9"),
        ("42", "42"),
        ("{\\an8}Up", "{\\an8}«UP»"),
        ("Up {\\an8}here", "{\\an8}«UP HERE»"),
        ("<c.cyan>Blue</c>", "<c.cyan>«BLUE»</c>"),
        ("<v Narrator>Hi\nthere", "<v Narrator>«HI THERE»"),
        ("<v.loud Man>Hi</v> <v Woman>Yes</v>", "<v.loud Man>«HI»</v>\n<v Woman>«YES»</v>"),
        ("<i>One\nsentence</i>", "<i>«ONE SENTENCE»</i>"),
        ("{\\an8}<I>One</I>\n<I>sentence</I>", "{\\an8}<I>«ONE SENTENCE»</I>"),
        ("<i>- Hi.\n- Yes.</i>", "<i>- «HI.»\n- «YES.»</i>"),
        ("- <i>Hi.</i>\n- Yes.", "- <i>«HI.»</i>\n- «YES.»"),
        ('<font color="red">Hi</font>\n<font color="blue">Yes</font>',
         '<font color="red">«HI»</font>\n<font color="blue">«YES»</font>'),
        ("<i>Not</i> all <b>of</b>\n<u>it</u> here", "«NOT ALL OF IT HERE»"),
        ("<i>All <b>of</b> it</i>", "<i>«ALL OF IT»</i>"),
        ("one<00:00:01.500><c> by</c><00:00:01.700><c> one</c>", "«ONE BY ONE»"),
        ("<ruby>漢<rt>かん</rt></ruby>字", "«漢字»"),
    ],
)  # fmt: skip
def test_the_model_sees_only_words_and_the_rest_stays(form, cue, expected):
    check(form, cue, expected)


@pytest.mark.parametrize(
    "text",
    [
        "I <3 you and you > me",
        "x < 3 and y > 2",
        "a <b and c> d",
        "<laughs> R&D",
        "Step 1 --> step 2",
        "From 10:30 --> 11:00",
    ],
)
def test_text_that_resembles_markup_or_times_is_text(text):
    check(SRT, text, f"«{text.upper()}»")
    check(VTT, text, f"«{text.upper()}»".replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"))
    assert read(VTT.format(text, "a &amp; <i>b</i>")).cues == [(1, 2, text), (3, 4, "a & b")]


@pytest.mark.parametrize(
    ("cue", "expected"),
    [
        (r"{\an8\i1}One, two\Nthree\hfour", r"{\an8\i1}«ONE, TWO THREE FOUR»"),
        (r"- Hi.\N- Yes.", r"- «HI.»\N- «YES.»"),
        (r"{\i1}Not{\i0} all", "«NOT ALL»"),
        (r"{\k20}La {\k30}la", "«LA LA»"),
        (r"{\p1}m 0 0 l 9 9{\p0}", r"{\p1}m 0 0 l 9 9{\p0}"),
    ],
)
def test_substation(cue, expected):
    check(ASS, cue, expected)


def test_all_but_the_words_stays_as_it_is():
    webvtt = (
        "WEBVTT - a title\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nREGION\nid:top\n\n"
        "later cue\n01:00:05.250 --> 01:00:06.000 align:left region:top\nword\n\n"
        "NOTE at 00:00:05\nsee this\n\n00:00.000 --> 00:01.000\n\n7\n00:01.000 --> 00:02.000\nword\n\nNOTE last\n"
    )
    subrip = (
        "0\n0:0:1.5-->0:0:2 X1:1 X2:2\nword\n0\n00:00:03:250 --> 00:00:04:000\n\n\n"
        "00:00:05,000 --> 00:00:06,000\nword\n"
    )
    for text in (webvtt, subrip):
        assert translated(read(text)) == text.replace("word", "«WORD»")
    assert read(webvtt).cues == [(3605.25, 3606, "word"), (0, 1, ""), (1, 2, "word")]
    assert read(subrip).cues == [(1.5, 2, "word"), (3.25, 4, ""), (5, 6, "word")]


@pytest.mark.parametrize("form", [SRT, VTT, ASS], ids=["srt", "vtt", "ass"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r\r\n", "\r", " \t\n", "\n\ufeff"])
def test_other_line_ends_and_byte_order_marks_change_nothing(form, line_end, tmp_path):
    (tmp_path / "film").write_bytes(form.format("Hi", "Bye").rstrip().replace("\n", line_end).encode("utf-8-sig"))
    assert translated(read_subtitles(tmp_path / "film")) == form.format("«HI»", "«BYE»")


def test_a_double_spaced_file():
    assert read(SRT.format("One\ntwo", "Bye").replace("\n", "\n\n")).cues == [(1, 2, "One two"), (3, 4, "Bye")]


@pytest.mark.parametrize(
    ("form", "right", "wrong", "line"),
    [
        (SRT, "00:00:03,000", "three", 6),
        (SRT, "00:00:01,000", "-00:00:01,000", 2),
        (SRT, "00:00:03,000 --> 00:00:04,000\n", "", 6),
        (SRT, "2\n00:00:03,000 -->", "00:00:03,000", 5),
        (SRT, "\n2\n00:00:03,000", "2\n00:0O:03,000", 5),
        (SRT, "00:00:04", "00:00:02", 6),
        (SRT, "1\n00:00:01", "\nA title\n\n1\n00:00:01", 2),
        (VTT, "00:01.000 --> 00:02.000", "00:01 --> 00:02", 3),
        (VTT, "00:04.000", "", 6),
        (ASS, "0:00:03.00", "soon", 12),
        (ASS, "Narrator,0,0,0", "", 11),
    ],
)
def test_a_faulty_cue_is_refused_with_its_line(form, right, wrong, line):
    with pytest.raises(UserError, match=f"film, line {line}: "):
        read(form.format("Hi", "Bye").replace(right, wrong))


def test_a_file_past_the_limit_is_refused_before_its_end(monkeypatch):
    monkeypatch.setattr(subtitles, "MAX_CHARACTERS", 1000)
    with pytest.raises(UserError, match="more than 1,000 characters"):
        Subtitles(iter(str, None), "film")


def test_subtitles_are_known_by_their_first_lines():
    assert all(begin_subtitles(form.split("\n")) for form in (SRT, VTT, ASS, SRT[2:], f"\n{SRT}"))
    assert [begin_subtitles(lines) for lines in ([""], ["", "1"])] == [None, None]
    assert [begin_subtitles(lines) for lines in (["Hi"], ["1", "2"], ["10:30 --> 11:00"])] == [False] * 3


def test_each_word_of_any_cue_reaches_the_model_once_and_no_tag_does():
    tags = ["<i>", "</i>", "<v X>", "</v>", "<c.y>", "</c>", "{\\an8}", "<00:01.000>"]
    choose = random.Random(0).choices
    for size in range(1500):
        parts = choose([*tags, "\n", "\n", "\n\n", "- ", "♪", "...", " ", None, None, None], k=size % 16)
        cue = "".join(part or f"w{number}x" for number, part in enumerate(parts))
        file = read(VTT.format(cue, ""))
        seen = " ".join(speech.text for speech in file.speeches())
        assert re.findall(r"w\d+x", seen) == re.findall(r"w\d+x", cue) and not set(seen) & set("<>{}")
        assert re.findall(r"W\d+X", read(translated(file)).cues[0].text) == re.findall(r"W\d+X", cue.upper())
