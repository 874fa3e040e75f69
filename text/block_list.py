"""Hosts and URLs to keep out. A host covers its subdomains, and a URL covers what lies under it."""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from urllib.parse import unquote

import numpy as np
from numba import njit

from .accents import composed
from .hashing import extend

VERSION = 1

_URL = re.compile(r"(?:(?:[a-z][a-z0-9+.-]*:)?//)?(?:[^/?#]*@)?(\[[^]/]*]|[^/?#:]*)(?::\d*)?([^#]*)")
_ENTRY = re.compile(
    r"""(?:(?:0\.0\.0\.0|127\.0\.0\.1|::1?)\s+)?["']?(?:\|\||\*?\.)?(\S+?)[\^*]?["']?[,;]*(?:\s+#.*)?"""
)
_HOST = re.compile(r"[\w-]+(?:\.[\w-]+)*|\[[\da-f:.]+]")
_PATH_STEP = re.compile(r"[/?&]")
_DEEPEST, _LONGEST_HOST, _LONGEST_PATH = 32, 253, 8192
_NEWLINE, _DOT, _SLASH = b"\n./"
_JOINS = tuple(b".-")
_IS_PLAIN = np.isin(np.arange(256), list(b"abcdefghijklmnopqrstuvwxyz0123456789-_./"))
_IS_PLAIN_IN_PATH = _IS_PLAIN | np.isin(np.arange(256), list(b"?=&~:"))


class BlockList:
    """Holds 8 bytes an entry. `as_stored` gives a URL as the corpus has it. Raises ValueError for a bad line."""

    def __init__(self, listing: str, as_stored: Callable[[str], str] = str) -> None:
        lowered = f"\n{listing}\n".lower().replace("\r", "\n").replace("^\n", "\n").encode()
        for common in (b"https://", b"http://", b"0.0.0.0 ", b"127.0.0.1 ", b"||", b"*."):
            lowered = lowered.replace(b"\n" + common, b"\n")
        # Nearly every line is now as `_parts` would give it, and needs no Python.
        hashes, spans = _read_lines(np.frombuffer(lowered, np.uint8))
        others = (lowered[start:end].decode().strip() for start, end in spans.tolist())
        keys = [key for line in others if line[:1] not in ("", "#", "!") for key in _entry_keys(line, as_stored)]
        self._hashes = np.sort(np.concatenate((hashes, _hashed(keys))))

    def find(self, url: str) -> tuple[str, str] | None:
        """The rule and the entry that block this URL."""
        host, path = _parts(url.strip().lower())
        labels, bare = host.split("."), host.removeprefix("www.")
        hosts = [*(".".join(labels[at:]) for at in range(len(labels))), f"www.{bare}"]
        ends = [step.start() for step in islice(_PATH_STEP.finditer(path, 1), _DEEPEST)]
        keys = hosts + [site + path[:end] for end in (*ends, len(path)) for site in (bare, f"www.{bare}")]
        at = _first_listed(_hashed(keys), self._hashes) if host else -1
        return None if at < 0 else ("blocked/host" if at < len(hosts) else "blocked/url", keys[at])


def _parts(url: str) -> tuple[str, str]:
    host, path = next(_URL.finditer(url)).groups()
    host = host.rstrip(".")[-_LONGEST_HOST:]
    if not host.isascii():
        with suppress(UnicodeError):
            host = host.encode("idna").decode()
    path = "/" + composed(unquote(path[:_LONGEST_PATH])).lower().replace("\n", " ").removeprefix("/")
    return host, path.rstrip("/")


def _entry_keys(line: str, as_stored: Callable[[str], str]) -> set[str]:
    entry = _ENTRY.fullmatch(line)
    host, path = _parts(entry[1] if entry else "")
    if not _HOST.fullmatch(host):
        raise ValueError(f"'{line[:80]}' is neither a host nor a URL")
    return {host + path, host + _parts(as_stored(f"http://{host}{path}").lower())[1]} if path else {host}


def _hashed(keys: list[str]) -> np.ndarray:
    return _line_hashes(np.frombuffer("".join(f"{key}\n" for key in keys).encode(), np.uint8))


@njit(cache=True)
def _line_hashes(data: np.ndarray) -> np.ndarray:
    hashes, line = np.zeros(np.count_nonzero(data == _NEWLINE), np.uint64), 0
    for byte in data:
        if byte == _NEWLINE:
            line += 1
        else:
            hashes[line] = extend(hashes[line], np.uint64(byte))
    return hashes


@njit(cache=True)
def _read_lines(data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The hashes of the lines that are plain, and the spans of the others."""
    plain, others = [np.uint64(0)][:0], [0][:0]
    start, digits, is_plain, in_path, hashed = 0, 0, True, False, np.uint64(0)
    for at, byte in enumerate(data):
        if byte == _NEWLINE:
            if at > start and is_plain and data[start] not in (_DOT, _SLASH):
                plain.append(hashed)
            elif at > start:
                others.extend((start, at))
            start, digits, is_plain, in_path, hashed = at + 1, 0, True, False, np.uint64(0)
        elif byte != _SLASH or data[at + 1] != _NEWLINE:
            in_path |= byte == _SLASH
            if in_path:
                # A long number may be something that is masked. Three dots make an address of four digits.
                digits = digits + 1 if 48 <= byte <= 57 else digits + 2 * (byte == _DOT) if byte in _JOINS else 0
                is_plain &= _IS_PLAIN_IN_PATH[byte] and digits < 10
            else:
                is_plain &= _IS_PLAIN[byte] and not (byte == _DOT and data[at + 1] in (_NEWLINE, _SLASH, _DOT))
            hashed = extend(hashed, np.uint64(byte))
    return np.array(plain, np.uint64), np.array(others, np.int64).reshape(-1, 2)


@njit(cache=True)
def _first_listed(hashes: np.ndarray, listed: np.ndarray) -> int:
    for at, key in enumerate(hashes):
        place = np.searchsorted(listed, key)
        if place < len(listed) and listed[place] == key:
            return at
    return -1
