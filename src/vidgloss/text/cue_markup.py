"""The text of a subtitle cue as utterances: the words of one speaker in one style, and the markup around them."""

import html
import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from vidgloss.text.sentences import MUSIC, SPEAKER, has_words, join_text

# Only known tags, so that "I <3 you and you > me" and "<laughs>" are text.
HTML_TAG = (
    r"</?(?:[bciusv]|em|strong|ruby|lang|font|span)(?:\.[^\s<>]*)?[ ]?>|<(?:v|lang|font|span)(?:\.[^\s<>]*)? [^<>]*>"
)
TAG_NAME = re.compile(r"<(?P<slash>/)?(?P<name>\w+).*|\{\\(?P<style>[bisu])(?:1|(?P<off>0))\}")
# The times and readings of single words mean nothing in a translation.
WORD_ANNOTATION = re.compile(r"<\d[\d:]*\.\d{3}>|<rt(?:\.[^\s<>]*)?>[^<>]*(?:</rt>)?|\{\\[kK][fo]?\d+\}")
FURTHER_VOICE = re.compile(r"(<v[ .].*?)(?=<v[ .])")
ENTITY = re.compile(r"&#?\w{1,8};")
NAME = r"[A-Z][A-Z\d.'-]+(?: [A-Z\d#]+)?:(?![\d/])"  # a speaker's, such as "MAN 2:"
NUMBER = re.compile(r"\W*+\d[\W\d]*")
SOUND = re.compile(r"\[.*\]|\(.*\)")
SENTENCE_ENDS = tuple(".!?…。！？")


class Markup(NamedTuple):
    """How a format writes the text of a cue."""

    tag: re.Pattern[str]
    breaks: re.Pattern[str]
    line_break: str
    unescape: Callable[[str], str]
    escape: Callable[[str], str]


SUBRIP = Markup(
    tag=re.compile(rf"((?i:{HTML_TAG})|\{{(?:\\[^{{}}]*|[yY]:\w+|/?[biu])\}})"),
    breaks=re.compile(r"\n|<br ?/?>", re.IGNORECASE),
    line_break="\n",
    unescape=partial(ENTITY.sub, lambda entity: html.unescape(entity[0])),
    escape=str,
)
WEBVTT = SUBRIP._replace(escape=partial(html.escape, quote=False))
SUBSTATION = Markup(
    tag=re.compile(r"(\{(?=[^{}]*\\p[1-9])[^{}]*\}[^{]*|\{[^{}]*\})"),  # after \p1 comes a drawing
    breaks=re.compile(r"\n|\\N"),
    line_break=r"\N",
    unescape=partial(re.sub, r"\\[hn]", " "),
    escape=lambda text: text.replace("{", "(").replace("}", ")"),  # it would hide what stands in braces
)


class Utterance(NamedTuple):
    before: str
    text: str  # without tags, but still escaped
    after: str


def plain_text(cue: str, markup: Markup) -> str:
    """One line, without markup."""
    return join_text(" ".join(markup.unescape(markup.tag.sub("", line)).split()) for line in _lines(cue, markup))


def utterances(cue: str, markup: Markup) -> list[Utterance]:
    """Lines are joined where only the screen's width parts them. A style within a line is dropped."""
    texts = [text.rstrip() for text in _lines(FURTHER_VOICE.sub(r"\1\n", cue), markup) if text.strip()]
    dialogue = sum(markup.tag.sub("", text).lstrip().startswith("-") for text in texts) > 1
    dash = f"{SPEAKER}|-" if dialogue else SPEAKER
    lines = [[markup.tag.split(part) for part in _edges(text, markup.tag.pattern, dash)] for text in texts]
    _drop_partial_styles(lines)
    groups: list[list[Utterance]] = []
    for before, inside, after in lines:  # a tag that is still inside, such as {\an8}, bears on the whole line
        line = Utterance("".join(before + inside[1::2]), "".join(inside[::2]), "".join(after))
        if groups and _continues(groups[-1], line, markup):
            groups[-1].append(line)
        else:
            groups.append([line])
    return [Utterance(group[0].before, join_text(line.text for line in group), group[-1].after) for group in groups]


def _lines(cue: str, markup: Markup) -> list[str]:
    return markup.breaks.split(WORD_ANNOTATION.sub("", cue))


def _edges(line: str, tag: str, dash: str) -> tuple[str, str, str]:
    """The tags and marks before the line's text, that text, and those after it."""
    marks = rf"(?:{tag}|{dash}|[{MUSIC}\s]|#\s)*+"
    rest = re.sub(rf"^{marks}(?:{NAME}{marks})?", "", line)
    runs = re.finditer(rf"(?:{tag}|[{MUSIC}\s])++", rest)
    after = next((run[0] for run in runs if run.end() == len(rest)), "")
    return line.removesuffix(rest), rest.removesuffix(after), after


def _drop_partial_styles(lines: list[list[list[str]]]) -> None:
    """Blank each pair of tags of which one stands among the words. A part holds text and tags by turns."""
    opened = defaultdict[str, list[tuple[list[str], int, bool]]](list)
    for before, inside, after in lines:
        for part in (before, inside, after):
            for place in range(1, len(part), 2):
                if not (tag := TAG_NAME.fullmatch(part[place])):
                    continue
                stack = opened[(tag["name"] or tag["style"]).lower()]
                if not (tag["slash"] or tag["off"]):
                    stack.append((part, place, part is inside))
                elif stack:
                    first_part, first_place, began_inside = stack.pop()
                    if began_inside or part is inside:
                        first_part[first_place] = part[place] = ""


def _continues(group: list[Utterance], line: Utterance, markup: Markup) -> bool:
    last = group[-1]
    style, closed = line.before.strip(), last.after.strip()
    if markup.tag.sub("", style + closed).strip():  # a dash, a name or music
        return False
    same_style = group[0].before.rstrip().endswith(style) and line.after.strip().startswith(closed)
    if not same_style or (closed and not style) or SOUND.fullmatch(last.text) or SOUND.fullmatch(line.text):
        return False
    worded = [has_words(markup.unescape(text)) for text in (last.text, line.text)]
    numbers = [NUMBER.fullmatch(text) for text in (last.text, line.text)]
    return all(worded) or (any(worded) and any(numbers) and not last.text.endswith(SENTENCE_ENDS))
