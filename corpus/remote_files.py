"""Remote bytes as files that the readers can seek in. Nothing is written to disk."""

import io
import queue
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any

from .errors import UnreadableInputError
from .fetching import Remote
from .records import MAX_BODY_BYTES

_KEPT_BEHIND = 2 * MAX_BODY_BYTES  # a reader goes back to the start of a damaged record
_BYTES_AHEAD = 32 << 20
_WORTH_A_REQUEST, _LONGEST_RANGE = 32 << 10, 8 << 20

Selected = tuple[int, int, str]  # a record's offset, its length, and the languages that the index gives it


class _Seekable(io.RawIOBase):
    def __init__(self, size: int) -> None:
        self._size, self._position = size, 0

    def _read(self, start: int, end: int) -> bytes:
        raise NotImplementedError

    def read(self, size: int = -1) -> bytes:
        end = self._size if size < 0 else min(self._size, self._position + size)
        data = self._read(self._position, end) if end > self._position else b""
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readable(self) -> bool:
        return True

    seekable = readable


class RangeFile(_Seekable):
    """Each read is a request, which suits Parquet."""

    def __init__(self, url: str) -> None:
        self._remote = Remote(url).probe()
        super().__init__(_size(self._remote))

    def _read(self, start: int, end: int) -> bytes:
        return b"".join(self._remote.pieces(start, end))


class StreamFile(_Seekable):
    """One request, read ahead by a thread while the pages are processed. Only a long jump makes another."""

    def __init__(self, url: str) -> None:
        self._remote, self._pieces = Remote(url), None
        self._restart(0)
        super().__init__(_size(self._remote))

    def _restart(self, start: int) -> None:
        self._stop()
        self._pieces = fetched_ahead(self._remote.pieces(start))
        self._held = deque([next(self._pieces, b"")])
        self._held_from, self._held_to = start, start + len(self._held[0])

    def _read(self, start: int, end: int) -> bytes:
        if not self._held_from <= start <= self._held_to + _BYTES_AHEAD:
            self._restart(start)
        while self._held_to < end and self._pieces and (piece := next(self._pieces, None)):
            self._held.append(piece)
            self._held_to += len(piece)
            while self._held_from + len(self._held[0]) < start - _KEPT_BEHIND and len(self._held) > 1:
                self._held_from += len(self._held.popleft())
        parts, at = [], self._held_to
        for piece in reversed(self._held):
            at -= len(piece)
            parts.append(piece[max(0, start - at) : max(0, end - at)])
            if at <= start:
                break
        return b"".join(reversed(parts))

    def _stop(self) -> None:
        if self._pieces:
            self._pieces.close()

    def close(self) -> None:
        self._stop()
        super().close()


class RecordFile(_Seekable):
    """One record, at its own offset."""

    def __init__(self, offset: int, data: bytes) -> None:
        super().__init__(offset + len(data))
        self._offset, self._data = offset, data

    def _read(self, start: int, end: int) -> bytes:
        return self._data[start - self._offset : end - self._offset]


def near_ranges(records: Iterable[Selected]) -> list[list[Selected]]:
    """Records in the order of their offsets, in runs that one request each can fetch."""
    runs: list[list[Selected]] = []
    for record in records:
        if runs and record[0] - run_end(runs[-1]) <= _WORTH_A_REQUEST and record[0] - runs[-1][0][0] < _LONGEST_RANGE:
            runs[-1].append(record)
        else:
            runs.append([record])
    return runs


def run_end(run: Sequence[Selected]) -> int:
    return run[-1][0] + run[-1][1]


def selected_records(url: str, records: Iterable[Selected]) -> Iterator[tuple[Selected, Any]]:
    remote, runs = Remote(url), near_ranges(records)
    with closing(fetched_ahead(b"".join(remote.pieces(run[0][0], run_end(run))) for run in runs)) as fetched:
        for run, data in zip(runs, fetched, strict=True):
            for record in run:
                start = record[0] - run[0][0]
                yield record, RecordFile(record[0], data[start : start + record[1]])


def fetched_ahead(pieces: Generator[bytes]) -> Generator[bytes]:
    """The same pieces, which a thread fetches while the caller works on the earlier ones."""
    ready: queue.SimpleQueue[bytes | Exception | None] = queue.SimpleQueue()
    room, waiting, abandoned = threading.Condition(), 0, False

    def fetch() -> None:
        nonlocal waiting
        try:
            with closing(pieces):
                for piece in pieces:
                    ready.put(piece)
                    with room:
                        waiting += len(piece)
                        while waiting >= _BYTES_AHEAD and not abandoned:
                            room.wait()
                    if abandoned:
                        return
            ready.put(None)
        except Exception as error:
            ready.put(error)

    threading.Thread(target=fetch, daemon=True).start()
    try:
        while (piece := ready.get()) is not None:
            if isinstance(piece, Exception):
                raise piece
            with room:
                waiting -= len(piece)
                room.notify()
            yield piece
    finally:
        with room:
            abandoned = True
            room.notify()


def _size(remote: Remote) -> int:
    if remote.size is None:
        raise UnreadableInputError(f"{remote.url} cannot be read: the server gives no length. Download it first.")
    return remote.size
