"""Thin a page out before the parser sees it.

Scripts, styles and attributes are most of a page's bytes and of the parser's time. Here each tag that matters is
copied with one attribute, the offset of its own attributes in the source, and the text is copied as it is.
"""

import numpy as np
from numba import njit, types

from .html_tags import (
    BLOCK,
    EQUALS,
    GREATER,
    KINDS,
    LESS,
    QUOTE,
    RAW,
    SKIPPED,
    SLASH,
    SPACE,
    SPELLINGS,
    TAG,
    VOID,
    name_hash,
    read_name,
    tag_of,
)

BANG, DASH, QUESTION, APOSTROPHE = b"!-?'"
_ESCAPED_LESS = np.frombuffer(b"&lt;", np.uint8)
_OFFSET_IS = np.frombuffer(b" o=", np.uint8)
_SCRIPT = name_hash("script")
_A = TAG["a"]

_memchr = types.ExternalFunction("memchr", types.uintp(types.uintp, types.intc, types.uintp))


@njit(cache=True)
def find(source: np.ndarray, byte: int, at: int) -> int:
    """Where the byte next occurs, or the end."""
    if at >= len(source):
        return len(source)
    address = _memchr(source.ctypes.data + np.uintp(at), np.intc(byte), np.uintp(len(source) - at))
    return int(np.intp(address - source.ctypes.data)) if address else len(source)


@njit(cache=True)
def read_attribute(source: np.ndarray, at: int) -> tuple[int, int, int]:
    """The hash of the name that starts here, and the start and end of its value, quotes included."""
    key, at = read_name(source, at, True)
    while at < len(source) and source[at] <= SPACE:
        at += 1
    if at == len(source) or source[at] != EQUALS:
        return key, at, at
    at += 1
    while at < len(source) and source[at] <= SPACE:
        at += 1
    if at < len(source) and (source[at] == QUOTE or source[at] == APOSTROPHE):
        return key, at, min(find(source, source[at], at + 1) + 1, len(source))
    end = at
    while end < len(source) and source[end] > SPACE and source[end] != GREATER:
        end += 1
    return key, at, end


@njit(cache=True)
def _tag_end(source: np.ndarray, at: int) -> int:
    while at < len(source) and source[at] != GREATER:
        at = at + 1 if source[at] <= SPACE or source[at] == SLASH else read_attribute(source, at)[2]
    return at


@njit(cache=True)
def _opens_comment(source: np.ndarray, at: int) -> bool:
    return source[at + 1] == BANG and source[at + 2] == DASH and source[at + 3] == DASH


@njit(cache=True)
def _comment_end(source: np.ndarray, at: int) -> int:
    """The `>` that ends the comment, doctype or processing instruction whose `<` is here."""
    end = find(source, GREATER, at)
    if end > at + 3 and _opens_comment(source, at):
        while end < len(source):
            last = end - 2 if source[end - 1] == BANG and end > at + 6 else end - 1
            if source[last] == DASH and source[last - 1] == DASH:
                break
            end = find(source, GREATER, end + 1)
    return end


@njit(cache=True)
def _raw_text_end(source: np.ndarray, at: int, key: int) -> int:
    """The `>` of the end tag. Old scripts write `<script></script>` inside `<!-- -->`, which does not end them."""
    is_commented = is_inner = False
    while True:
        start = find(source, LESS, at)
        if start >= len(source) - 3:
            return len(source)
        for index in range(at, start if is_commented else at):
            if source[index] == GREATER and source[index - 1] == DASH and source[index - 2] == DASH:
                is_commented = is_inner = False
        at, is_end = start + 1, source[start + 1] == SLASH
        if key == _SCRIPT and _opens_comment(source, start):
            is_commented = True
        elif read_name(source[: at + 12], at + is_end, False)[0] == key:
            if is_end and not is_inner:
                return _tag_end(source, at)
            is_inner = is_commented and not is_end


@njit(cache=True)
def _write_tag(out: np.ndarray, size: int, tag: int, is_end: bool, offset: int) -> int:
    out[size], out[size + 1] = LESS, SLASH
    size += 1 + is_end
    for letter in range(SPELLINGS.shape[1]):
        if not SPELLINGS[tag, letter]:
            break
        out[size] = SPELLINGS[tag, letter]
        size += 1
    if offset:
        out[size], out[size + 1], out[size + 2] = _OFFSET_IS[0], _OFFSET_IS[1], _OFFSET_IS[2]
        size += 3
        while offset:  # Four bits a letter, lowest first.
            out[size] = 97 + (offset & 15)
            size, offset = size + 1, offset >> 4
    out[size] = GREATER
    return size + 1


@njit(cache=True)
def trim(source: np.ndarray, max_tags: int) -> tuple[np.ndarray, np.ndarray]:
    """The thinned UTF-8 markup and where each of its tags starts. Stops at one tag past the limit."""
    out = np.empty(4 * len(source) + 32, np.uint8)
    starts = np.empty(min(max_tags, len(source)) + 1, np.int32)
    at = size = tags = 0
    while tags <= max_tags:
        start = find(source, LESS, at)
        for index in range(start - at):
            out[np.uintp(size + index)] = source[np.uintp(at + index)]
        size += start - at
        if start >= len(source) - 1:
            break
        is_end = source[start + 1] == SLASH
        at = start + 1 + is_end
        if at < len(source) and 97 <= source[at] | 32 <= 122:
            key, attributes = read_name(source, at, False)
            tag, at = tag_of(key), _tag_end(source, attributes)
            if at == len(source):
                break
            kind = KINDS[tag]
            is_empty = source[at - 1] == SLASH and kind != VOID and kind != BLOCK and tag != _A
            if kind == RAW and not is_end and not is_empty:
                at = _raw_text_end(source, at, key)
            elif kind != RAW and kind != SKIPPED and not is_empty:
                starts[tags] = size
                tags += 1
                size = _write_tag(out, size, tag, is_end, attributes if at > attributes and kind != VOID else 0)
        elif is_end or source[at] == BANG or source[at] == QUESTION:
            at = _comment_end(source, start)
        else:  # Escaped, so that the parser finds no tag that was not counted here.
            starts[tags] = size
            tags += 1
            for index in range(4):
                out[size + index] = _ESCAPED_LESS[index]
            size, at = size + 4, start
        at = min(at + 1, len(source))
    return out[:size], starts[:tags]
