"""Simultaneous translation: a source is read word by word, and words once written are never changed.

Encoders are bidirectional, so each prefix of the source is tokenised and encoded afresh, and all that was written is
read again in its light. Only tokens pass from one source word to the next.
"""

import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidgloss.artifacts.tokens import END, Sentences
from vidgloss.catalog.simultaneous import WAIT_K, WRITING_POLICIES
from vidgloss.errors import UserError
from vidgloss.inference.decoder import Decoder
from vidgloss.inference.drafting import extend
from vidgloss.inference.sources import Clips, Sources
from vidgloss.inference.translation import batches_by_length, output_limits, sentences_per_batch
from vidgloss.inference.writing import Drafted, Rule
from vidgloss.nn.packing import to_device
from vidgloss.settings.recipes import TranslationRecipe
from vidgloss.text.languages import is_unspaced
from vidgloss.text.sentences import CLOSERS, has_words
from vidgloss.text.tokenizers import Tokenizer
from vidgloss.text.words import split_words, word_boundaries

FULL_STOPS = tuple(".!?。！？")
PART_OF_A_CHARACTER = "\ufffd"  # as a tokenizer decodes its first bytes


class Word(NamedTuple):
    text: str
    delay: int  # how many source words had been read when it was written
    space: str  # what stands between it and the word before: a space or nothing


@dataclass(frozen=True)
class Strategy:
    policy: str = WAIT_K.name
    level: float | None = None  # by default, the policy's own
    pace: float = 1  # words written for each that is read, at most
    wait: int | None = None  # no policy then writes sooner than wait-k would

    def __post_init__(self) -> None:
        if self.wait is not None:
            WAIT_K.check_level(self.wait)
        WRITING_POLICIES[self.policy].check_level(self._level)
        if not 0 < self.pace < math.inf:
            raise UserError(f"The pace is the words written for each that is read. It cannot be {self.pace:g}.")

    def new_rule(self) -> Rule:
        rule: Rule = WRITING_POLICIES[self.policy].load()(self._level, self.pace, int(self.wait or 1))
        return rule

    @property
    def _level(self) -> float:
        if self.level is not None:
            return self.level
        return self.wait if (policy := WRITING_POLICIES[self.policy]) is WAIT_K and self.wait else policy.default


