"""The files of an export: a folder for each set, in Arrow, JSON Lines or Parquet."""

import functools
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import pyarrow as pa
import pyarrow.parquet as pq

from .files import atomically
from .places import Place
from .schema import SCHEMA

Format = Literal["arrow", "jsonl", "parquet"]
COPIED = ("id", "url", "date", "language", "text", "reasons")
EXPORTED = pa.schema([*map(SCHEMA.field, COPIED), ("tokens", pa.int64())])
SUMMARY_FILE = "export.json"

# Some readers of JSON Lines end a line at these too.
_LINE_ENDS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


@contextmanager
def set_writer(path: Place, format: Format) -> Iterator[Callable[[pa.Table], Any]]:
    with atomically(path) as partial, partial.open("wb") as file:
        if format == "jsonl":
            yield lambda table: file.writelines(map(_json_line, table.to_pylist()))
        else:
            opened = pa.ipc.new_stream if format == "arrow" else functools.partial(pq.ParquetWriter, compression="zstd")
            with opened(file, EXPORTED) as writer:
                yield writer.write_table


def _json_line(row: dict[str, Any]) -> bytes:
    line = json.dumps(row, ensure_ascii=False)
    return f"{line.translate(_LINE_ENDS) if any(chr(code) in line for code in _LINE_ENDS) else line}\n".encode()


def arrow_index(files: Mapping[str, Sequence[str]], fingerprint: str) -> dict[str, Any]:
    """The JSON files, by path, with which `datasets.load_from_disk` opens the whole export or one set of it."""
    index: dict[str, Any] = {"dataset_dict.json": {"splits": list(files)}}
    unformatted = {"_format_columns": None, "_format_kwargs": {}, "_format_type": None, "_output_all_columns": False}
    for name, own in files.items():
        state = {"_data_files": [{"filename": file} for file in own], "_fingerprint": f"{fingerprint}{name}"}
        index[f"{name}/state.json"] = state | unformatted | {"_split": name}
        index[f"{name}/dataset_info.json"] = {}
    return index
