"""Reads the lists and the evaluation sets that a user names, however they were saved."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from .compression import detect_codec
from .inputs import FORMATS, extension
from .lines import UTF16_MARKS
from .records import MAX_BODY_BYTES
from .streams import pieces, whole_streams

SET_EXTENSIONS = (".txt", ".csv", ".tsv", *(name for name, format in FORMATS.items() if format in ("jsonl", "parquet")))


def read_listing(path: str) -> str:
    """The text of a file, compressed or not."""
    with Path(path).open("rb") as file:
        stream = next(whole_streams(file, detect_codec(file)))
        data = b"".join(pieces(stream))
    try:
        text = data.decode("utf-16" if data.startswith(UTF16_MARKS) else "utf-8")
    except UnicodeDecodeError:
        text = "\0"
    if stream.error or "\0" in text:
        raise ValueError(stream.error or "it is not text in UTF-8")
    return text.replace("\ufeff", "")


def read_entries(path: str) -> list[str]:
    """One a line. A `#` and a space begin a comment, so that a hashtag can be an entry."""
    lines = (line.strip() for line in read_listing(path).splitlines())
    entries = list(dict.fromkeys(line for line in lines if line and not f"{line} ".startswith("# ")))
    if not entries:
        raise ValueError("it has no entries")
    return entries


def read_items(path: str, name: str) -> Iterator[tuple[str, str]]:
    """Each text in an evaluation set, whatever its field is called, with the set's name and its row from 1."""
    for number, row in enumerate(_rows(path, extension(name)), 1):
        yield from ((f"{name}:{number}", text) for text in _strings(row))


def _rows(path: str, kind: str) -> list[Any]:
    if kind == ".parquet":
        return pq.ParquetFile(path).read(use_threads=False).to_pylist()
    text = read_listing(path)
    if kind in (".csv", ".tsv"):
        csv.field_size_limit(MAX_BODY_BYTES)
        delimiter = max("\t" if kind == ".tsv" else ",;\t", key=text.lstrip().partition("\n")[0].count)
        quoting = csv.QUOTE_NONE if kind == ".tsv" else csv.QUOTE_MINIMAL
        return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, quoting=quoting))
    lines = io.StringIO(text, newline=None).readlines()
    if FORMATS.get(kind) != "jsonl":
        return lines
    try:
        whole = json.loads(text)
    except ValueError:
        return [_json_row(line, number) for number, line in enumerate(lines, 1)]
    return whole if isinstance(whole, list) else [whole]


def _json_row(line: str, number: int) -> Any:
    try:
        return json.loads(line, strict=False) if line.strip() else None
    except ValueError:
        raise ValueError(f"line {number} is not JSON") from None


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)
