"""Splits a text file into lines, on line feeds only and in bounded memory."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import BinaryIO

from .compression import Codec
from .records import MAX_BODY_BYTES
from .streams import Plain, Stream, pieces, whole_streams

UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


@dataclass(slots=True)
class Line:
    """A line in UTF-8. A line over MAX_BODY_BYTES is cut soon after that size."""

    offset: int
    data: bytes
    damage: str | None = None

    @property
    def oversized(self) -> bool:
        return len(self.data) > MAX_BODY_BYTES


def read_lines(file: BinaryIO, codec: Codec | None, start: int = 0) -> Iterator[Line]:
    """Every line, blank ones too. Offsets count inflated bytes. Only a plain UTF-8 file can have a `start`."""
    offset = start
    for stream in whole_streams(file, codec):
        unfinished = bytearray()
        size = 0
        for piece in _utf8_pieces(stream, start):
            *finished, rest = piece.split(b"\n")
            for data in finished:
                yield _line(offset, bytes(unfinished) + data if unfinished else data)
                offset += size + len(data) + 1
                unfinished.clear()
                size = 0
            size += len(rest)
            if len(unfinished) <= MAX_BODY_BYTES:
                unfinished += rest
        if unfinished or stream.error:
            yield Line(offset, b"", stream.error) if stream.error else _line(offset, bytes(unfinished))
            offset += size + 1


def next_line_start(file: BinaryIO, position: int) -> int:
    for piece in pieces(Plain(file), position):
        if (found := piece.find(b"\n")) >= 0:
            return position + found + 1
        position += len(piece)
    return position


def _line(offset: int, data: bytes) -> Line:
    # Joining files leaves their byte order marks inside the result.
    return Line(offset, data if len(data) > MAX_BODY_BYTES else data.removeprefix(codecs.BOM_UTF8))


def _utf8_pieces(stream: Stream, start: int) -> Iterator[bytes]:
    stored = pieces(stream, start)
    first = next(stored, b"")
    if start == 0 and first.startswith(UTF16_MARKS):
        return (text.encode() for text in codecs.iterdecode(chain([first], stored), "utf-16", "replace"))
    return chain([first], stored)
