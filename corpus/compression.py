"""Inflates one gzip member or zstd frame at a time, in pieces of bounded size, and finds the next one after damage."""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO

import zstandard
from isal import igzip_lib

PIECE = 1 << 20
_ZSTD_SKIPPABLE = re.compile(rb"[\x50-\x5f]\x2a\x4d\x18")
_ZSTD_DICTIONARY = b"\x5d\x2a\x4d\x18"
_MAX_DICTIONARY = 16 << 20

Inflate = Callable[[BinaryIO], Iterator[bytes]]


class CorruptError(Exception):
    """Compressed data is wrong."""


class CutShortError(CorruptError):
    """Compressed data was right as far as it went."""

    def __init__(self) -> None:
        super().__init__("the compressed data is cut short")


@dataclass(frozen=True, slots=True)
class Codec:
    """`inflate` reads one member from the file's position and leaves the position just after it."""

    magic: bytes
    inflate: Inflate
    longest_verbatim: int  # the format stores at most this many bytes of its content in a row unchanged


def inflate_deflate(file: BinaryIO, wrapper: int = igzip_lib.DECOMP_GZIP) -> Iterator[bytes]:
    inflater = igzip_lib.IgzipDecompressor(flag=wrapper)
    size = 2048  # most members are tiny, and what is read past their end is wasted
    while not inflater.eof:
        starved = inflater.needs_input
        data = file.read(size) if starved else b""
        try:
            piece = inflater.decompress(data, PIECE)
        except igzip_lib.IsalError as error:  # pyright: ignore[reportGeneralTypeIssues] (the stub is wrong)
            raise CorruptError(f"corrupt gzip data ({error})") from error
        if piece:
            yield piece
        elif starved and not data and not inflater.eof:
            raise CutShortError
        size = 1 << 16
    file.seek(-len(inflater.unused_data), io.SEEK_CUR)


def inflate_zstd(file: BinaryIO, decompressor: zstandard.ZstdDecompressor | None = None) -> Iterator[bytes]:
    inflater = (decompressor or zstandard.ZstdDecompressor()).decompressobj()
    while not inflater.eof:
        # The library has no cap on output, but 512 bytes cannot give more than 16 MiB.
        if not (data := file.read(512)):
            raise CutShortError
        try:
            piece = inflater.decompress(data)
        except zstandard.ZstdError as error:
            raise CorruptError(f"corrupt zstd data ({error})") from error
        if piece:
            yield piece
    file.seek(-len(inflater.unused_data), io.SEEK_CUR)


GZIP = Codec(b"\x1f\x8b\x08", inflate_deflate, 1 << 16)
ZSTD = Codec(b"\x28\xb5\x2f\xfd", inflate_zstd, 1 << 17)


def detect_codec(file: BinaryIO) -> Codec | None:
    """By content, since browsers and people unpack files without renaming them."""
    file.seek(0)
    head = file.read(8)
    if head.startswith(GZIP.magic):
        return GZIP
    if not head.startswith(ZSTD.magic) and not _ZSTD_SKIPPABLE.match(head):
        return None
    dictionary = _dictionary(file, int.from_bytes(head[4:], "little")) if head.startswith(_ZSTD_DICTIONARY) else None
    decompressor = zstandard.ZstdDecompressor(dictionary, max_window_size=1 << 31)  # as `zstd --long=31` needs
    return Codec(ZSTD.magic, partial(inflate_zstd, decompressor=decompressor), ZSTD.longest_verbatim)


def next_member(file: BinaryIO, codec: Codec, position: int) -> int:
    """Where the first member at or after `position` begins that starts to inflate, else the end of the file."""
    while True:
        file.seek(position)
        data = file.read(1 << 16)
        if (found := data.find(codec.magic)) >= 0:
            if _starts_to_inflate(file, codec, position + found):
                return position + found
            position += found + 1
        elif len(data) <= len(codec.magic):
            return position + len(data)
        else:
            position += len(data) - len(codec.magic)


def _starts_to_inflate(file: BinaryIO, codec: Codec, position: int) -> bool:
    file.seek(position)
    try:
        return any(codec.inflate(file))
    except CorruptError:
        return False


def _dictionary(file: BinaryIO, size: int) -> zstandard.ZstdCompressionDict:
    """A .warc.zst can open with the dictionary that its records share, which may itself be compressed."""
    data = file.read(min(size, _MAX_DICTIONARY))
    try:
        if data.startswith(ZSTD.magic):
            data = zstandard.ZstdDecompressor().stream_reader(data).read(_MAX_DICTIONARY)
        dictionary = zstandard.ZstdCompressionDict(data)
        zstandard.ZstdDecompressor(dictionary).decompressobj()
    except zstandard.ZstdError as error:
        raise OSError(f"its zstd dictionary is corrupt ({error})") from error
    return dictionary
