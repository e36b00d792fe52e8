"""A trained model's key: a hash of the content of all that its training reads, and of nothing else.

Names, paths, dates, the layout of files, a translator's test split, and settings that only decoding reads play no part.
Changing how a key is made trains every stored model again.
"""

import hashlib
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.features import FeatureStore
from vidgloss.artifacts.files import content_digest, digest
from vidgloss.experiments.captioning import CaptionRun
from vidgloss.runs import Run, languages_of
from vidgloss.settings.captioning import CaptionRecipe
from vidgloss.settings.recipes import TranslationRecipe

SPANS = ["media_id", "start", "end"]


def translator_key(
    run: str,
    recipe: TranslationRecipe,
    seed: int,
    revision: int,
    *,
    corpus: Path,
    tokenizer: Path,
    source: Path,
    target: Path,
    features: Path | None,
    parent: Path | None,
) -> str:
    data, language = Corpus(corpus), languages_of(Run.parse(run).pair)[1]
    content = [content_digest(tokenizer), _weights(parent), digest(data.read("validation", [language]).to_pydict())]
    for split in ("train", "validation"):
        content += [
            content_digest(side / f"{split}.{part}") for side in (source, target) for part in ("ids", "lengths")
        ]
        if recipe.training.group_by_clip and (numbers := clip_numbers(data, split)) is not None:
            content.append(hashlib.sha256(numbers).hexdigest())
        if features:
            content.append(_footage(data.read(split, SPANS), FeatureStore(features)))
    return digest(recipe.model_dump(exclude={"search"}), seed, revision, content)


def captioner_key(
    run: str,
    recipe: CaptionRecipe,
    seed: int,
    revision: int,
    from_teacher: bool,
    *,
    corpus: Path,
    vocabulary: Path,
    video: Path,
    audio: Path | None,
    teacher: Path | None,
) -> str:
    """The test split counts, because the history holds its scores. So does `max_tokens`, which bounds the labels."""
    data, named = Corpus(corpus), CaptionRun.parse(run)
    stores = [FeatureStore(folder) for folder in (video, audio) if folder]
    content = [content_digest(vocabulary), _weights(teacher)]
    for split in ("train", "validation", "test"):
        events = data.read(split, [*SPANS, data.languages[0]])
        content += [digest(events.to_pydict()), *(_footage(events, store) for store in stores)]
    role = named.similarity, named.imitates, from_teacher
    return digest(recipe.model_dump(exclude={"search": {"beam"}}), seed, revision, role, content)


def clip_numbers(corpus: Corpus, split: str) -> NDArray[np.int64] | None:
    """For each row a number that rows of the same clip share, or None for a text corpus."""
    if not corpus.splits[split]["clips"]:
        return None
    numbers: dict[tuple[str, float, float], int] = {}
    spans = zip(*corpus.read(split, SPANS).to_pydict().values(), strict=True)
    return np.fromiter((numbers.setdefault(span, len(numbers)) for span in spans), np.int64)


def _weights(model: Path | None) -> str:
    return content_digest(model / "model.safetensors") if model else ""


def _footage(table: pa.Table, store: FeatureStore) -> str:
    """The feature rows that each row of a corpus reads. A video without sound has none."""
    present = np.array([media_id in store for media_id in table["media_id"].to_pylist()], bool)
    first, counts = store.locate(*table.select(SPANS).filter(present).to_pydict().values())
    clips = list(zip(first.tolist(), counts.tolist(), strict=True))
    hashes = {(row, count): hashlib.sha256(store.rows[row : row + count]).digest() for row, count in sorted({*clips})}
    in_order = b"".join([present.tobytes(), *(hashes[clip] for clip in clips)])
    return digest(store.spec.identity, hashlib.sha256(in_order).hexdigest())
