"""Reads a range of rows from a Parquet file."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .compression import Codec
from .errors import UnreadableInputError
from .records import Record, Skipped
from .rows import COLUMNS, row_record
from .streams import pieces, whole_streams

_BATCH_ROWS = 256
_TEXT_TYPES = ("string", "large_string", "string_view", "binary", "large_binary", "binary_view", "null")


@contextmanager
def open_table(file: BinaryIO, codec: Codec | None, source: str) -> Iterator[pq.ParquetFile]:
    """Parquet is read from its end, so a file that was compressed as a whole is unpacked to disk first."""
    if not codec:
        yield _checked_table(file, source)
        return
    with tempfile.TemporaryFile() as unpacked:
        unpacked.writelines(pieces(next(whole_streams(file, codec))))
        yield _checked_table(unpacked, source)


def row_boundaries(table: pq.ParquetFile, count: int) -> list[int]:
    """Row numbers, from 0 to the end, that cut the table into `count` parts of about equal bytes."""
    groups = [table.metadata.row_group(number) for number in range(table.num_row_groups)]
    rows = [0, *accumulate(group.num_rows for group in groups)]
    sizes = [0, *accumulate(group.total_byte_size + 1 for group in groups)]
    return [round(row) for row in np.interp(np.linspace(0, sizes[-1], count + 1), sizes, rows)]


def read_parquet_rows(table: pq.ParquetFile, source: str, start: int, end: int) -> Iterator[Record]:
    first = 0
    for group in range(table.num_row_groups):
        last = first + table.metadata.row_group(group).num_rows
        if max(first, start) < min(last, end):
            yield from _read_group(table, group, first, source, start, end)
        first = last


def _read_group(table: pq.ParquetFile, group: int, row: int, source: str, start: int, end: int) -> Iterator[Record]:
    """A group decodes only from its first row. Batches are thus the same in every unit, and so is any damage."""
    columns = [name for name in COLUMNS if name in table.schema_arrow.names]
    try:
        for batch in table.iter_batches(_BATCH_ROWS, [group], columns, use_threads=False):
            if row + len(batch) > start:
                for offset, values in enumerate(zip(*map(_values, batch.columns), strict=True), row):
                    if start <= offset < end:
                        yield row_record(dict(zip(batch.schema.names, values, strict=True)), source, offset)
            row += len(batch)
            if row >= end:
                return
    except (pa.ArrowException, OSError) as error:
        if getattr(error, "errno", None) or isinstance(error, MemoryError):  # the machine failed, not the file
            raise
        if row >= start:
            yield Skipped("damaged", row, f"the rest of row group {group} cannot be decoded")


def _values(column: pa.Array) -> list[Any]:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        column = column.cast(pa.string())
    if str(column.type) not in _TEXT_TYPES:
        return column.to_pylist()
    # Parquet does not promise valid UTF-8.
    stored = column.cast(pa.large_binary()).to_pylist()
    return [None if value is None else value.decode(errors="replace") for value in stored]


def _checked_table(file: Any, source: str) -> pq.ParquetFile:
    try:
        table = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True)
        schema = table.schema_arrow
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise UnreadableInputError(f"{source} is not a whole Parquet file ({error}). Copy it again.") from error
    if schema.names.count("text") != 1:
        columns = ", ".join(schema.names[:20])
        raise UnreadableInputError(f"{source} has no `text` column (it has: {columns}). Rename the one to read.")
    kind = schema.field("text").type
    if str(kind.value_type if pa.types.is_dictionary(kind) else kind) not in _TEXT_TYPES:
        raise UnreadableInputError(f"{source} has a `text` column of {kind}. It must hold strings.")
    return table
