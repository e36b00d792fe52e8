"""How each family of published translators is told its languages, and which pairs it can write."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import langcodes

from vidgloss.errors import UserError
from vidgloss.settings.pretrained import Prompts

LANGUAGE_TOKEN = re.compile(r"__([a-z]{2,3})__|>>([a-z]{2,3}(?:_\w+)?)<<|([a-z]{2,3}_(?:[A-Z]{2}|[A-Z][a-z]{3}))")
SAME_LANGUAGE = 5  # langcodes' distance between two regions' forms. Another script is further


class CannotTranslate(UserError):
    """Its message goes on from "This model cannot translate xx-yy:"."""


def language_tokens(tokenizer: Any) -> dict[str, int]:
    """By the code that each holds: de for __de__, deu for >>deu<<, or de_DE and deu_Latn as they are."""
    tokens = tokenizer.get_vocab() | getattr(tokenizer, "lang_token_to_id", {})
    found = {number: match for token, number in tokens.items() if (match := LANGUAGE_TOKEN.fullmatch(token))}
    return {match[match.lastindex or 0]: number for number, match in sorted(found.items())}


def nearest(language: str, codes: Iterable[str]) -> str | None:
    """The model's code for a user's: itself, or the closest one for the same language and script."""
    if language in (codes := list(codes)):
        return language
    tags = {tag: code for code in reversed(codes) if langcodes.tag_is_valid(tag := _tag(code))}
    if not tags or not langcodes.tag_is_valid(wanted := _tag(language)):
        return None
    # A language's main member, such as cmn for zh or arb for ar, stands for it.
    plain = {langcodes.standardize_tag(tag, macro=True): code for tag, code in tags.items()}
    wanted = langcodes.standardize_tag(wanted, macro=True)
    same = [tag for tag in reversed(plain) if tag.partition("-")[0] == wanted.partition("-")[0]]
    return plain.get(langcodes.closest_match(wanted, same, SAME_LANGUAGE)[0])


def _tag(code: str) -> str:
    return code.removesuffix("_XX").replace("_", "-")


def _token(language: str, tokens: dict[str, int]) -> int:
    if (code := nearest(language, tokens)) is None:
        raise CannotTranslate(f"it has no code for {language}. Its codes are {', '.join(sorted(tokens))}")
    return tokens[code]


def _t5(config: Any, tokenizer: Any, source: str, target: str) -> Prompts:
    tasks = getattr(config, "task_specific_params", None) or {}
    prefixes = {
        (match[1], match[2]): task.get("prefix", "")
        for name, task in tasks.items()
        if (match := re.fullmatch(r"translation_(\w+)_to_(\w+)", name))
    }
    if not prefixes:
        raise CannotTranslate("its config.json names no translation task under task_specific_params")
    for (reads, writes), prefix in prefixes.items():
        if nearest(source, [reads]) and nearest(target, [writes]):
            before = tokenizer.encode(prefix.strip(), add_special_tokens=False)
            return Prompts(before_source=before, before_target=[config.decoder_start_token_id])
    raise CannotTranslate(f"it was trained for {', '.join(map('-'.join, prefixes))}")


def _marian(config: Any, tokenizer: Any, source: str, target: str) -> Prompts:
    """It names its two sides, each a language or a group of them. One that writes a group takes a token."""
    if not config.share_encoder_decoder_embeddings:
        raise CannotTranslate("it has a vocabulary for each side, which vidgloss does not support")
    tokens = language_tokens(tokenizer)
    for language, side in ((source, tokenizer.source_lang), (target, None if tokens else tokenizer.target_lang)):
        codes = str(side).split("+")
        if side and not any(map(_is_group, codes)) and not nearest(language, codes):
            raise CannotTranslate(f"it was trained for {tokenizer.source_lang}-{tokenizer.target_lang}")
    before = [_token(target, tokens)] if tokens else []
    return Prompts(before_source=before, before_target=[config.decoder_start_token_id], banned=[config.pad_token_id])


def _is_group(code: str) -> bool:
    """ROMANCE, mul, or a family's code such as gem. A single language has a script that it is likely written in."""
    from langcodes.data_dicts import LIKELY_SUBTAGS

    return not langcodes.tag_is_valid(tag := _tag(code)) or langcodes.get(tag).language not in LIKELY_SUBTAGS


def _coded(config: Any, tokenizer: Any, source: str, target: str) -> Prompts:
    """M2M-100, NLLB and mBART. The first mBART has each code after its sentence, and so starts with the target's."""
    tokens = language_tokens(tokenizer)
    reads, writes = _token(source, tokens), _token(target, tokens)
    if tokenizer.encode("")[-1] == tokenizer.eos_token_id:
        return Prompts(before_source=[reads], before_target=[tokenizer.eos_token_id, writes])
    started = [] if config.model_type == "mbart" else [tokenizer.eos_token_id]
    return Prompts(after_source=[reads], before_target=[*started, writes])


FAMILIES: dict[str, Callable[[Any, Any, str, str], Prompts]] = {
    "t5": _t5,
    "marian": _marian,
    "m2m_100": _coded,
    "mbart": _coded,
}
