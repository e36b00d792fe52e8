"""A user's Parquet file as rows of text."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from vidgloss.artifacts.delimited import Row
from vidgloss.errors import UserError

BATCH_ROWS = 10_000


@contextmanager
def _open(path: Path) -> Iterator[pq.ParquetFile]:
    with path.open("rb") as file:
        try:
            yield pq.ParquetFile(file, pre_buffer=False)
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            raise UserError(f"{path} is not a complete Parquet file ({str(error).strip()}). Save it again.") from None


def column_names(path: Path) -> list[str]:
    """A nested field is named like "text.en"."""
    with _open(path) as file:
        return list(_flattened(file.schema_arrow.empty_table()).column_names)


def read_rows(path: Path, names: Mapping[str, str]) -> Iterator[Row]:
    """`names` holds the columns by their roles."""
    with _open(path) as file:
        line = 0
        for batch in file.iter_batches(BATCH_ROWS, columns=list(dict.fromkeys(names.values()))):
            table = _flattened(pa.table(batch))
            for cells in zip(*(_as_text(table[name], path, name) for name in names.values()), strict=True):
                line += 1
                if any(cells):
                    yield Row(line, dict(zip(names, cells, strict=True)), "")


def _flattened(table: pa.Table) -> pa.Table:
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def _as_text(column: pa.ChunkedArray, path: Path, name: str) -> list[str]:
    if pa.types.is_nested(column.type) or pa.types.is_duration(column.type):
        raise UserError(f"{path}: '{name}' is of type {column.type}. Write one text, or one number, in each row.")
    texts, missing = column.cast(pa.large_string()).to_pylist(), column.is_null(nan_is_null=True).to_pylist()
    return ["" if is_missing else text.strip() for text, is_missing in zip(texts, missing, strict=True)]
