"""Which kind of artifact a path is, or lies in."""

import re
from importlib import import_module
from pathlib import Path

from vidgloss.errors import UserError
from vidgloss.inspection.layout import Blocks

# The function that describes a kind, as "module.function". A folder is known by the first of these files that it holds.
FOLDERS = {
    "jobs.json": "study.study",
    "model.json": "models.model",
    "corpus.json": "corpora.corpus",
    "features.json": "features.store",
    "tokens.json": "tokens.tokens",
    "tokenizer.model": "tokens.tokenizer",
    "vocabulary.json": "tokens.tokenizer",
    "history.tsv": "models.unfinished",
}
FORMATS = {  # of JSON files
    "table": "results.table",
    "set of predictions": "results.predictions",
    "set of translation scores": "results.translation_scores",
    "set of caption scores": "results.caption_scores",
    "record of clips": "records.clips",
}
BESIDE_JSON = (".jsonl", ".md", ".tsv", ".tex")


def describe(path: Path) -> str:
    """A summary of the artifact that `path` is, or is a file of."""
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    describer, artifact = identify(path) or ("records.folder", path)
    if describer == "records.folder" and not path.is_dir():
        raise UserError(
            f"{path} is not something that vidgloss stored. Give a study's folder, a corpus, features, a model, "
            "a tokenizer, predictions, scores or a table."
        )
    module, function = describer.split(".")
    blocks: Blocks = getattr(import_module(f"vidgloss.inspection.{module}"), function)(artifact)
    try:
        return "\n\n".join(filter(None, blocks))
    except (ValueError, KeyError, TypeError, EOFError) as error:  # pydantic's and Arrow's errors are ValueErrors
        cause = str(error).partition("\n")[0]
        raise UserError(f"{artifact} is damaged ({cause}). Copy it again, or delete it and run again.") from None


def identify(path: Path) -> tuple[str, Path] | None:
    """What describes the artifact, and the artifact's own path."""
    folder = path if path.is_dir() else path.parent
    marker = next((name for name in FOLDERS if (folder / name).is_file()), None)
    # A study's folder may also hold a user's own files.
    if marker and (marker != "jobs.json" or path.is_dir() or path.name in (marker, "report.html")):
        return FOLDERS[marker], folder
    if not path.is_file():
        return None
    if path.suffix.lower() == ".npy":
        return "features.array", path
    if path.with_suffix(".png").is_file() and path.with_suffix(".tsv").is_file():
        return "records.figure", path.with_suffix(".tsv")
    if path.name == "missing.json" and path.with_name("wanted.json").is_file():
        return "records.missing_clips", path
    described = path.with_suffix(".json") if path.suffix in BESIDE_JSON else path
    kind = format_of(described)
    return (FORMATS.get(kind, "records.fields"), described) if kind else None


def format_of(path: Path) -> str | None:
    """The kind that a JSON file of ours declares in its first field. A data set's huge file is not read for it."""
    if path.suffix != ".json" or not path.is_file():
        return None
    with path.open("rb") as file:
        match = re.match(rb'\{\s*"format": "([\w -]+)",\s*"version"', file.read(200))
    return match[1].decode() if match else None