@dataclass
class Utterance:
    """One sentence under way. Its source may grow until it has `ended`."""

    rule: Rule
    place: str  # for messages
    source: list[str] = field(default_factory=list)  # as `split_words` gives it
    ended: bool = False
    first_frame: int = 0
    frames: list[int] = field(default_factory=list)  # for each source word, how many may be seen once it is read
    read: int = 0
    words: list[Word] = field(default_factory=list)
    tokens: list[int] = field(default_factory=list)
    held: list[Drafted] = field(default_factory=list)  # words that wait, though their token is written
    finished: bool = False
    cut: bool = False  # a length limit ended it

    @property
    def prefix(self) -> str:
        return "".join(self.source[: self.read]).strip()

    @property
    def text(self) -> str:
        return "".join(word.space + word.text for word in self.words)

    @property
    def problem(self) -> str | None:
        """Of a finished one."""
        if not self.cut and (self.words or not self.source):
            return None
        fate = f"was cut at {len(self.tokens)} tokens" if self.words else "came out empty"
        return f"{self.place}: the translation of {self.prefix[:40]!r} {fate}. Split or reword it."

    def logged(self) -> dict[str, Any]:
        """As in SimulEval's log."""
        delays = [word.delay for word in self.words]
        return {"prediction": self.text, "delays": delays, "source_length": self.read, "source": self.prefix}

    def show_clip(self, first: int, count: int, whole: bool) -> None:
        """Unless it is seen `whole`, the clip unfolds evenly over the source, which must all be there."""
        words = len(self.source)
        self.first_frame = first
        self.frames = [count if whole else max(1, count * read // words) for read in range(1, words + 1)]

    def write(self, draft: Draft, count: int) -> None:
        for word in draft.words[:count]:
            self.words.append(Word(word.text, self.read, word.space if self.words else ""))
            self.tokens = draft.tokens[: word.stop]
        self.held = [word for word in draft.words[count:] if word.stop <= len(self.tokens)]


class Draft:
    """What the model would write next. A word is known to be whole only when the token after it has come."""

    def __init__(self, utterance: Utterance, interpreter: Interpreter, final: bool) -> None:
        self.utterance, self.interpreter, self.final = utterance, interpreter, final
        self.tokens, self.words, self.limit = [*utterance.tokens], [*utterance.held], 0
        self._start, self._score = len(self.tokens), 0.0  # of the tokens that are in no word yet

    @property
    def wants_more(self) -> bool:
        utterance = self.utterance
        return self.final or utterance.rule.wants_more(utterance.read, len(utterance.words), self.words)

    def take(self, token: int, log_probability: float) -> bool:
        if token == END or (not self.final and self.interpreter.boundaries[token]):
            self._close_word(is_last=token == END)
            if token == END or not self.wants_more:
                return False
        self.tokens.append(token)
        self._score += log_probability
        if (is_full := len(self.tokens) >= self.limit) and self.final:
            self.utterance.cut = True
            self._close_word(is_last=True)
        return not is_full

    def _close_word(self, is_last: bool) -> None:
        decode, language = self.interpreter.tokenizer.decode, self.interpreter.languages[-1]
        if self._start == len(self.tokens) or not (text := decode(self.tokens[self._start :]).strip()):
            return
        # A full stop would end the sentence while its source goes on.
        if not self.final and (
            text.endswith(PART_OF_A_CHARACTER) or (is_last and text.rstrip(CLOSERS).endswith(FULL_STOPS))
        ):
            return
        spaced = not is_unspaced(language) or decode(self.tokens[max(0, self._start - 1) :]).endswith(f" {text}")
        for word in split_words(" " * spaced + text, language):
            self.words.append(Drafted(word.strip(), math.exp(self._score), " " * (word[0] == " "), len(self.tokens)))
        self._start, self._score = len(self.tokens), 0.0


@dataclass(frozen=True)
class Interpreter:
    decoder: Decoder
    recipe: TranslationRecipe
    tokenizer: Tokenizer
    languages: Sequence[str]
    unit_length: bool = False  # of its features

    @cached_property
    def boundaries(self) -> NDArray[np.bool_]:
        return word_boundaries(self.tokenizer, self.languages[-1])

    def follow(self, utterances: Sequence[Utterance], rows: NDArray[np.floating] | None = None) -> Iterator[None]:
        """Read all that has arrived, and pause whenever words may have been written. `rows` holds the frames.

        The end of a source is heard after its last word, so it does not matter whether the two arrive together.
        """
        while reading := [utterance for utterance in utterances if utterance.read < len(utterance.source)]:
            for utterance in reading:
                utterance.read += 1
            for draft in self._drafts(reading, rows, final=False):
                utterance, written = draft.utterance, len(draft.utterance.words)
                count = utterance.rule.accepted(utterance.read, written, draft.words)
                utterance.write(draft, max(0, min(count, utterance.rule.allowed(utterance.read) - written)))
            yield
        for draft in self._drafts([each for each in utterances if each.ended and not each.finished], rows, final=True):
            (utterance := draft.utterance).write(draft, len(draft.words))
            if not utterance.words and not has_words(utterance.prefix):  # it stays as it is
                words = split_words(utterance.prefix, self.languages[-1])
                utterance.words = [Word(word.strip(), utterance.read, " " * (word[0] == " ")) for word in words]
            utterance.finished = True
        yield

    def listen(
        self, heard: Iterable[tuple[str, int]], strategy: Strategy, rows: NDArray[np.floating] | None
    ) -> Iterator[Word]:
        """One sentence's words, each before the next source word is asked for. That comes with the frames so far."""
        utterance = Utterance(strategy.new_rule(), "The sentence")

        def written() -> list[Word]:
            before = len(utterance.words)
            for _ in self.follow([utterance], rows):
                pass
            return utterance.words[before:]

        for word, frames in heard:
            utterance.source.append(word)
            utterance.frames.append(frames)
            yield from written()
        utterance.ended = True
        yield from written()
        if utterance.problem:
            warnings.warn(utterance.problem, stacklevel=2)

    def _drafts(self, utterances: Sequence[Utterance], rows: NDArray[np.floating] | None, final: bool) -> list[Draft]:
        drafts = [Draft(utterance, self, final) for utterance in utterances]
        if not (wanted := [draft for draft in drafts if draft.wants_more and has_words(draft.utterance.prefix)]):
            return drafts
        text = Sentences.of(self.tokenizer.encode([draft.utterance.prefix for draft in wanted]))
        limits, most = output_limits(self.recipe, text.lengths), self.recipe.max_positions
        for draft, length, limit in zip(wanted, text.lengths, limits.tolist(), strict=True):
            if length > most:
                raise UserError(
                    f"{draft.utterance.place}: it has more than the {most} tokens that this model reads. "
                    "Give each sentence a line of its own."
                )
            draft.limit = limit
        training = self.recipe.training
        if not final and training.prefixes and training.max_epochs:  # it has learnt that a prefix has no end token
            text = Sentences(text.ids, text.first, np.maximum(text.lengths - 1, 1))
        clips = None
        if rows is not None:
            spans = np.array([(each.first_frame, each.frames[each.read - 1]) for each in (d.utterance for d in wanted)])
            clips = Clips.of_spans(rows, spans[:, 0], spans[:, 1], self.unit_length)
        device, sources = self.decoder.device, Sources(text, clips)
        boundaries = to_device(self.boundaries, device)
        for batch in batches_by_length(
            text.lengths, clips.of_sentence if clips else None, sentences_per_batch(self.decoder, 1)
        ):
            extend(self.decoder, sources.batch(batch, device, most), [wanted[place] for place in batch], boundaries)
        return drafts
