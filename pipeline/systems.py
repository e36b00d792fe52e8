"""Other people's systems: the test sources go out, and their translations come in. Each function is a stage.

python pipeline/systems.py import_system --run en-de/theirs/none/talks --path theirs.de --corpus corpora/talks \\
    --predictions predictions/test.jsonl
"""

from pathlib import Path

from vidgloss.artifacts.corpus import Corpus
from vidgloss.artifacts.predictions import write_predictions
from vidgloss.cli.stage import run_stage
from vidgloss.corpora.systems import read_system, write_sources
from vidgloss.errors import UserError
from vidgloss.experiments.own_files import missing_path
from vidgloss.runs import Run, languages_of


def write_test_sources(corpus: Path, language: str, lines: Path, rows: Path) -> None:
    """Write the test split's sources, for another system to translate."""
    write_sources(Corpus(corpus), language, lines, rows)


def import_system(run: str, path: str, corpus: Path, predictions: Path, given: Path | None = None) -> None:
    """Store a file of translations as a run's predictions. `given` is the corpus before any row was dropped."""
    system, file = Run.parse(run), Path(path)
    setting, rows = f"translation.systems.{system.model}", Corpus(corpus).read("test").to_pylist()
    if not file.is_file():
        raise missing_path(setting, file, "file")
    given_ids = Corpus(given).read("test", ["id"])["id"].to_pylist() if given else []
    try:
        texts = read_system(file, rows, given_ids, languages_of(system.pair))
    except UserError as error:
        raise UserError(f"{setting}: {error}") from None
    said = ({"id": row["id"], "text": text} for row, text in zip(rows, texts, strict=True))
    write_predictions(predictions, said, {"run": run, "condition": "test", "file": path})


if __name__ == "__main__":
    run_stage(write_test_sources, import_system)
