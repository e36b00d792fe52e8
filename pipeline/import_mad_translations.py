"""Give MAD's sentences their Chinese from the user's table, and drop the empty and echoed ones.

python pipeline/import_mad_translations.py --nominal corpora/nominal/mad --table translations.tsv \\
    --corpus corpora/translated/mad
"""

from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.cli.stage import run_stage
from vidgloss.corpora.machine_translation import import_translations, write_translated


def main(nominal: Path, table: Path, corpus: Path) -> None:
    source = Corpus(nominal)
    ids, sentences = source.read("train", ["id", "en"]).to_pydict().values()
    write_translated(corpus, source, import_translations(table, ids, sentences), table.name)


if __name__ == "__main__":
    run_stage(main)
