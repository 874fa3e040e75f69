"""Split text into words and punctuation, for every measure and for MinHash.

The published rule limits assume spaCy's tokens, so this cuts where spaCy mostly does.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from .characters import ALPHANUMERIC, DIGIT, IDEOGRAPH, LETTER, SPACE, UNSPACED, UPPER, kind_of, lower_case
from .hashing import extend

_DOT, _HYPHEN, _SLASH, _COLON, _ELLIPSIS = map(ord, ".-/:…")
_APOSTROPHES = (ord("'"), ord("’"))
_CUTS_BEFORE_LETTER = tuple(map(ord, "-–—~,/:<>='’"))
_RUNS = tuple(map(ord, ".-=~_/"))
_LONGEST_JOIN = 8


class Tokens(NamedTuple):
    starts: np.ndarray
    ends: np.ndarray
    kinds: np.ndarray  # the kinds of a token's characters, ORed
    hashes: np.ndarray  # of the lower-cased token


@njit(cache=True)
def _kind_at(codes: np.ndarray, at: int) -> Any:
    return kind_of(codes[at]) if 0 <= at < len(codes) else np.uint8(SPACE)


@njit(cache=True)
def _past_join(codes: np.ndarray, at: int) -> int:
    """The end of the marks at `at` if they are inside a word, as in 3,000 or example.is; else `at`."""
    end = at
    while not _kind_at(codes, end) & (ALPHANUMERIC | SPACE) and end - at < _LONGEST_JOIN:
        end += 1
    before, after, mark = _kind_at(codes, at - 1), _kind_at(codes, end), codes[at]
    if not after & ALPHANUMERIC or after & (IDEOGRAPH | UNSPACED) or mark == _ELLIPSIS:
        return at
    if mark == _DOT:
        cuts = codes[at + 1] == _DOT or (before & (LETTER | UPPER) == LETTER and after & UPPER != 0)
    elif after & LETTER:
        cuts = mark in _CUTS_BEFORE_LETTER
    else:
        cuts = mark == _HYPHEN and before & DIGIT != 0
    return at if cuts else end


@njit(cache=True)
def _url_end(codes: np.ndarray, at: int) -> int:
    while not _kind_at(codes, at) & SPACE:
        at += 1
    while codes[at - 1] != _SLASH and not _kind_at(codes, at - 1) & ALPHANUMERIC:
        at -= 1
    return at


@njit(cache=True)
def _word_end(codes: np.ndarray, start: int) -> int:
    at = start + 1
    while at < len(codes):
        kind = kind_of(codes[at])
        if kind & (IDEOGRAPH | UNSPACED):
            return at
        if not kind & ALPHANUMERIC:
            joined = at if kind & SPACE else _past_join(codes, at)
            if joined == at:
                break
            at = joined
        at += 1
    if at + 2 < len(codes) and codes[at] == _COLON and codes[at + 1] == _SLASH and codes[at + 2] == _SLASH:
        return _url_end(codes, at)
    is_initial = _kind_at(codes, at - 1) & LETTER and (at - start == 1 or codes[at - 2] == _DOT)
    is_initial = is_initial and not (start and codes[start - 1] in _APOSTROPHES)
    return at + 1 if is_initial and at < len(codes) and codes[at] == _DOT else at


@njit(cache=True)
def _unspaced_end(codes: np.ndarray, start: int) -> int:
    """Scripts without spaces are cut into word-sized pieces, by content so that an edit moves only nearby cuts."""
    mean_length = np.uint64(2 if kind_of(codes[start]) & IDEOGRAPH else 4)
    at = start + 1
    while _kind_at(codes, at) & (IDEOGRAPH | UNSPACED):
        pair = extend(np.uint64(codes[at - 1]) << np.uint64(21), np.uint64(codes[at]))
        if pair % mean_length == 0:
            break
        at += 1
    return at


@njit(cache=True)
def _token_end(codes: np.ndarray, start: int) -> int:
    kind = kind_of(codes[start])
    if kind & (IDEOGRAPH | UNSPACED):
        return _unspaced_end(codes, start)
    if kind & ALPHANUMERIC:
        return _word_end(codes, start)
    if codes[start] in _APOSTROPHES and _kind_at(codes, start - 1) & LETTER and _kind_at(codes, start + 1) & LETTER:
        return _word_end(codes, start + 1)
    end = start + 1
    while codes[start] in _RUNS and end < len(codes) and codes[end] == codes[start]:
        end += 1
    return end


@njit(cache=True)
def _is_plain(kind: Any) -> bool:
    return kind & ALPHANUMERIC != 0 and kind & (IDEOGRAPH | UNSPACED) == 0


@njit(cache=True)
def _absorb(kind: int, hashed: np.uint64, code: int) -> tuple[int, np.uint64]:
    return kind | kind_of(code), extend(hashed, np.uint64(lower_case(code)))


@njit(cache=True)
def tokenize(codes: np.ndarray) -> Tokens:
    starts, ends = np.empty(len(codes), np.int32), np.empty(len(codes), np.int32)
    kinds, hashes = np.empty(len(codes), np.uint8), np.empty(len(codes), np.uint64)
    count = at = 0
    while at < len(codes):
        if kind_of(codes[at]) & SPACE:
            at += 1
            continue
        # Most tokens are a run of letters before a space, which needs no look at the rules for cutting.
        end, kind, hashed = at, 0, np.uint64(0)
        while end < len(codes) and _is_plain(kind_of(codes[end])):
            kind, hashed = _absorb(kind, hashed, codes[end])
            end += 1
        if end < len(codes) and not kind_of(codes[end]) & SPACE:
            plain_end, end = end, _token_end(codes, at)
            for inside in range(plain_end, end):
                kind, hashed = _absorb(kind, hashed, codes[inside])
        starts[count], ends[count], kinds[count], hashes[count] = at, end, kind, hashed
        count += 1
        at = end
    return Tokens(starts[:count], ends[:count], kinds[:count], hashes[:count])
