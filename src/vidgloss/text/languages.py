"""What a language code, or a text itself, says about how words are written."""

from collections.abc import Iterable
from functools import cache

import langcodes
import regex

# Scripts by their ISO 15924 codes. A language's code may also give one of the names for a mixture of them.
UNSPACED = ("Hani", "Hira", "Kana", "Thai", "Laoo", "Khmr", "Mymr", "Tibt", "Yiii", "Lana", "Tale", "Talu", "Tavt")
CHINESE, JAPANESE = ("Hans", "Hant", "Hani"), ("Jpan", "Hrkt")
UNSPACED_CHARACTER = "[" + "".join(rf"\p{{sc={script}}}" for script in UNSPACED) + "]"


@cache
def script_of(code: str) -> str | None:
    """The script that a code names or implies: Jpan for ja, jpn and jpn_Jpan. None if it is no language's code.

    Other parts are passed over, because a corpus's codes may hold any words, as en_masked does.
    """
    language, *parts = regex.split("[-_]", code.strip())
    if not langcodes.tag_is_valid(language):
        return None
    scripts = [part for part in parts if len(part) == 4 and langcodes.tag_is_valid(f"und-{part}")]
    return langcodes.get("-".join([language, *scripts[:1]])).maximize().script


def is_unspaced(code: str) -> bool:
    """Whether the language is written without spaces between its words."""
    return script_of(code) in (*UNSPACED, *CHINESE, *JAPANESE)


def share_of_letters(kind: str, texts: Iterable[str]) -> float:
    """The share of the texts' letters that the pattern `kind` matches. It is 0 where there are none."""
    letters = regex.sub(r"\P{L}+", "", "".join(texts))
    return 1 - len(regex.sub(f"{kind}+", "", letters)) / len(letters) if letters else 0.0
