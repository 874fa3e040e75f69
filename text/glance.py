"""A page's words straight from its bytes, and the stretches of them that differ most from the rest.

This is no parser: it may let in text that is not shown, but should miss none that is.
"""

from collections.abc import Iterator
from html.entities import html5

import numpy as np
from numba import njit, types

from .characters import LETTER, kind_of, lower_case

_SPACE, _SOFT_HYPHEN = 0x20, 0xAD
_LESS, _GREATER, _AMPERSAND, _HASH, _SEMICOLON, _SLASH, _DASH, _BANG, _S = b"<>&#;/-!s"
_CASELESS = 0x2020202020202020
_SCRIPT, _STYLE = (int.from_bytes(name) | _CASELESS for name in (b"script", b"style"))
_ENTITIES = {
    int.from_bytes(name[:-1].encode()): ord(value[0]) for name, value in html5.items() if ";" in name and len(name) < 9
}
_ENTITY_NAMES, _ENTITY_CODES = np.array(sorted(_ENTITIES.items())).T.copy()
# By the set of eighths of the text that a letter triple occurs in: the narrower its range, the odder it is.
_ODDNESS = np.array([840 // len(f"{eighths:b}".strip("0") or "1") for eighths in range(256)])
# What a byte of text becomes, or 0 where it needs a closer look. NUL and ESC give away UTF-16 and ISO-2022.
_PLAIN = np.array([byte | 0x20 if chr(byte).isalpha() else _SPACE for byte in range(128)] + [0] * 128)
_PLAIN[list(b"<&\0\x1b")] = 0

# Scripts and tags are nine tenths of a page, and the C library skips them many bytes at a time.
_memchr = types.ExternalFunction("memchr", types.intp(types.intp, types.intc, types.intp))
# Without reference counts on the arrays, which would cost more than the work.
_scanner = njit(cache=True, forceinline=True, _nrt=False)  # type: ignore[call-overload]


@_scanner
def _find(page: np.ndarray, byte: int, start: int) -> int:
    if start >= len(page):
        return len(page)
    address = np.intp(page.ctypes.data)
    found = _memchr(address + start, np.intc(byte), len(page) - start)  # type: ignore[operator]
    return found - address if found else len(page)


@_scanner
def _name(page: np.ndarray, at: int) -> tuple[int, int]:
    """Up to seven ASCII letters packed into a number, and their end."""
    name, end = 0, min(at + 7, len(page))
    while at < end and 0x61 <= page[at] | 0x20 <= 0x7A:
        name, at = name << 8 | page[at], at + 1
    return name, at


@_scanner
def _markup_end(page: np.ndarray, at: int) -> int:
    """Where text goes on after the tag, comment, script or style sheet that opens at `at`."""
    if at + 2 >= len(page):
        return at + 1
    first = page[at + 1]
    if first == _BANG and page[at + 2] == _DASH:
        return _comment_end(page, at)
    if not (0x61 <= first | 0x20 <= 0x7A or first in (_SLASH, _BANG)):
        return at + 1
    end = _find(page, _GREATER, at)
    if first | 0x20 == _S and end < len(page) and page[end - 1] != _SLASH:
        name, after = _name(page, at + 1)
        name |= _CASELESS
        if name in (_SCRIPT, _STYLE) and (page[after] <= _SPACE or after == end):
            return _closing_tag(page, name, end)
    return end + 1


@_scanner
def _comment_end(page: np.ndarray, at: int) -> int:
    end = _find(page, _GREATER, at)
    while end < len(page) and page[end - 1 - (page[end - 1] == _BANG)] != _DASH:
        end = _find(page, _GREATER, end + 1)
    return end + 1


@_scanner
def _closing_tag(page: np.ndarray, name: int, at: int) -> int:
    at = _find(page, _LESS, at)
    while at + 1 < len(page) and not (page[at + 1] == _SLASH and _name(page, at + 2)[0] | _CASELESS == name):
        at = _find(page, _LESS, at + 1)
    return at


@_scanner
def _entity(page: np.ndarray, at: int) -> tuple[int, int]:
    """The character that the reference at `at` stands for, and its end."""
    code, at = 0, at + 1
    if at + 1 < len(page) and page[at] == _HASH:
        base = 16 if page[at + 1] | 0x20 == ord("x") else 10
        at += 2 if base == 16 else 1
        while at < len(page):
            digit = page[at] - 0x30 if page[at] <= 0x39 else (page[at] | 0x20) - 0x57
            if not 0 <= digit < base or 0x39 < page[at] < 0x41:
                break
            code, at = min(code * base + digit, 0x110000), at + 1
    else:
        name, end = _name(page, at)
        row = min(np.searchsorted(_ENTITY_NAMES, name), len(_ENTITY_NAMES) - 1)
        if _ENTITY_NAMES[row] == name:
            code, at = _ENTITY_CODES[row], end
    return code, at + (at < len(page) and page[at] == _SEMICOLON)


@_scanner
def _character(page: np.ndarray, at: int) -> tuple[int, int]:
    """The UTF-8 sequence at `at`, or -1 if it is none, and its end."""
    lead = page[at]
    size = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    code = lead & (0x7F >> size)
    for following in range(at + 1, min(at + size, len(page))):
        if page[following] & 0xC0 != 0x80:
            return -1, following
        code = code << 6 | page[following] & 0x3F
    return (code if lead >= 0xC2 else -1), at + size


def shown_letters(body: bytes) -> tuple[np.ndarray, bool]:
    """The words outside the markup as lower-case UTF-16 with single spaces, and whether the bytes were UTF-8."""
    letters = np.empty(len(body) + 1, np.uint16)
    size = _copy_letters(np.frombuffer(body, np.uint8), letters)
    return letters[:size], size > 0


@_scanner
def _copy_letters(page: np.ndarray, letters: np.ndarray) -> int:
    letters[0], last, size, at = _SPACE, _SPACE, 1, 0
    while at < len(page):
        byte = page[np.uintp(at)]
        code = _PLAIN[byte]
        if code:
            at += 1
        elif byte == _LESS:
            code, at = _SPACE, _markup_end(page, at)
        elif byte == _AMPERSAND or byte >= 0x80:
            code, at = _entity(page, at) if byte == _AMPERSAND else _character(page, at)
            if code < 0:
                return 0
            if code == _SOFT_HYPHEN:
                continue
            code = lower_case(code) if code <= 0xFFFF and kind_of(code) & LETTER else _SPACE
        else:
            return 0
        letters[np.uintp(size)] = code
        size += (code != _SPACE) | (last != _SPACE)  # no branch to mispredict at every word
        last = code
    return size


def odd_stretches(letters: np.ndarray, width: int) -> Iterator[int]:
    """The starts of stretches that do not overlap, first those whose letter triples occur nowhere else."""
    step = width // 4
    oddness = _oddness(letters, step)
    while oddness[best := int(oddness.argmax())]:
        yield best * step
        oddness[max(best - 3, 0) : best + 4] = 0


@njit(cache=True)
def _oddness(letters: np.ndarray, step: int) -> np.ndarray:
    """For the stretch of four steps that starts at each step."""
    triples, eighths = np.empty(len(letters), np.uint16), np.zeros(1 << 14, np.uint8)
    recent = 0
    for eighth in range(8):
        for at in range(len(letters) * eighth // 8, len(letters) * (eighth + 1) // 8):
            # Nearly every triple of ideographs is unique, which would hide all else on a Chinese page.
            code = letters[np.uintp(at)]
            recent = recent << 16 | (code % 13 if code >= 0x3000 else code)
            triples[np.uintp(at)] = triple = np.uint16(((recent << 16) * 0x2545F4914F6CDD1D >> 50) & 0x3FFF)
            eighths[triple] |= 1 << eighth
    oddness = np.zeros(len(letters) // step + 4, np.int32)
    for part in range(len(oddness) - 3):
        total = 0
        for triple in triples[part * step : (part + 1) * step]:
            total += _ODDNESS[eighths[triple]]
        oddness[part] = total
    return oddness[:-3] + oddness[1:-2] + oddness[2:-1] + oddness[3:]
