"""MAD's Chinese side, from a service, a local translator or the user's file. Each function is a stage.

python pipeline/translate_mad.py import_mad_translations --nominal corpora/nominal/mad --table zh.tsv --corpus out
"""

from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.cli.stage import run_stage
from vidgloss.corpora.local_translation import translate_locally
from vidgloss.corpora.machine_translation import import_translations, translate, write_translated
from vidgloss.settings.corpora import Pace


def translate_mad(
    nominal: Path, engine: str, cache: Path, corpus: Path, url: str | None = None, pace: Pace | None = None
) -> None:
    """Translate MAD's sentences with one of deep-translator's engines, and drop the empty and echoed answers.

    Without --pace nothing is sent, and the cache must hold every answer.
    """
    source = Corpus(nominal)
    sentences = source.read("train", ["en"])["en"].to_pylist()
    write_translated(corpus, source, translate(sentences, engine, url, pace, cache), engine)


def translate_mad_locally(nominal: Path, model: Path, precision: str, cache: Path, corpus: Path) -> None:
    """Translate MAD's sentences with a published translator that fetch_translator has stored. Nothing is sent."""
    from vidgloss.inference.translator import Translator  # the other stages need no torch

    source, translator = Corpus(nominal), Translator(model, precision=precision)
    sentences, revision = source.read("train", ["en"])["en"].to_pylist(), translator.card.details["revision"]
    edition = revision, precision, translator.recipe.search.beam
    translations = translate_locally(sentences, translator.translate, edition, cache)
    write_translated(corpus, source, translations, f"{translator.card.name}@{revision}")


def import_mad_translations(nominal: Path, table: Path, corpus: Path) -> None:
    """Give MAD's sentences their Chinese from the user's table, and drop the empty and echoed ones."""
    source = Corpus(nominal)
    ids, sentences = source.read("train", ["id", "en"]).to_pydict().values()
    write_translated(corpus, source, import_translations(table, ids, sentences), table.name)


if __name__ == "__main__":
    run_stage(translate_mad, translate_mad_locally, import_mad_translations)
