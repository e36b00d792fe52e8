"""The Python interface. Every import of the package loads this module, so each function imports what it needs."""

import math
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from vidgloss.errors import UserError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from pandas import DataFrame

    from vidgloss.inference.captioner import Captioner
    from vidgloss.inference.contrastive import ContrastiveResult
    from vidgloss.inference.published_captioner import PublishedCaptioner
    from vidgloss.inference.translator import Translator

AnyPath = str | PathLike[str]


def load_model(
    folder: AnyPath, *, pair: str | None = None, precision: str | None = None
) -> Translator | Captioner | PublishedCaptioner:
    """A model that can `translate`, or one that can `caption`, by what it was trained for.

    `folder` may also name a published model, as hf:OWNER/NAME. Such a translator needs a `pair`, such as "en-de".
    """
    from vidgloss.artifacts.model import read_model_card
    from vidgloss.artifacts.published import is_published, published_model
    from vidgloss.text.prompts import FAMILIES

    if published := is_published(folder):
        name: str | Path = str(folder)
        translates = pair is not None or published_model(name).config.get("model_type") in FAMILIES
    else:
        translates = read_model_card(name := _existing(folder)).task == "translation"
    if translates:
        from vidgloss.inference.translator import Translator

        return Translator(name, pair=pair, precision=precision)
    if published:
        from vidgloss.inference.published_captioner import PublishedCaptioner

        return PublishedCaptioner(name, precision=precision or "auto")
    from vidgloss.inference.captioner import Captioner

    return Captioner(Path(name))


def score_contrastive(
    model: Translator, test: AnyPath, videos: AnyPath | None = None, *, without_video: bool = False
) -> ContrastiveResult:
    """The `accuracy` with which a model prefers right translations, and the perplexities `correct` and `incorrect`.

    `test` is a folder of CoMMuTE's, or a table. `videos` is the folder of its images, videos or .npy features.
    """
    from vidgloss.inference.contrastive import run_contrastive
    from vidgloss.inference.translator import Translator

    if not isinstance(model, Translator):
        raise UserError("Give a translator, as `load_model` returns it.")
    return run_contrastive(model, _existing(test), _existing(videos) if videos else None, without_video)


def read_corpus(folder: AnyPath, split: str | None = None) -> DataFrame:
    """One split of a corpus, or all: `id`, `media_id`, `start`, `end`, a column for each language, and `split`."""
    import pandas as pd

    from vidgloss.artifacts.corpus import Corpus

    corpus = Corpus(_existing(folder))
    splits = corpus.splits if split is None else [split]
    return pd.concat([corpus.read(name).to_pandas().assign(split=name) for name in splits], ignore_index=True)


def read_predictions(file: AnyPath) -> DataFrame:
    """A .jsonl file of translations, captions or a detector's probabilities. `attrs` says how they were made."""
    from pandas import DataFrame

    from vidgloss.artifacts import predictions

    path = _existing(file)
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name one of its .jsonl files.")
    details = predictions.prediction_details(path)
    rows = predictions.read_predictions(path.with_suffix(".jsonl"))
    frame = DataFrame(rows)
    if "cut" in details:
        frame["cut"] = [row.get("cut", False) for row in rows]
    frame.attrs.update(details)
    return frame


def read_table(file: AnyPath) -> DataFrame:
    """A table, named by any of its files or without a suffix, with its TSV file's columns at full precision.

    `attrs` holds its `title` and `notes`, and whether its data is `generated`.
    """
    from pandas import DataFrame

    from vidgloss.artifacts.tables import load_table
    from vidgloss.reporting.formats import full_notes, full_title, tidy_fields

    table, _ = load_table(_existing(Path(file).with_suffix(".json")))
    frame = DataFrame(dict(field for column in table.filled_columns for field in tidy_fields(table, column)))
    frame.attrs.update(title=full_title(table), notes=full_notes(table), generated=table.generated)
    return frame


def read_features(folder: AnyPath, media_id: str, start: float = 0, end: float = math.inf) -> NDArray[np.float32]:
    """The rows, as the encoder gave them, that models read for one video from `start` to `end` seconds."""
    from vidgloss.artifacts.features import recent_store

    store = recent_store(_existing(folder))
    if not 0 <= start <= end:
        raise UserError(f"{start} to {end} is not a span of time. Give a start of 0 or more, and an end after it.")
    rows = store.read(media_id, start, end)
    # A corpus's span may overrun its video a little. One far outside it is a slip, such as milliseconds for seconds.
    duration = store.lengths[media_id] * store.spec.seconds_per_row
    if start > duration + store.spec.seconds_per_row and not store.is_still(media_id):
        raise UserError(f"The span starts at {start:g} s, but {media_id} lasts {duration:g} s.")
    return rows.astype("float32")


def _existing(name: AnyPath) -> Path:
    if not (path := Path(name).expanduser()).exists():
        raise UserError(f"{path} does not exist.")
    return path
