"""Writes a table in all its formats. Only the JSON file says where it came from, so equal results give equal tables."""

from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from vidgloss.artifacts.files import content_digest, digest, write_text
from vidgloss.artifacts.tables import Table, store_table
from vidgloss.reporting.formats import as_latex, as_markdown, as_tsv

FORMATS = {".tsv": as_tsv, ".md": as_markdown, ".tex": as_latex}
PACKAGES = ("vidgloss", "torch", "numpy", "scipy", "sacrebleu", "sentencepiece", "lexicalrichness", "pycocoevalcap")


def publish_table(
    path: Path,
    table: Table,
    *,
    inputs: Iterable[Path],
    settings: Mapping[str, Any],
    seeds: Sequence[int] = (),
    ids: Mapping[str, Sequence[str]] | None = None,
) -> None:
    """Write `path`, which is results/<study>/tables/<name>.json, and the .tsv, .md and .tex files beside it.

    `ids` holds the ids that were scored, by the name of their split.
    """
    study = path.parent.parent
    provenance = {
        "packages": {package: version(package) for package in PACKAGES},
        "settings": settings,
        "seeds": list(seeds),
        "inputs": {
            str(file.relative_to(study) if file.is_relative_to(study) else file): content_digest(file)
            for file in sorted(inputs)
        },
        "ids": {name: {"count": len(held), "hash": digest(sorted(held))} for name, held in (ids or {}).items()},
    }
    for suffix, render in FORMATS.items():
        write_text(path.with_suffix(suffix), render(table))
    store_table(path, table, provenance)
