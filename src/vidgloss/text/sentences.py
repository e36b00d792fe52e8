"""A line of text as the sentences that a model should read, and what must stay around them."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import langcodes
import sentencex

from vidgloss.text.tokenizers import WIDE

MUSIC = "♪♫♩♬🎵🎶"
SPEAKER = r"[-‐‑–—―−－](?!\d)|>>|&gt;&gt;"  # before a digit, a dash is a minus sign
MARKS = re.compile(rf"(?:{SPEAKER}|[{MUSIC}\s]|#\s)*")
ENCLOSED = re.compile(r"[(\[（【][^()\[\]（）【】]+[)\]）】]")  # such as [door slams]
ADDRESS = re.compile(  # of a page or a mailbox. Only its path may hold other scripts
    r"""(?<![\w.+@-])
    (?: (?:[a-z]+://|www\.|[\w.+-]+@) [\w.:-]+ | [\w.-]+\. (?:com|org|net|edu|gov|info|io|tv|uk|cn|jp|[a-z]+(?=/))\b )
    (?: [/?#] (?u:[^\s，。！？]*) )?""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
CLOSERS = "\"'”’»)]）」』"
QUOTES = re.compile(rf"[{re.escape(CLOSERS)}“‘„«(\[（「『](?!(?<=\w['’])\w)")  # and brackets, but not apostrophes
GAP = re.compile(  # from a sentence's last mark to the next sentence
    rf"""(?P<closers> (?: [{re.escape(CLOSERS)}] | [ ]» )*+ )
    (?! (?<=[{re.escape(CLOSERS)}]) [ ]? (?:[a-zと]|って) )  # "Go!" he said.
    (?: [ ] | (?<=[。！？｡”’）」』]) | (?=[{WIDE}])(?!\d) ) (?=.)  # only Chinese and Japanese need no space
    """,
    re.VERBOSE,
)
# Where the library errs. It takes common words for abbreviations, such as "me." for Maine, and parts "Dr. He".
ALWAYS_AN_END = re.compile(r"[。！？]+|\b(?:me|[Nn]o|may|miss|ill|art|fed|ok)\.(?= [^\d#])")
NEVER_AN_END = re.compile(r"\b(?:Mrs?|Ms|Dr|Prof|approx)\.", re.IGNORECASE)
WIDE_CHARACTER = re.compile(f"[{WIDE}]")


class Sentence(NamedTuple):
    before: str  # such as a speaker's dash
    words: str  # for the model. Empty if there are none, and then all of it is in `before`
    after: str


def has_words(text: str) -> bool:
    """False for music, dots, numbers and addresses, for which a model would invent a sentence."""
    return any(map(str.isalpha, ADDRESS.sub("", text)))


def split_sentences(line: str, language: str) -> list[Sentence]:
    if not has_words(line):
        return [Sentence(line if line.strip() else "", "", "")]
    return [_framed(sentence) for sentence in _split(" ".join(line.split()), language)]


def join_text(pieces: Iterable[str]) -> str:
    """With spaces between them, except within Chinese and Japanese."""
    joined: list[str] = []
    for piece in filter(None, pieces):
        if joined and not _is_wide(joined[-1], piece):
            joined.append(" ")
        joined.append(piece)
    return "".join(joined)


def _is_wide(left: str, right: str) -> bool:
    return bool(WIDE_CHARACTER.match(left[-2:].rstrip("”’")[-1:]) and WIDE_CHARACTER.match(right[:2].lstrip("“‘")))


def _split(line: str, language: str) -> Iterator[str]:
    # The library leaves a quotation whole, however long, so it is shown none.
    unquoted, first = QUOTES.sub(" ", line), 0
    # English abbreviations turn up in every language, and English rules also serve those that the library lacks.
    languages = {"en", langcodes.Language.get(language.partition("_")[0]).language or "en"}
    agreed = set.intersection(*(_ends(unquoted, code) for code in languages))
    always, never = ({found.end() for found in rule.finditer(line)} for rule in (ALWAYS_AN_END, NEVER_AN_END))
    for end in sorted((agreed | always) - never):
        if first < end and (gap := GAP.match(line, end)):
            yield line[first : gap.end("closers")]
            first = gap.end()
    yield line[first:]


def _ends(text: str, language: str) -> set[int]:
    found = sentencex.get_sentence_boundaries(language, text)
    return {sentence["start_index"] + len(sentence["text"].rstrip()) for sentence in found}


def _framed(sentence: str) -> Sentence:
    if not has_words(sentence):
        return Sentence(sentence, "", "")
    first = len(sentence) - len(MARKS.sub("", sentence, count=1))
    end = len(sentence.removesuffix(" #").rstrip(f"{MUSIC} "))
    if ENCLOSED.fullmatch(sentence, first, end):
        first, end = first + 1, end - 1
    return Sentence(sentence[:first], sentence[first:end], sentence[end:])
