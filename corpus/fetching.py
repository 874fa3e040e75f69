"""The bytes at a URL, within the request budget, through refusals and broken connections."""

import re
import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from functools import cache
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

from .errors import CrawlsiftError, MissingInputError, UnreadableInputError
from .lanes import current_lane
from .places import StorePath

_PIECE, _STORE_PIECE = 1 << 18, 16 << 20
_TIMEOUT, _LONGEST_BACK_OFF, _LONGEST_WAIT = 60, 60, 3600  # seconds
_TRIES_AT_A_SILENT_HOST = 3  # one that has never answered is more often mistyped than busy
_MOST_FAILURES_IN_A_ROW = 5
_answered: set[str] = set()
_failures_in_a_row: dict[object, set[str]] = {}


class _TryAgainError(Exception):
    def __init__(self, cause: str, wait: float = 0) -> None:
        super().__init__(cause)
        self.wait = wait


class Remote:
    """A file at a URL. `size` and `stamp` are known after its first answer, and later answers must agree."""

    def __init__(self, url: str) -> None:
        self.url, self._lane = url, current_lane()
        self.size: int | None = None
        self.stamp = ""

    def probe(self) -> "Remote":
        """By a GET, since a signed URL allows no other method."""
        with closing(self.pieces(0, 1, probing=True)) as pieces:
            next(pieces, None)
        return self

    def pieces(self, start: int = 0, end: int | None = None, probing: bool = False) -> Generator[bytes]:
        """Each byte of the range once."""
        failures, read = 0, self._http if self.url.startswith("http") else self._stored
        while True:
            try:
                for piece in read(start, end, probing):
                    start, failures = start + len(piece), 0
                    yield piece
                _failures_in_a_row.pop(self._lane, None)
                return
            except _TryAgainError as error:
                failures += 1
                self._give_up_if_due(failures, error)
                time.sleep(max(error.wait, min(1.5 ** (failures - 1), _LONGEST_BACK_OFF)))

    def _give_up_if_due(self, failures: int, error: _TryAgainError) -> None:
        host = urlsplit(self.url).netloc
        silent = host not in _answered and failures >= _TRIES_AT_A_SILENT_HOST
        if silent or failures > self._lane.retries or error.wait > _LONGEST_WAIT:
            message = f"{self.url} cannot be read after {failures} tries: {error}. Check it, or run again later."
            failed = _failures_in_a_row.setdefault(self._lane, set())
            failed.add(self.url)
            if len(failed) < _MOST_FAILURES_IN_A_ROW:
                raise UnreadableInputError(message) from None
            failed.clear()
            raise CrawlsiftError(f"{message} So many files have failed in a row that the build stops.") from None

    def _stored(self, start: int, end: int | None, probing: bool) -> Iterator[bytes]:
        """The store's own client retries."""
        try:
            self._lane.wait_for_turn(self.url)
            with StorePath(self.url).open("rb") as file:
                self._agree(size := file.size(), file.metadata().get("ETag", b"").decode())
                for at in range(start, min(end or size, size), _STORE_PIECE):
                    self._lane.wait_for_turn(self.url)
                    yield file.read_at(min(_STORE_PIECE, (end or size) - at), at)
        except FileNotFoundError:
            raise MissingInputError(f"{self.url} does not exist. Check the address.") from None
        except OSError as error:
            raise UnreadableInputError(f"{self.url} cannot be read: {error}. Check it and run again.") from None

    def _http(self, start: int, end: int | None, probing: bool) -> Iterator[bytes]:
        import requests
        import urllib3

        self._lane.wait_for_turn(self.url)
        asked = {"Range": f"bytes={start}-{end - 1 if end else ''}"} if start or end else {}
        try:
            with _session().get(self.url, headers=asked, stream=True, timeout=_TIMEOUT) as answer:
                _answered.add(urlsplit(self.url).netloc)
                position = self._start_of(answer, start, bounded=bool(end) and not probing)
                for piece in answer.raw.stream(1 if probing else _PIECE, decode_content=False):
                    if wanted := piece[max(0, start - position) : end and max(0, end - position)]:
                        yield wanted
                    position += len(piece)
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise _TryAgainError(f"the connection failed ({type(error).__name__})") from None
        if position < min(end or self.size or 0, self.size or 0):
            raise _TryAgainError("the answer was cut short")

    def _start_of(self, answer: Any, start: int, bounded: bool) -> int:
        """Where in the file the answer's body begins. A stream can skip to its place, but a range cannot afford to."""
        status, headers = answer.status_code, answer.headers
        if status in (403, 408, 429) or status >= 500:  # Common Crawl slows clients down with 403 too
            raise _TryAgainError(f"HTTP {status}", _retry_after(headers.get("Retry-After", "0")))
        if status not in (200, 206):
            error = MissingInputError if status in (404, 410) else UnreadableInputError
            raise error(f"{self.url} cannot be read: HTTP {status}. Check the address.")
        if status == 200 and not bounded:
            position, size = 0, headers.get("Content-Length", "")
        elif status == 206 and (given := re.fullmatch(rf"bytes {start}-\d+/(\d+)", headers.get("Content-Range", ""))):
            position, size = start, given[1]
        else:
            raise UnreadableInputError(f"{self.url} cannot be read in parts: the server ignores byte ranges.")
        self._agree(int(size) if size.isdecimal() else None, headers.get("ETag") or headers.get("Last-Modified", ""))
        return position

    def _agree(self, size: int | None, stamp: str) -> None:
        if self.size is not None and (size, stamp) != (self.size, self.stamp):
            raise UnreadableInputError(f"{self.url} changed while it was read. Run again once it is complete.")
        self.size, self.stamp = size, stamp


def _retry_after(header: str) -> float:
    import urllib3

    with suppress(urllib3.exceptions.InvalidHeader):
        return urllib3.Retry().parse_retry_after(header)
    return 0


@cache
def _session() -> Any:
    import requests

    session = requests.Session()
    agent = f"crawlsift/{version('crawlsift')} (builds text corpora from web archives)"
    session.headers.update({"User-Agent": agent, "Accept-Encoding": "identity"})
    return session
