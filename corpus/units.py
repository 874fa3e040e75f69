"""Splits an input into units of work, and reads one. The units together give the records of the whole file."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from typing import BinaryIO

from .archives import Archive
from .compression import GZIP, Codec, detect_codec
from .errors import UnreadableInputError
from .inputs import FORMATS, Input, extension, open_input
from .lines import UTF16_MARKS, next_line_start, read_lines
from .origins import without_surrogates
from .records import Page, Record
from .remote_files import selected_records
from .rows import check_json_rows, read_json_rows
from .streams import whole_streams
from .tars import is_tar, read_tar, tar_boundaries

_SMALL_UNIT, _ENOUGH_UNITS, _LARGE_UNIT = 4_000_000, 16, 32_000_000
_USUAL_REMOTE_SIZE = 1 << 30
_SIGNATURES = {b"WARC/": "warc", b"filedesc:": "arc", b"PAR1": "parquet", b"{": "jsonl"}


@dataclass(frozen=True, slots=True)
class Unit:
    """The records from `start` up to `end`, which are rows in Parquet and bytes elsewhere. It can be empty."""

    input: Input
    start: int
    end: int
    size: int  # bytes of the file
    format: str
    one_stream: bool = False


def plan_units(input: Input) -> list[Unit]:
    """Units that depend on the file alone. Their count is a power of two, which deals evenly to most worker counts.

    A remote file is one unit, and is not opened until a worker reads it.
    """
    if input.is_remote:
        size = sum(record[1] for record in input.records) or input.size or _USUAL_REMOTE_SIZE
        return [Unit(input, 0, input.size, size, "remote")]
    with open_input(input) as file:
        return _plan(input, file)


def _plan(input: Input, file: BinaryIO) -> list[Unit]:
    if not input.size:
        raise UnreadableInputError(f"{input.path} is empty. Copy it again, or leave it out.")
    codec = detect_codec(file)
    format = sniff_format(file, codec) or ("tar" if is_tar(file) else FORMATS.get(extension(input.path)))
    if format == "tar":
        return _plan_tar(input, file)
    if format == "parquet":
        return _plan_parquet(input, file, codec)
    if format == "jsonl":
        return _plan_json_lines(input, file, codec)
    return _plan_archive(input, file, codec, format or "warc")


def read_unit(unit: Unit) -> Iterator[Record]:
    source = without_surrogates(unit.input.path)
    if unit.input.records:
        yield from _read_selected(unit.input)
        return
    with open_input(unit.input) as file:
        if unit.input.is_remote:
            (unit,) = _plan(replace(unit.input, size=file.seek(0, 2)), file)
        codec = detect_codec(file)
        if unit.format == "parquet":
            from .parquet_rows import open_table, read_parquet_rows  # pyarrow is slow to import

            with open_table(file, codec, source) as table:
                yield from read_parquet_rows(table, source, unit.start, unit.end)
        elif unit.format == "tar":
            yield from read_tar(file, source, unit.start, None if unit.one_stream else unit.end)
        elif unit.format == "jsonl":
            lines = read_lines(file, codec, unit.start)
            yield from read_json_rows(takewhile(lambda line: unit.one_stream or line.offset < unit.end, lines), source)
        else:
            yield from Archive(file, codec, unit.format).records(source, unit.start, unit.end, unit.one_stream)


def _read_selected(input: Input) -> Iterator[Record]:
    """The index's languages stand in for the metadata record, which is not fetched."""
    for (offset, length, languages), file in selected_records(input.path, input.records):
        hint = tuple(filter(None, languages.split(",")))
        for record in Archive(file, GZIP, "warc").records(input.path, offset, offset + length, one_stream=False):
            yield replace(record, language_hint=hint) if isinstance(record, Page) else record


def sniff_format(file: BinaryIO, codec: Codec | None) -> str | None:
    """The format that the first bytes show. A file's name counts only when they show none."""
    head = bytes(next(whole_streams(file, codec)).read(0, 256))
    if head.startswith(UTF16_MARKS):
        head = head.decode("utf-16", "replace").encode()
    head = head.removeprefix(codecs.BOM_UTF8).lstrip()
    return next((format for signature, format in _SIGNATURES.items() if head.startswith(signature)), None)


def _plan_archive(input: Input, file: BinaryIO, codec: Codec | None, format: str) -> list[Unit]:
    archive = Archive(file, codec, format)
    if not sniff_format(file, codec) and (extension(input.path) not in FORMATS or not archive.has_record()):
        raise UnreadableInputError(
            f"{input.path} is not a WARC, WET, ARC, JSON Lines, Parquet or tar file (plain, gzip or zstd), "
            "or is damaged from its first bytes. Copy it again, or leave it out."
        )
    if archive.is_one_stream():
        return [Unit(input, 0, input.size, input.size, format, one_stream=True)]
    return _byte_units(input, format, list(archive.boundaries(_targets(input))))


def _plan_json_lines(input: Input, file: BinaryIO, codec: Codec | None) -> list[Unit]:
    check_json_rows(read_lines(file, codec), input.path)
    file.seek(0)
    if codec or file.read(2) in UTF16_MARKS:
        return [Unit(input, 0, input.size, input.size, "jsonl", one_stream=True)]
    return _byte_units(input, "jsonl", [next_line_start(file, target) for target in _targets(input)])


def _plan_tar(input: Input, file: BinaryIO) -> list[Unit]:
    if not is_tar(file):
        raise UnreadableInputError(f"{input.path} does not begin as a tar archive. Copy it again, or leave it out.")
    if (boundaries := tar_boundaries(file, _targets(input))) is None:
        return [Unit(input, 0, input.size, input.size, "tar", one_stream=True)]
    return _byte_units(input, "tar", boundaries)


def _plan_parquet(input: Input, file: BinaryIO, codec: Codec | None) -> list[Unit]:
    from .parquet_rows import open_table, row_boundaries

    shares = [0, *([] if codec else _targets(input)), input.size]
    with open_table(file, codec, input.path) as table:
        rows = row_boundaries(table, len(shares) - 1)
    sizes = (end - start for start, end in pairwise(shares))
    return [Unit(input, start, end, size, "parquet") for (start, end), size in zip(pairwise(rows), sizes, strict=True)]


def _byte_units(input: Input, format: str, boundaries: list[int]) -> list[Unit]:
    return [Unit(input, start, end, end - start, format) for start, end in pairwise([0, *boundaries, input.size])]


def _targets(input: Input) -> list[int]:
    """Where equal units would meet."""
    count, size = 1, input.size
    while not input.is_remote and size > count * (_SMALL_UNIT if count < _ENOUGH_UNITS else _LARGE_UNIT):
        count *= 2
    return [size * number // count for number in range(1, count)]
