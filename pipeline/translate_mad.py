"""Translate MAD's sentences with one of deep-translator's engines, and drop the empty and echoed answers.

Without --pace nothing is sent, and the cache must hold every answer.

python pipeline/translate_mad.py --nominal corpora/nominal/mad --engine google --cache results/cache \\
    --pace '{"requests_per_second": 2, "timeout_seconds": 30, "retries": 6}' --corpus corpora/translated/mad
"""

from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.cli.stage import run_stage
from vidgloss.corpora.machine_translation import translate, write_translated
from vidgloss.settings.corpora import Pace


def main(
    nominal: Path, engine: str, cache: Path, corpus: Path, url: str | None = None, pace: Pace | None = None
) -> None:
    source = Corpus(nominal)
    sentences = source.read("train", ["en"])["en"].to_pylist()
    write_translated(corpus, source, translate(sentences, engine, url, pace, cache), engine)


if __name__ == "__main__":
    run_stage(main)
