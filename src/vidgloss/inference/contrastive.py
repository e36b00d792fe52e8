"""A translator's result on a contrastive test."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import langcodes
import numpy as np

from vidgloss.artifacts.features import FeatureSpec
from vidgloss.corpora.contrastive import Contrast, languages_in, read_contrasts
from vidgloss.errors import UserError
from vidgloss.evaluation.contrastive import contrastive_score
from vidgloss.experiments.folders import list_files
from vidgloss.inference.translator import Translator
from vidgloss.inference.videos import Video, encoder_of
from vidgloss.media.decoding import MediaError, Source
from vidgloss.media.extraction import extract
from vidgloss.media.listings import WantedClip, match_names, name_of
from vidgloss.media.video_folder import find_videos


@dataclass(frozen=True)
class ContrastiveResult:
    accuracy: float  # from 0 to 100
    correct: list[float]  # the perplexity of each right translation
    incorrect: list[float]
    signature: str


def run_contrastive(translator: Translator, test: Path, videos: Path | None, without_video: bool) -> ContrastiveResult:
    contrasts = read_contrasts(test)
    languages, own = languages_in(test), translator.languages
    if any(code != langcodes.get(ours.partition("_")[0]).language for code, ours in zip(languages, own, strict=False)):
        raise UserError(f"{test} is {'-'.join(languages)}, and the model translates {'-'.join(own)}.")
    if translator.features and not videos and not without_video:
        raise UserError(
            f"{translator.card.name} translates with a video. Give the folder of images or videos with --videos, or "
            "test it blind with --without-video (in Python: videos=..., without_video=True)."
        )
    groups: Iterator[tuple[list[int], Video | None]] = iter([(list(range(len(contrasts))), None)])
    if translator.features and videos:
        groups = _by_video(contrasts, videos, translator.features, test)
    means = np.empty((len(contrasts), 2))
    for places, video in groups:
        own_rows = [contrasts[place] for place in places]
        # A pair that recurs is scored once, so that a blind model gets exactly one of two mirrored rows right.
        pairs = [(row.source, text, row.span if video is not None else None) for row in own_rows for text in row[1:3]]
        sources, texts, spans = zip(*(distinct := list(dict.fromkeys(pairs))), strict=True)
        found = translator.log_probabilities(
            sources, texts, video, None if video is None else spans, without_video=video is None
        )
        means[places] = np.reshape([*map(dict(zip(distinct, found, strict=True)).get, pairs)], (-1, 2))
    score = contrastive_score(*means.T)
    correct, incorrect = ([math.exp(-mean) for mean in side] for side in means.T)
    return ContrastiveResult(score.value, correct, incorrect, score.signature)


def _by_video(
    contrasts: Sequence[Contrast], folder: Path, spec: FeatureSpec, test: Path
) -> Iterator[tuple[list[int], Video]]:
    """Each video's features with the places of its sentences. Without one, the score would be of another test."""
    places: dict[str, list[int]] = {}
    for place, contrast in enumerate(contrasts):
        if not contrast.media_id:
            raise UserError(f"{test} names no video for {contrast.source!r}. Give one in a column `video`.")
        places.setdefault(contrast.media_id, []).append(place)
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Name the one that holds the test's images or videos.")
    clips = [WantedClip(name, name) for name in places]
    arrays = {name_of(path.absolute(), places): path for path in list_files(folder, (".npy",))}
    if given := match_names(clips, arrays):
        files = {name: arrays[names[0]] for name, names in given.items()}
    else:
        located = find_videos(clips, folder, stills=True)
        files = {name: Path(at.path) for name, at in located.items() if isinstance(at, Source)}
    if lacking := [name for name in places if name not in files]:
        raise UserError(f"{folder} lacks {len(lacking)} of the test's {len(places)} videos, such as {lacking[0]}.")
    if given:
        yield from ((places[name], files[name]) for name in places)
        return
    for source, rows in extract((Source(name, path) for name, path in files.items()), encoder_of(spec)):
        if isinstance(rows, MediaError):
            raise UserError(f"{source.path} gives no {spec.encoder} features: {rows}. Repair or replace it.")
        yield places[source.id], rows
