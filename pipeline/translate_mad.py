"""MAD's Chinese side, from an engine or from the user's file. Each function is a stage.

python pipeline/translate_mad.py import_mad_translations --nominal corpora/nominal/mad --table zh.tsv --corpus out
"""

from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.cli.stage import run_stage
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


def import_mad_translations(nominal: Path, table: Path, corpus: Path) -> None:
    """Give MAD's sentences their Chinese from the user's table, and drop the empty and echoed ones."""
    source = Corpus(nominal)
    ids, sentences = source.read("train", ["id", "en"]).to_pydict().values()
    write_translated(corpus, source, import_translations(table, ids, sentences), table.name)


if __name__ == "__main__":
    run_stage(translate_mad, import_mad_translations)
