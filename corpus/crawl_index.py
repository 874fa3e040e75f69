"""Selects pages in Common Crawl's columnar index, reading only the row groups and columns that it must."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from .crawl_settings import IndexSettings
from .errors import UnreadableInputError, UsageError
from .remote_files import RangeFile, Selected

SELECTED = pa.schema(
    [
        ("warc_filename", pa.string()),
        ("warc_record_offset", pa.int64()),
        ("warc_record_length", pa.int64()),
        ("content_languages", pa.string()),
        ("content_digest", pa.string()),
    ]
)
_OF_USE = {
    "fetch_status": lambda status: status == 200,
    "content_mime_detected": lambda kind: not kind or kind.startswith("text/") or kind.endswith(("html", "xml")),
}


@contextmanager
def open_index(url: str) -> Iterator[pq.ParquetFile]:
    try:
        with RangeFile(url) as file:
            yield pq.ParquetFile(file, pre_buffer=False)
    except pa.ArrowException as error:
        raise UnreadableInputError(f"{url} is not a whole index file ({error}). Run again later.") from None


class Selection:
    """`spelling` gives the settings' code for each of the index's languages."""

    def __init__(self, settings: IndexSettings, spelling: Callable[[str], str]) -> None:
        self._settings, self._spelling = settings, spelling
        # The index is sorted by a key such as is,example,news)/page.
        reversed_hosts = (",".join(reversed(host.split("."))) for host in settings.hosts)
        self._prefixes = [host + after for host in reversed_hosts for after in "),:"]
        asked = {"content_languages": settings.languages, "url_host_tld": settings.tlds, "url_surtkey": settings.hosts}
        self._keys = [column for column, values in asked.items() if values]

    def row_groups(self, index: pq.ParquetFile) -> list[int]:
        """Those whose statistics leave room for a match."""
        names = index.metadata.schema.names
        for column in {*self._keys, *SELECTED.names} - {*names}:
            if column in self._keys or column != "content_languages":
                raise UsageError(f"This crawl's index has no {column} column. Select by another, or read it whole.")
        groups = map(index.metadata.row_group, range(index.num_row_groups))
        return [
            number
            for number, group in enumerate(groups)
            if any(self._might_match(key, group.column(names.index(key)).statistics) for key in self._keys)
        ]

    def most_bytes(self, index: pq.ParquetFile, number: int) -> int:
        group = index.metadata.row_group(number)
        columns = map(group.column, range(group.num_columns))
        read = {*self._keys, *_OF_USE, *SELECTED.names}
        return sum(column.total_compressed_size for column in columns if column.path_in_schema in read)

    def pages(self, index: pq.ParquetFile, number: int) -> pa.Table:
        keys = index.read_row_group(number, self._keys, use_threads=False)
        chosen = np.any([self._matches(key, keys[key]) for key in self._keys], axis=0)
        if not chosen.any():
            return SELECTED.empty_table()
        others = [name for name in (*_OF_USE, *SELECTED.names) if name in {*index.schema_arrow.names} - {*self._keys}]
        rest = index.read_row_group(number, others, use_threads=False)
        table = pa.table(keys.columns + rest.columns, keys.column_names + others).filter(chosen)
        for name in _OF_USE.keys() & others:
            table = table.filter(_where(table[name], _OF_USE[name]))
        columns = [table[name] if name in table.column_names else pa.nulls(len(table)) for name in SELECTED.names]
        return pa.table(columns, SELECTED.names).cast(SELECTED)

    def _might_match(self, key: str, statistics: Any) -> bool:
        if key == "content_languages" or statistics is None or not statistics.has_min_max:
            return True
        if key == "url_host_tld":
            return any(statistics.min <= tld <= statistics.max for tld in self._settings.tlds)
        return any(statistics.min[: len(start)] <= start <= statistics.max for start in self._prefixes)

    def _matches(self, key: str, column: Any) -> np.ndarray:
        if key == "url_host_tld":
            return _where(column, lambda tld: tld in self._settings.tlds)
        if key == "url_surtkey":
            starts = (pc.call_function("starts_with", [column], pc.MatchSubstringOptions(p)) for p in self._prefixes)
            return np.any([found.fill_null(False).to_numpy() for found in starts], axis=0)
        wanted = set(self._settings.languages)
        return _where(column, lambda codes: codes and wanted & set(map(self._spelling, codes.split(","))))


def _where(column: Any, holds: Callable[[Any], Any]) -> np.ndarray:
    """Asks once about each distinct value."""
    encoded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    return np.array([bool(holds(value)) for value in encoded.dictionary.to_pylist()], bool)[encoded.indices.to_numpy()]


def records_by_file(selected: Iterable[pa.Table]) -> dict[str, tuple[Selected, ...]]:
    """Of the captures with one digest, the first by file and offset."""
    table = pa.concat_tables([SELECTED.empty_table(), *selected])
    table = table.sort_by([(name, "ascending") for name in SELECTED.names[:2]])
    digests = table["content_digest"].combine_chunks().dictionary_encode().indices.fill_null(-1).to_numpy()
    kept = digests < 0
    kept[np.unique(digests, return_index=True)[1]] = True
    found: dict[str, list[Selected]] = {}
    for batch in table.filter(kept).to_batches(1 << 16):
        for name, offset, length, languages in zip(*(column.to_pylist() for column in batch.columns[:4]), strict=True):
            found.setdefault(name, []).append((offset, length, languages or ""))
    return {name: tuple(records) for name, records in found.items()}
