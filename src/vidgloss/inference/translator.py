"""A stored translation model, ready to use on sentences and subtitles."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from vidgloss.artifacts.model import load_weights, read_model_card
from vidgloss.artifacts.published import is_published
from vidgloss.artifacts.tokens import Sentences
from vidgloss.catalog.simultaneous import WAIT_K
from vidgloss.errors import UserError
from vidgloss.inference.decoder import Decoder
from vidgloss.inference.published_translator import import_translator
from vidgloss.inference.simultaneous import Interpreter, Strategy, Word
from vidgloss.inference.sources import Clips, Sources
from vidgloss.inference.translation import score_tokens, search_hypotheses, were_cut
from vidgloss.inference.videos import Video, clips_within, rows_of
from vidgloss.nn.devices import default_device
from vidgloss.nn.loading import NoRandomWeights
from vidgloss.nn.network import build_network
from vidgloss.settings.base import merged
from vidgloss.settings.recipes import TranslationRecipe
from vidgloss.text.sentences import join_text, split_sentences
from vidgloss.text.subtitles import Subtitles, read_subtitles
from vidgloss.text.tokenizers import Tokenizer, load_tokenizer
from vidgloss.text.words import spoken_words

Spans = Sequence[tuple[float, float]]
MAX_BEAM = 200


class Alternative(NamedTuple):
    text: str
    score: float  # the mean log-probability of its tokens


class Translator:
    """A translation model, ready to use: a folder that a study trained, or a published model for one `pair`."""

    def __init__(
        self,
        name: Path | str,
        device: torch.device | None = None,
        *,
        pair: str | None = None,
        precision: str | None = None,
    ) -> None:
        imported = import_translator(name, pair) if is_published(name) else None
        self.card = imported.card if imported else read_model_card(Path(name), "translation")
        self.languages: list[str] = self.card.details.get("languages", ["en"])
        if pair not in (None, own := "-".join(self.languages)):
            raise UserError(f"{name} translates {own}, not {pair}. Leave the pair out, or choose another model.")
        chosen = {"search": {"precision": precision}} if precision else {}
        self.recipe = TranslationRecipe.parse(
            merged(self.card.recipe, chosen), "the precision" if chosen else f"{name}/model.json"
        )
        self.tokenizer: Tokenizer = imported.tokenizer if imported else load_tokenizer(Path(name))
        self.features = self.card.features.get("video")  # None for a text-only model
        self.language = self.languages[0]  # the source's
        self.device = device or default_device()
        width = self.features.width if self.features else None
        with NoRandomWeights():
            self.network = build_network(self.recipe.architecture, len(self.tokenizer), width)
        if imported:
            self.network.load_state_dict(imported.weights, assign=True)
        else:
            load_weights(self.network, Path(name))
        self.network.to(self.device).eval()

    @cached_property
    def decoder(self) -> Decoder:
        return Decoder(self.network, self.recipe.search)

    @cached_property
    def interpreter(self) -> Interpreter:
        unit_length = bool(self.features and self.features.unit_length)
        return Interpreter(self.decoder, self.recipe, self.tokenizer, self.languages, unit_length)

    def translate(
        self,
        sentences: Sequence[str],
        video: Video | None = None,
        spans: Spans | None = None,
        *,
        without_video: bool = False,
        beam: int | None = None,
    ) -> list[str]:
        """One translation for each line, which may hold several sentences. Text with no words stays as it is.

        Each line sees its own (start, end) of `video` if `spans` are given, and otherwise all of it.
        A text-only model ignores the video. A video model needs one, unless `without_video` is set.
        A warning names each line whose translation could not be finished.
        """
        self.check_request(video, without_video, beam)
        return _warning_of(*self.translate_lines(sentences, _places(sentences, spans), video, spans, beam))

    def translate_simultaneously(
        self,
        words: str | Iterable[str | tuple[str, float]],
        video: Video | None = None,
        *,
        wait: int | None = None,
        policy: str = WAIT_K.name,
        level: float | None = None,
        pace: float = 1,
        without_video: bool = False,
    ) -> Iterator[Word]:
        """One sentence's translation, word by word, as its source `words` arrive.

        A word that comes as (text, seconds) lets the model see the video up to that time. Without, it sees all of it.
        """
        self.check_request(video, without_video, None)
        strategy, spec = Strategy(policy, level, pace, wait), self.features
        rows = rows_of(video, spec) if spec and video is not None else None

        def frames(seconds: float) -> int:
            return int(spec.rows_before(max(0, seconds)).clip(1, len(rows))) if spec and rows is not None else 0

        heard = ((word, frames(seconds)) for word, seconds in spoken_words(words, self.language))
        return self.interpreter.listen(heard, strategy, rows)

    def alternatives(
        self,
        sentences: Sequence[str],
        count: int,
        video: Video | None = None,
        spans: Spans | None = None,
        *,
        without_video: bool = False,
        beam: int | None = None,
    ) -> list[list[Alternative]]:
        """An n-best list for each line, which is taken whole: up to `count` different translations, best first."""
        self.check_request(video, without_video, beam)
        if count not in range(1, MAX_BEAM + 1):
            raise UserError(f"An n-best list holds from 1 to {MAX_BEAM} translations, and not {count!r}.")
        sources = self._sources(sentences, _places(sentences, spans), video, spans)
        recipe = self._with_beam(max(count, beam or self.recipe.search.beam))
        worded = np.flatnonzero(sources.text.lengths > 1)
        lists = [[Alternative("", 0.0)] for _ in sentences]
        found = search_hypotheses(self.decoder, recipe, sources, worded, recipe.search.beam)
        for number, hypotheses in zip(worded, found, strict=True):
            scores = {self.tokenizer.decode(tokens): score for tokens, score in reversed(hypotheses)}
            lists[number] = sorted(map(Alternative._make, scores.items()), key=lambda each: -each.score)[:count]
        return lists

    def log_probabilities(
        self,
        sentences: Sequence[str],
        translations: Sequence[str],
        video: Video | None = None,
        spans: Spans | None = None,
        *,
        without_video: bool = False,
    ) -> list[float]:
        """How likely the model finds each sentence's given translation: the mean over its tokens and its end."""
        self.check_request(video, without_video, None)
        if isinstance(translations, str) or len(translations) != len(sentences):
            raise UserError("Give a list of sentences, and a list with one translation for each.")
        sources = self._sources(sentences, _places(sentences, spans), video, spans)
        targets = Sentences.of(self.tokenizer.encode(translations, self.languages[-1]))
        return score_tokens(self.network, self.recipe, sources, targets).tolist()

    def translate_subtitles(
        self, path: Path | str, video: Video | None = None, *, without_video: bool = False, beam: int | None = None
    ) -> str:
        """A file of subtitles in the same format, with each cue translated with the frames of its own time."""
        self.check_request(video, without_video, beam)
        return _warning_of(*self.translate_cues(read_subtitles(Path(path)), video, beam))

    def check_request(self, video: Video | None, without_video: bool, beam: int | None) -> None:
        if self.features and video is None and not without_video:
            raise UserError(
                f"{self.card.name} translates with a video. Give one with --video, use a text model, or accept "
                "worse translations with --without-video (in Python: video=..., without_video=True)."
            )
        if beam is not None and beam not in range(1, MAX_BEAM + 1):
            raise UserError(f"The beam must be a whole number from 1 to {MAX_BEAM}, and {beam!r} is not.")

    def translate_cues(self, subtitles: Subtitles, video: Video | None, beam: int | None) -> tuple[str, list[str]]:
        """The translated file, and a message for each sentence that could not be finished."""
        speeches = list(subtitles.speeches())
        texts, problems = self.translate_lines(
            [speech.text for speech in speeches],
            [f"{subtitles.name}, line {speech.line}" for speech in speeches],
            video,
            [(speech.start, speech.end) for speech in speeches],
            beam,
        )
        return subtitles.with_texts(texts), problems

    def translate_lines(
        self, lines: Iterable[str], places: Sequence[str], video: Video | None, spans: Spans | None, beam: int | None
    ) -> tuple[list[str], list[str]]:
        """The translations, and a message for each sentence that could not be finished. `places` name the lines."""
        split = [split_sentences(line, self.language) for line in lines]
        line_of = [number for number, sentences in enumerate(split) for sentence in sentences if sentence.words]
        words = [sentence.words for sentences in split for sentence in sentences if sentence.words]
        seen = None if spans is None else [spans[number] for number in line_of]
        sources = self._sources(words, [places[number] for number in line_of], video, seen)
        outputs = [best[0].tokens for best in search_hypotheses(self.decoder, self._with_beam(beam), sources)]

        found, problems = [], []
        cuts = were_cut(outputs, self.recipe, sources.text.lengths)
        for number, source, tokens, cut in zip(line_of, words, outputs, cuts, strict=True):
            translation = self.tokenizer.decode(tokens)
            found.append(translation if translation.strip() else source)
            if cut or not translation.strip():
                fate = f"was cut at {len(tokens)} tokens" if translation.strip() else "came out empty, so it is kept"
                problems.append(f"{places[number]}: the translation of {source[:40]!r} {fate}. Split or reword it.")
        remaining = iter(found)
        return [
            join_text(before + (words and next(remaining)) + after for before, words, after in sentences)
            for sentences in split
        ], problems

    def _sources(
        self, sentences: Sequence[str], places: Sequence[str], video: Video | None, spans: Spans | None
    ) -> Sources:
        text, most = Sentences.of(self.tokenizer.encode(sentences)), self.recipe.max_positions
        for place, length in zip(places, text.lengths, strict=True):
            if length > most:
                raise UserError(
                    f"{place}: a sentence has {length} tokens, and this model reads at most {most}. Split it."
                )
        clips: Clips | None = None
        if self.features and video is not None and len(text):
            seen = [(0, np.inf)] * len(text) if spans is None else spans
            clips = clips_within(rows_of(video, self.features), self.features, seen)
        return Sources(text, clips)

    def _with_beam(self, beam: int | None) -> TranslationRecipe:
        search = self.recipe.search.model_copy(update={"beam": int(beam or self.recipe.search.beam)})
        return self.recipe.model_copy(update={"search": search})


def _places(sentences: Sequence[str], spans: Spans | None) -> list[str]:
    if isinstance(sentences, str) or (spans is not None and len(spans) != len(sentences)):
        raise UserError("Give a list of sentences and, if there are spans, one (start, end) for each.")
    return [f"Line {number}" for number in range(1, len(sentences) + 1)]


def _warning_of[T](result: T, problems: list[str]) -> T:
    for problem in problems:
        warnings.warn(problem, stacklevel=3)
    return result
