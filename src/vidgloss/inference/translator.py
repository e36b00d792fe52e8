"""A stored translation model, ready to use on sentences and subtitles."""

import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import torch

from vidgloss.artifacts.model import load_weights, read_model_card
from vidgloss.artifacts.tokens import Sentences
from vidgloss.errors import UserError
from vidgloss.inference.sources import Sources
from vidgloss.inference.translation import search_tokens, were_cut
from vidgloss.inference.videos import Video, clips_within, rows_of
from vidgloss.nn.devices import default_device
from vidgloss.nn.loading import NoRandomWeights
from vidgloss.nn.network import build_network
from vidgloss.settings.recipes import TranslationRecipe
from vidgloss.text.sentences import join_text, split_sentences
from vidgloss.text.subtitles import Subtitles, read_subtitles
from vidgloss.text.tokenizers import load_tokenizer

Spans = Sequence[tuple[float, float]]
MAX_BEAM = 200


class Translator:
    """A stored translation model, ready to use."""

    def __init__(self, folder: Path, device: torch.device | None = None) -> None:
        self.card = read_model_card(folder, "translation")
        self.recipe = TranslationRecipe.parse(self.card.recipe, str(folder / "model.json"))
        self.tokenizer = load_tokenizer(folder)
        self.features = self.card.features.get("video")  # None for a text-only model
        self.language = self.card.details.get("languages", ["en"])[0]  # the source's
        self.device = device or default_device()
        width = self.features.width if self.features else None
        with NoRandomWeights():
            self.network = build_network(self.recipe.architecture, len(self.tokenizer), width)
        load_weights(self.network, folder)
        self.network.to(self.device).eval()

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
        if isinstance(sentences, str) or (spans is not None and len(spans) != len(sentences)):
            raise UserError("Give a list of sentences and, if there are spans, one (start, end) for each.")
        self.check_request(video, without_video, beam)
        places = [f"Line {number}" for number in range(1, len(sentences) + 1)]
        return _warning_of(*self.translate_lines(sentences, places, video, spans, beam))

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
        text, most = Sentences.of(self.tokenizer.encode(words)), self.recipe.max_positions
        for number, length in zip(line_of, text.lengths, strict=True):
            if length > most:
                raise UserError(
                    f"{places[number]}: a sentence has {length} tokens, and this model reads at most {most}. Split it."
                )
        clips = None
        if self.features and video is not None and words:
            seen = [(0, np.inf)] * len(words) if spans is None else np.asarray(spans)[line_of]
            clips = clips_within(rows_of(video, self.features), self.features, seen)
        search = self.recipe.search.model_copy(update={"beam": int(beam or self.recipe.search.beam)})
        outputs = search_tokens(self.network, self.recipe.model_copy(update={"search": search}), Sources(text, clips))

        found, problems = [], []
        cuts = were_cut(outputs, self.recipe, text.lengths)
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


def _warning_of[T](result: T, problems: list[str]) -> T:
    for problem in problems:
        warnings.warn(problem, stacklevel=3)
    return result
