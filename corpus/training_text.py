"""Reads the curated text and the labels that scorers learn from. Damage here is an error, not a count.

Personal data is masked as it is read, so that no model can keep any.
"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from .compression import Codec, detect_codec
from .errors import UnreadableInputError, UsageError
from .inputs import FORMATS, Input, extension, find_inputs, open_input
from .lines import read_lines
from .masking import find_masks, masked, moved, with_masks
from .origins import without_surrogates
from .records import MAX_BODY_BYTES, Oversized, Skipped, Text
from .rows import is_blank, line_text, parse_row
from .units import plan_units, read_unit, sniff_format

_PLAIN_EXTENSIONS = (".txt", ".text")
_JSON_EXTENSIONS = tuple(name for name, format in FORMATS.items() if format == "jsonl")
CURATED_EXTENSIONS = (*_PLAIN_EXTENSIONS, *_JSON_EXTENSIONS, ".parquet")


class Span(NamedTuple):
    """A bad stretch of a text, in characters."""

    start: int
    end: int
    category: str


@dataclass(frozen=True, slots=True)
class Labelled:
    text: str
    label: int  # 1 is high quality
    spans: tuple[Span, ...] = ()


def read_texts(path: str | Path) -> Iterator[str]:
    """The documents, other than blank ones, of a file, folder or glob of plain text, JSON Lines or Parquet."""
    for input in _find(path, CURATED_EXTENSIONS):
        yield from (masked(text) for text in _read_curated(input) if text.strip())


def read_labels(path: str | Path) -> list[Labelled]:
    """The rows of JSON Lines with `text`, `label` and optionally `spans`."""
    labels = [row for input in _find(path, _JSON_EXTENSIONS) for row in _read_labelled(input)]
    if not labels:
        raise UnreadableInputError(f'{path} has no rows. Each line must be like {{"text": "...", "label": 1}}.')
    return labels


def _find(path: str | Path, extensions: tuple[str, ...]) -> list[Input]:
    inputs, others = find_inputs([str(path)], extensions=extensions)
    for other in others:
        logging.getLogger(__name__).warning("Passed over %s: it does not end in %s.", other, ", ".join(extensions))
    return inputs


def _read_curated(input: Input) -> Iterator[str]:
    name = extension(input.path)
    with open_input(input) as file:
        codec = detect_codec(file)
        format = None if name in _PLAIN_EXTENSIONS else sniff_format(file, codec) or FORMATS.get(name)
        if format in ("warc", "arc"):
            raise UsageError(f"{input.path} is a web archive. Curated text is plain text, JSON Lines or Parquet.")
        yield from _read_table(input) if format else _read_plain(input, file, codec)


def _read_table(input: Input) -> Iterator[str]:
    for unit in plan_units(input):
        place = f"{input.path}, at {'row' if unit.format == 'parquet' else 'byte'}"
        for record in read_unit(unit):
            if isinstance(record, Text):
                yield record.text
            elif isinstance(record, Oversized):
                cause = f"a row is over {MAX_BODY_BYTES >> 20} MiB"
                raise UnreadableInputError(f"{place} {record.origin.offset}: {cause}. Split it.")
            elif isinstance(record, Skipped) and record.cause == "damaged":
                raise UnreadableInputError(f"{place} {record.offset}: {record.detail}. Mend or remove it.")


def _read_plain(input: Input, file: BinaryIO, codec: Codec | None) -> Iterator[str]:
    def runs() -> Iterator[Iterator[str]]:
        return (lines for filled, lines in groupby(_plain_lines(input, file, codec), bool) if filled)

    # Blank lines at either end of the file separate nothing.
    separated = len(list(islice(runs(), 2))) == 2
    for lines in runs():
        yield from ["\n".join(lines)] if separated else lines


def _plain_lines(input: Input, file: BinaryIO, codec: Codec | None) -> Iterator[str]:
    for number, line in enumerate(read_lines(file, codec), 1):
        try:
            if "\0" in (text := line_text(line)):
                raise ValueError("a line holds binary data")
        except ValueError as error:
            raise UnreadableInputError(f"{input.path}, line {number}: {error}. Save it as UTF-8 text.") from error
        yield text.rstrip()


def _read_labelled(input: Input) -> Iterator[Labelled]:
    with open_input(input) as file:
        for number, line in enumerate(read_lines(file, detect_codec(file)), 1):
            try:
                if not is_blank(line):
                    yield _labelled(parse_row(line))
            except ValueError as error:
                raise UnreadableInputError(f"{input.path}, line {number}: {error}. Mend or remove it.") from error


def _labelled(row: dict[str, Any]) -> Labelled:
    text, label, spans = row.get("text"), row.get("label"), row.get("spans") or []
    if not isinstance(text, str):
        raise ValueError("`text` must be a string")
    if label not in (0, 1, "0", "1"):
        raise ValueError(f"`label` must be 1 (high quality) or 0, not {label!r:.40}")
    if not isinstance(spans, list):
        raise ValueError("`spans` must be a list of [start, end, category]")
    masks, checked = find_masks(text), (_span(span, len(text)) for span in spans)
    spans = tuple(Span(moved(start, masks), moved(end, masks), category) for start, end, category in checked)
    return Labelled(without_surrogates(with_masks(text, masks)), int(label), spans)


def _span(span: Any, length: int) -> Span:
    match span:
        case [int(start), int(end), str(category)] if 0 <= start <= end:
            # Some spans of TQ-IS end just past their text.
            return Span(min(start, length), min(end, length), without_surrogates(category))
    raise ValueError(f"a span must be [start, end, category], counted in characters, not {span!r:.60}")
