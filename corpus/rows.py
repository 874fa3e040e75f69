"""Reads JSON Lines, and turns a row of any table into a record."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from .errors import UnreadableInputError
from .lines import Line
from .origins import derived_id, iso_date, without_surrogates
from .records import MAX_BODY_BYTES, Origin, Oversized, Record, Skipped, Text

COLUMNS = ("text", "id", "url", "date", "timestamp")
_ROWS_SEARCHED_FOR_TEXT = 10_000
_parse_json = json.JSONDecoder(strict=False).decode  # a raw tab inside a string is no reason to lose the row


def read_json_rows(lines: Iterable[Line], source: str) -> Iterator[Record]:
    for line in lines:
        if line.oversized:
            yield Oversized(Origin(derived_id(line.data[:1024], source, line.offset), source, line.offset))
        elif not is_blank(line):
            try:
                yield row_record(parse_row(line), source, line.offset)
            except ValueError as error:
                yield Skipped("damaged", line.offset, str(error))


def check_json_rows(lines: Iterable[Line], source: str) -> None:
    """Refuse a file in which no early row has a `text` field."""
    cause = None
    for line in islice((line for line in lines if not is_blank(line)), _ROWS_SEARCHED_FOR_TEXT):
        if cause is None and line.data.lstrip().startswith(b"["):
            raise UnreadableInputError(f"{source} is a JSON array. Write one object a line, as `jq -c '.[]'` does.")
        try:
            if line.oversized or "text" in (row := parse_row(line)):
                return
            cause = cause or f"has no `text` field (its first row has: {', '.join(islice(row, 20)) or 'nothing'})"
        except ValueError as error:
            cause = cause or f"is not JSON Lines: {error}"
    cause = without_surrogates(cause or "has no rows")
    raise UnreadableInputError(f'{source} {cause}. Each line must be an object like {{"text": "..."}}, in UTF-8.')


def is_blank(line: Line) -> bool:
    return not line.damage and (not line.data or line.data.isspace())


def line_text(line: Line) -> str:
    """Raises ValueError with the cause."""
    if line.damage or line.oversized:
        raise ValueError(line.damage or f"a line is longer than {MAX_BODY_BYTES >> 20} MiB")
    try:
        return line.data.decode()
    except UnicodeDecodeError as error:
        raise ValueError("a line is not UTF-8") from error


def parse_row(line: Line) -> dict[str, Any]:
    """Raises ValueError with the cause."""
    text = line_text(line)
    try:
        row = _parse_json(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"a line is not valid JSON ({getattr(error, 'msg', 'too deep or too large')})") from error
    if not isinstance(row, dict):
        raise ValueError("a line is not a JSON object")
    return row


def row_record(row: Mapping[str, Any], source: str, offset: int) -> Record:
    text = row.get("text")
    if text is None:
        return Skipped("no_text", offset)
    if not isinstance(text, str):
        return Skipped("damaged", offset, "`text` is not a string")
    text = without_surrogates(text)
    given_id, url = row.get("id"), row.get("url")
    origin = Origin(
        id=derived_id(text.encode(), source, offset) if given_id in (None, "") else without_surrogates(str(given_id)),
        source=source,
        offset=offset,
        url=without_surrogates(url) if isinstance(url, str) else None,
        date=iso_date(row.get("date") or row.get("timestamp")),
    )
    # A character takes at most four bytes, so most texts need no encoding to be measured.
    oversized = len(text) > MAX_BODY_BYTES // 4 and len(text.encode()) > MAX_BODY_BYTES
    return Oversized(origin) if oversized else Text(origin, text)
