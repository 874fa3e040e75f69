"""Undoes the transfer and content encodings of an HTTP body. Headers may be stale, so the bytes have the last word."""

import io
import re
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

import brotli
from isal import igzip_lib

from .compression import GZIP, PIECE, ZSTD, CorruptError, CutShortError, Inflate, inflate_deflate
from .records import MAX_BODY_BYTES

_CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,16})[ \t]*(?:;[^\n]{0,256})?\r?\n")
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_CUT_CHARACTER = re.compile(rb"([\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})\Z")
_MAX_LAYERS = 4


def decode_body(body: bytes, codings: list[str]) -> tuple[bytes, bool]:
    """The body, and whether its encoding shows it to be cut. Inflating stops soon after MAX_BODY_BYTES."""
    body, cut = _dechunk(body) if "chunked" in codings else (body, False)
    for coding in reversed(codings[-_MAX_LAYERS:] or ["identity"]):
        if inflate := _inflater(coding, body):
            body, cut_here = _inflate(body, inflate)
            cut = cut or cut_here
        if len(body) > MAX_BODY_BYTES:
            break
    return body, cut


def trim_cut_character(body: bytes, content_type: str | None) -> bytes:
    """Drop half a UTF-8 character from the end, where it would decode as U+FFFD."""
    if not (partial_character := _CUT_CHARACTER.search(body[-3:])):
        return body
    from w3lib.encoding import html_encoding  # rarely needed

    return body[: -len(partial_character[0])] if html_encoding(content_type, body) == "utf-8" else body


def _dechunk(body: bytes) -> tuple[bytes, bool]:
    content = bytearray()
    position = chunks = 0
    while line := _CHUNK_SIZE.match(body, position):
        if not (size := int(line[1], 16)):
            return bytes(content), False
        content += body[line.end() : line.end() + size]
        position = min(line.end() + size, len(body))
        chunks += 1
    stale = chunks == 0 or (chunks == 1 and len(body) - position > 16)  # the first line only looked like a size
    return (body, False) if stale else (bytes(content), True)


def _inflater(coding: str, body: bytes) -> Inflate | None:
    for codec in (GZIP, ZSTD):
        if body.startswith(codec.magic):
            return codec.inflate
    if coding == "deflate":
        # The standard asks for a zlib header, which many servers leave out.
        has_header = len(body) > 1 and body[0] & 0x0F == 8 and int.from_bytes(body[:2]) % 31 == 0
        return partial(inflate_deflate, wrapper=igzip_lib.DECOMP_ZLIB if has_header else igzip_lib.DECOMP_DEFLATE)
    return _inflate_brotli if coding == "br" else None


def _inflate(body: bytes, inflate: Inflate) -> tuple[bytes, bool]:
    looks_plain = not _BINARY.search(body, 0, 256)
    file, content = io.BytesIO(body), bytearray()
    try:
        for piece in inflate(file):
            content += piece
            if len(content) > MAX_BODY_BYTES:
                break
    except CorruptError as error:
        if looks_plain:
            return body, False
        if not isinstance(error, CutShortError):
            raise
        return bytes(content), True
    # Text can begin like a complete, short stream.
    return (body if looks_plain and file.tell() < len(body) else bytes(content)), False


def _inflate_brotli(file: BinaryIO) -> Iterator[bytes]:
    inflater, data = brotli.Decompressor(), file.read()
    try:
        while piece := inflater.process(data, output_buffer_limit=PIECE):
            yield piece
            data = b""
    except brotli.error as error:
        raise CorruptError("corrupt Brotli data") from error
    if not inflater.is_finished():
        raise CutShortError
