"""Cuts WARC and ARC content into blocks, and finds the next block after damage.

FastWARC parses the headers. Its iterator is not used, because it accepts a file that is cut short, lets a wrong
length swallow the next record, and gives records of one gzip member the same offset.
"""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from fastwarc.warc import HeaderMap, WarcHeader

from .records import MAX_BODY_BYTES
from .streams import Stream

MAX_HEADER_BYTES = 1 << 16
_HEADER_END = re.compile(rb"\n\r?\n")
_WARC_START = re.compile(rb"WARC/[01]\.\d\d?\r?\n")
_ARC_START = re.compile(rb"^([a-z]+:[^\n]{1,8192}?) [\w.:-]+ (\d{14}) ([^\n]{0,1024}) (\d{1,15})\r?\n", re.MULTILINE)
_LOOKAHEAD = 32


@dataclass(slots=True)
class Block:
    """A record's WARC headers and its content, of which an oversized record gives only the start."""

    offset: int
    kind: str
    headers: HeaderMap
    content: memoryview
    length: int
    seekable: bool = True  # whether reading can begin at `offset`


@dataclass(slots=True)
class Damage:
    offset: int
    detail: str
    seekable: bool = True


@dataclass(frozen=True, slots=True)
class Syntax:
    start: re.Pattern[bytes]
    parse: Callable[[memoryview], tuple[HeaderMap, int] | None]
    trailer: bytes


def header_end(data: memoryview, start: int = 0) -> int | None:
    """Where the blank line ends that closes a WARC or HTTP header."""
    blank_line = _HEADER_END.search(data, start, start + MAX_HEADER_BYTES)
    return blank_line.end() if blank_line else None


def _parse_warc(data: memoryview) -> tuple[HeaderMap, int] | None:
    if not _WARC_START.match(data) or not (size := header_end(data)):
        return None
    # A header that breaks off and runs into the next would give one page's address to another.
    if _WARC_START.search(data, 1, size):
        return None
    head = bytes(data[:size])
    if not head.endswith(b"\r\n\r\n"):
        head = head.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
    headers = HeaderMap()
    try:
        headers.parse(io.BytesIO(head))
    except OSError:
        return None
    return headers, size


def _parse_arc(data: memoryview) -> tuple[HeaderMap, int] | None:
    if not (line := _ARC_START.match(data)):
        return None
    url, date, rest, length = line.groups()
    headers = HeaderMap()
    headers.set("WARC-Type", "warcinfo" if url.startswith(b"filedesc:") else "response")
    headers.set_bytes(b"WARC-Target-URI", url)
    headers.set_bytes(b"WARC-Date", date)
    headers.set_bytes(b"Content-Type", rest.partition(b" ")[0])
    headers.set_bytes(b"Content-Length", length)
    return headers, line.end()


SYNTAXES = {"warc": Syntax(_WARC_START, _parse_warc, b"\r\n\r\n"), "arc": Syntax(_ARC_START, _parse_arc, b"\n")}


def read_blocks(
    stream: Stream, syntax: Syntax, position: int = 0, most: int = MAX_BODY_BYTES + MAX_HEADER_BYTES
) -> Iterator[Block | Damage]:
    """Every block from `position` on, each with at most `most` bytes of its content."""
    while head := stream.read(position, 2048):
        if head[0] in b"\r\n":
            position += _count_line_ends(head)
            continue
        found, end = _read_block(stream, syntax, position, head, most)
        yield found
        position = _find_start(stream, syntax, position) if end is None else end


def _read_block(
    stream: Stream, syntax: Syntax, position: int, head: memoryview, most: int
) -> tuple[Block, int] | tuple[Damage, None]:
    if not (parsed := syntax.parse(head) or syntax.parse(stream.read(position, MAX_HEADER_BYTES))):
        return Damage(position, "not a record header"), None
    headers, header_size = parsed
    kind, stated_length = headers.get(WarcHeader.WARC_TYPE), headers.get(WarcHeader.CONTENT_LENGTH) or ""
    if not kind or not stated_length.isdecimal() or len(stated_length) > 12:
        return Damage(position, "a record header has no valid type or length"), None
    length = int(stated_length)
    size = header_size + length
    data = stream.read(position, header_size + min(length, most) + _LOOKAHEAD)
    tail = data[size - 1 :] if length <= most else stream.read(position + size - 1, 1 + _LOOKAHEAD)
    if not tail:
        return Damage(position, "a record is cut short"), None
    after = bytes(tail[1:])
    following = after.lstrip(b"\r\n")
    if following and not after.startswith(syntax.trailer) and not syntax.start.match(following):
        return Damage(position, "a record does not end where its length says"), None
    content = data[header_size : header_size + min(length, most)]
    return Block(position, kind.lower(), headers, content, length), position + size + len(after) - len(following)


def _count_line_ends(data: memoryview) -> int:
    return len(data) - len(bytes(data).lstrip(b"\r\n"))


def _find_start(stream: Stream, syntax: Syntax, position: int) -> int:
    """Where the first header after `position` begins, else the end of the stream."""
    while True:
        data = stream.read(position, 2 * MAX_HEADER_BYTES)
        if found := syntax.start.search(data, 1):
            return position + found.start()
        if len(data) < 2 * MAX_HEADER_BYTES:
            return position + len(data)
        position += MAX_HEADER_BYTES
