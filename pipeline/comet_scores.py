"""All that COMET does. Each function is a stage.

python pipeline/comet_scores.py set_up_comet --model Unbabel/wmt22-comet-da --cache results/cache --ready ready.json
"""

import logging
from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.files import write_metadata
from vidgloss.artifacts.predictions import read_predictions
from vidgloss.cli.stage import run_stage
from vidgloss.errors import UserError
from vidgloss.evaluation.comet import open_comet
from vidgloss.runs import languages_of
from vidgloss.settings.extra_columns import references_of


def set_up_comet(model: str, cache: Path, ready: Path, python: Path | None = None) -> None:
    """Install COMET, download a model and check that it loads, so that scoring needs no network."""
    logging.getLogger("vidgloss").info("Loading %s. A first download takes minutes.", model)
    with open_comet(model, python, cache, download=True) as comet:
        write_metadata(ready, "COMET set-up", 1, {"signature": comet.signature})


def estimate_quality(
    corpus: Path, model: str, batch_size: int, cache: Path, scores: Path, python: Path | None = None
) -> None:
    """Score each English-Chinese pair of a corpus with a COMET model that needs no references."""
    ids, sources, translations = Corpus(corpus).read("train", ["id", "en", "zh"]).to_pydict().values()
    samples = [{"src": source, "mt": text} for source, text in zip(sources, translations, strict=True)]
    with open_comet(model, python, cache, batch_size) as comet:
        if comet.needs_references:
            raise UserError(f"{model} needs references. Set comet.filter_model to a quality estimation model.")
        comet.score(ids, samples).write(scores)


def score_comet(
    predictions: Path,
    corpus: Path,
    pair: str,
    model: str,
    batch_size: int,
    cache: Path,
    scores: Path,
    python: Path | None = None,
) -> None:
    """Score a run's predictions with COMET, against the test split's references and unmasked sources."""
    rows, (source, target) = Corpus(corpus).read("test").to_pylist(), languages_of(pair)
    ids, sources = [row["id"] for row in rows], [row[source] for row in rows]
    texts = [prediction["text"] for prediction in read_predictions(predictions, ids)]
    with open_comet(model, python, cache, batch_size) as comet:
        comet.score_against(ids, sources, texts, [references_of(row, target) for row in rows]).write(scores)


if __name__ == "__main__":
    run_stage(set_up_comet, estimate_quality, score_comet)
