"""Reads tar archives of text files, and such archives inside one another, as OpenWebText has them."""

import bz2
import gzip
import io
import lzma
import tarfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, groupby, islice
from pathlib import PurePosixPath
from typing import Any, BinaryIO

import zstandard

from .compression import GZIP, ZSTD
from .lines import UTF16_MARKS
from .origins import without_surrogates
from .records import MAX_BODY_BYTES, Origin, Oversized, Record, Skipped, Text

_UNPACKERS: dict[bytes, Any] = {
    b"\xfd7zXZ\0": lzma.open,
    b"BZh": bz2.open,
    GZIP.magic: gzip.open,
    ZSTD.magic: lambda file: zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True, closefd=False),
}
_FAULTS = (tarfile.TarError, EOFError, OSError, ValueError, lzma.LZMAError, zlib.error, zstandard.ZstdError)
_TEXT_SUFFIXES = ("", ".txt", ".text", ".md")
_DEEPEST = 3


class _Member(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, archive: Any) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        """Notes the bad and the missing headers, which the library passes in silence."""
        try:
            member = super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            kind = type(error).__name__
            if kind == "InvalidHeaderError":
                archive.fault = "a tar header is corrupt"
            elif kind != "EOFHeaderError" and not archive.is_closed_off:
                archive.fault = archive.fault or "the archive is cut short"
            archive.is_closed_off = kind == "EOFHeaderError"
            raise
        archive.is_closed_off = False
        return member


class _Tar(tarfile.TarFile):
    tarinfo = _Member
    ignore_zeros = True  # goes on past damage, and to the checksum at the end of a compressed stream
    fault: str | None = None
    is_closed_off = False


class _Rejoined(io.RawIOBase):
    """A stream, with the bytes that were read from its start."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def read(self, size: int = -1) -> bytes:
        return self._head.read(size) or self._rest.read(size)


def is_tar(file: BinaryIO) -> bool:
    file.seek(0)
    with suppress(*_FAULTS):
        return _is_header(_unpacked(file)[0])
    return False


def tar_boundaries(file: BinaryIO, targets: Sequence[int]) -> list[int] | None:
    """The first member at or after each target. None for a compressed archive, which cannot be entered there."""
    size, _ = file.seek(0, 2), file.seek(0)
    if not _is_header(file.read(tarfile.BLOCKSIZE)):
        return None
    file.seek(0)
    found: list[int] = []
    with suppress(tarfile.TarError, ValueError), _Tar(fileobj=file) as archive:
        while len(found) < len(targets) and (member := _next(archive)):
            found += [member.offset for target in targets[len(found) :] if target <= member.offset]
    return found + [size] * (len(targets) - len(found))


def read_tar(file: BinaryIO, source: str, start: int, end: int | None) -> Iterator[Record]:
    """A file's offset is that of its header. Those of an inner archive count up from that archive's."""
    file.seek(start)
    records = _read(file, Origin("", source, start), end, places=None, depth=0) if start != end else ()
    # One cut shows in every archive around it.
    for is_damage, run in groupby(records, lambda record: isinstance(record, Skipped) and record.cause == "damaged"):
        yield from islice(run, 1 if is_damage else None)


def _read(file: Any, origin: Origin, end: int | None, places: Iterator[int] | None, depth: int) -> Iterator[Record]:
    """One stream, which is an archive or a text. Damage to it is a record."""
    try:
        head, rest = _unpacked(file)
        if depth == 0 or (_is_header(head) and depth < _DEEPEST):
            yield from _members(_Rejoined(head, rest), origin, end, places, depth)
        else:
            yield _text(head, rest, origin._replace(offset=next(places or count())))
    except _FAULTS as error:
        if getattr(error, "errno", None):  # the machine failed, not the file
            raise
        yield Skipped("damaged", origin.offset, f"{origin.id or 'the archive'} is corrupt or cut short ({error})")


def _members(file: Any, origin: Origin, end: int | None, places: Iterator[int] | None, depth: int) -> Iterator[Record]:
    with _Tar.open(fileobj=file, mode="r|", encoding="utf-8") as archive:
        while True:
            member, offset = _next(archive), origin.offset + archive.offset
            if archive.fault:
                yield Skipped("damaged", offset, archive.fault)
            if not member or (end is not None and origin.offset + member.offset >= end):
                return
            archive.fault = None
            if member.isfile() and not member.issparse():
                own = Origin(without_surrogates(member.name).removeprefix("./"), origin.source, origin.offset)
                own = own if places else own._replace(offset=origin.offset + member.offset)
                yield from _read(archive.extractfile(member), own, None, places or count(own.offset), depth + 1)


def _next(archive: Any) -> tarfile.TarInfo | None:
    archive.members.clear()  # or memory grows with the archive
    return archive.next()


def _unpacked(file: Any) -> tuple[bytes, Any]:
    """The first block of the content, and the rest."""
    head = file.read(tarfile.BLOCKSIZE)
    if unpack := next((unpack for magic, unpack in _UNPACKERS.items() if head.startswith(magic)), None):
        file = unpack(_Rejoined(head, file))
        head = file.read(tarfile.BLOCKSIZE)
    return head, file


def _is_header(block: bytes) -> bool:
    return block[257:263] in (b"ustar\0", b"ustar ") and b"\0" in block[:257]


def _text(head: bytes, rest: Any, origin: Origin) -> Record:
    is_utf16, suffix = head.startswith(UTF16_MARKS), PurePosixPath(origin.id).suffix.lower()
    if suffix not in _TEXT_SUFFIXES or (b"\0" in head and not is_utf16):
        return Skipped("not_text", origin.offset, origin.id)
    data = head + rest.read(MAX_BODY_BYTES)
    if len(data) > MAX_BODY_BYTES:
        return Oversized(origin)
    return Text(origin, data.decode("utf-16" if is_utf16 else "utf-8-sig", "replace"))
