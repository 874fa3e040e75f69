"""The content of a file, read by position, whether or not it is compressed."""

from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO, TypeVar

from .compression import PIECE, Codec, CorruptError, next_member

T = TypeVar("T")


class Plain:
    """An uncompressed file."""

    error = None

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def read(self, position: int, size: int) -> memoryview:
        self._file.seek(position)
        return memoryview(self._file.read(size))


class Inflated:
    """The content of one member, or of all members from `start` on, up to the first damage.

    Only the latest read is held in memory. A read before it inflates again from the start.
    """

    def __init__(self, file: BinaryIO, codec: Codec, start: int, file_size: int, one_member: bool) -> None:
        self._file, self._codec, self._file_size, self._one_member = file, codec, file_size, one_member
        self.start = start
        self.end = start  # in the file: after the last member that was whole
        self.size: int | None = None  # of the content, once its end has been seen
        self.error: str | None = None
        self._rewind()
        self._fill(0, PIECE)
        self.small = self._exhausted  # held whole, so it needs the file no more

    def read(self, position: int, size: int) -> memoryview:
        if position < self._held_from:
            self._rewind()
        if not self._exhausted and position + size > self._held_from + len(self._held):
            if self.size is not None and position >= self.size:
                return memoryview(b"")
            self._fill(position, position + max(size, PIECE))
        start = position - self._held_from
        return self._held[start : start + size]

    def _fill(self, start: int, end: int) -> None:
        reached = self._held_from + len(self._held)
        parts: list[bytes | memoryview] = [self._held[start - self._held_from :]] if start < reached else []
        for piece in self._pieces:
            reached += len(piece)
            if reached > start:
                parts.append(piece)
            if reached >= end:
                break
        else:
            self.size, self._exhausted = reached, True
        self._held = memoryview(b"".join(parts))
        self._held_from = reached - len(self._held)

    def _rewind(self) -> None:
        self._held, self._held_from, self._exhausted = memoryview(b""), 0, False
        self._pieces = self._inflate()

    def _inflate(self) -> Iterator[bytes]:
        position = self._file.seek(self.start)
        try:
            while position < self._file_size:
                yield from self._codec.inflate(self._file)
                position = self._file.tell()
                self.end = max(self.end, position)
                if self._one_member:
                    return
        except CorruptError as error:
            self.error = str(error)


Stream = Plain | Inflated


def inflated_streams(file: BinaryIO, codec: Codec, start: int, end: int, one_member: bool) -> Iterator[Inflated]:
    """The streams that begin in a range of the file. Read a large one to its end before taking the next."""
    file_size = file.seek(0, 2)
    while start < end:
        stream = Inflated(file, codec, start, file_size, one_member)
        yield stream
        start = next_member(file, codec, stream.end + 1) if stream.error else stream.end


def whole_streams(file: BinaryIO, codec: Codec | None) -> Iterator[Stream]:
    """All the content of a file: one stream, and another after each place where its compression is damaged."""
    return inflated_streams(file, codec, 0, file.seek(0, 2), one_member=False) if codec else iter([Plain(file)])


def read_ahead(items: Iterable[T], is_small: Callable[[T], bool]) -> Iterator[T]:
    """The same items, fetched in runs. Each step's code then stays in the CPU's cache, which saves a tenth."""
    run: list[T] = []
    for item in items:
        run.append(item)
        if len(run) == 24 or not is_small(item):
            yield from run
            run.clear()
    yield from run


def pieces(stream: Stream, position: int = 0) -> Iterator[bytes]:
    while piece := stream.read(position, 1 << 16):
        position += len(piece)
        yield bytes(piece)
