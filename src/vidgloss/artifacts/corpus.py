"""A corpus on disk: a Parquet file for each split, and an account of everything that was dropped.

A row has `id`, `media_id`, `start` and `end` (seconds into the media; all three are null in a text
corpus), and one text column for each language, named by its code. It may also have those of
`settings.extra_columns`.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from vidgloss.artifacts.checksums import verify_checksums
from vidgloss.artifacts.files import atomic_folder, read_metadata, write_metadata
from vidgloss.errors import UserError

VERSION = 1
DROP_SCHEMA = pa.schema([("id", pa.string()), ("split", pa.string()), ("reason", pa.string())])


def corpus_schema(languages: Sequence[str]) -> pa.Schema:
    places = [("id", pa.string()), ("media_id", pa.string()), ("start", pa.float64()), ("end", pa.float64())]
    return pa.schema([*places, *((language, pa.string()) for language in languages)])


class Corpus:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        fields = read_metadata(folder / "corpus.json", "corpus", VERSION)
        verify_checksums(folder)
        self.name: str = fields["name"]
        self.languages: list[str] = fields["languages"]
        self.extras: list[str] = fields.get("extras", [])
        self.splits: dict[str, dict[str, int]] = fields["splits"]  # split: {"texts": ..., "clips": ...}
        self.dropped: dict[str, int] = fields["dropped"]  # reason: texts
        self.details: dict[str, Any] = fields["details"]

    def read(self, split: str, columns: Sequence[str] | None = None) -> pa.Table:
        return self._open(split).read(columns)

    def stream(self, split: str, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        """The split in order, a bounded number of rows at a time."""
        return self._open(split).iter_batches(columns=columns)

    def drops(self) -> pa.Table:
        return pq.ParquetFile(self.folder / "drops.parquet").read()

    def _open(self, split: str) -> pq.ParquetFile:
        if split not in self.splits:
            raise UserError(f"{self.folder} has no '{split}' split. It has: {', '.join(self.splits)}.")
        return pq.ParquetFile(self.folder / f"{split}.parquet", pre_buffer=False)  # or streaming holds the whole file


class CorpusWriter:
    """Takes a corpus in pieces, so that it need not fit in memory. Made by `write_corpus`."""

    def __init__(self, folder: Path, languages: Sequence[str], splits: Sequence[str]) -> None:
        self.schema = corpus_schema(languages)
        self.details: dict[str, Any] = {}  # anything else that tables should know, stored as JSON
        self.files = {split: pq.ParquetWriter(folder / f"{split}.parquet", self.schema) for split in splits}
        self.texts = dict.fromkeys(splits, 0)
        self.clips: dict[str, set[tuple[str, float, float]]] = {split: set() for split in splits}
        self.drops: list[dict[str, str | None]] = []

    def add(self, split: str, rows: pa.Table | pa.RecordBatch | Sequence[Mapping[str, Any]]) -> None:
        """Append rows to a split. Columns that they lack are null."""
        table = pa.Table.from_pylist(rows, self.schema) if isinstance(rows, Sequence) else pa.table(rows)
        columns = [table[name] if name in table.column_names else pa.nulls(len(table)) for name in self.schema.names]
        table = pa.table(columns, names=self.schema.names).cast(self.schema)
        self.files[split].write_table(table)
        self.texts[split] += len(table)
        spans = table.select(["media_id", "start", "end"]).drop_null()
        self.clips[split].update(zip(*spans.to_pydict().values(), strict=True))

    def drop(self, ids: Iterable[str], reason: str, split: str | None = None) -> None:
        """Record rows that are left out. Keep `reason` short and general: drops are counted by it."""
        self.drops.extend({"id": row_id, "split": split, "reason": reason} for row_id in ids)

    def inherit(self, source: Corpus) -> None:
        """Carry over the drops and details of the corpus that this one is filtered from."""
        self.drops.extend(source.drops().to_pylist())
        self.details.update(source.details)


@contextmanager
def write_corpus(
    folder: Path, name: str, languages: Sequence[str], splits: Sequence[str], extras: Sequence[str] = ()
) -> Iterator[CorpusWriter]:
    with atomic_folder(folder) as temporary:
        writer = CorpusWriter(temporary, [*languages, *extras], splits)
        try:
            yield writer
        finally:
            for file in writer.files.values():
                file.close()
        pq.write_table(pa.Table.from_pylist(writer.drops, DROP_SCHEMA), temporary / "drops.parquet")
        fields = {
            "name": name,
            "languages": list(languages),
            **({"extras": list(extras)} if extras else {}),
            "splits": {split: {"texts": writer.texts[split], "clips": len(writer.clips[split])} for split in splits},
            "dropped": Counter(drop["reason"] for drop in writer.drops),
            "details": writer.details,
        }
        write_metadata(temporary / "corpus.json", "corpus", VERSION, fields)
