"""Text as the scorers read it: words and single punctuation marks, with all spacing forgotten.

"Já, takk.\\n" and "Já , takk ." give the same words, so no score can depend on how a source was laid out.
"""

import unicodedata
from typing import NamedTuple

import numpy as np
from numba import njit

from ..text import characters as kinds
from ..text.characters import kind_of, lower_case
from ..text.hashing import extend

# The shapes of words. The first three are made of letters.
LOWER, TITLE, CAPITALS, NUMBER, STOP, COMMA, QUOTE, SYMBOL = range(8)
_LONGEST_WORD = 32  # a longer run of letters is cut
_COMMAS = tuple(map(ord, ",，、،"))
_QUOTES = tuple(map(ord, "\"'„“”‚‘’«»‹›「」"))
_INVISIBLE = tuple(map(ord, "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufe0f\ufeff"))
_RESERVED = tuple(map(ord, "\0▁"))  # by KenLM and SentencePiece


class Words(NamedTuple):
    spaced: str  # the words in lower case and NFC, one space apart, each number as 0
    starts: np.ndarray  # character offsets into the original text
    ends: np.ndarray
    shapes: np.ndarray
    codes: np.ndarray  # the code points of `spaced`, with a space at each end
    gaps: np.ndarray  # where those are spaces
    hashes: np.ndarray
    endings: np.ndarray  # the last two characters


def split_words(text: str) -> Words:
    spread, starts, ends, shapes = _split(np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32))
    spaced = unicodedata.normalize("NFC", str(spread.data, "utf-32-le"))
    codes = np.frombuffer(f" {spaced} ".encode("utf-32-le"), np.uint32)
    return Words(spaced, starts, ends, shapes, codes, *_identify(codes, len(shapes)))


@njit(cache=True)
def _identify(codes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    gaps, hashes, endings = np.zeros(count + 1, np.int64), np.zeros(count, np.uint64), np.zeros(count, np.uint64)
    at = 0
    for word in range(count):
        at += 1
        while codes[at] != 32:
            hashes[word] = extend(hashes[word], np.uint64(codes[at]))
            at += 1
        gaps[word + 1], endings[word] = at, np.uint64(codes[at - 2]) << np.uint64(24) | np.uint64(codes[at - 1])
    return gaps, hashes, endings


@njit(cache=True)
def _shape(code: int, kind: int) -> int:
    if kind & kinds.LETTER:
        return TITLE if kind & kinds.UPPER else LOWER
    if kind & kinds.DIGIT:
        return NUMBER
    if kind & kinds.SENTENCE_END:
        return STOP
    return COMMA if code in _COMMAS else QUOTE if code in _QUOTES else SYMBOL


@njit(cache=True)
def _split(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    spaced = np.empty(2 * len(codes), np.uint32)
    starts, ends = np.empty(len(codes), np.int32), np.empty(len(codes), np.int32)
    shapes = np.empty(len(codes), np.uint8)
    size = count = letters = previous = 0
    for at, code in enumerate(codes):
        if code > 127 and code in _INVISIBLE:
            continue
        kind = kind_of(code)
        is_letter = kind & kinds.LETTER and not kind & kinds.IDEOGRAPH  # an ideograph is a word by itself
        if is_letter and 0 < letters < _LONGEST_WORD:
            spaced[size] = lower_case(code)
            size, letters = size + 1, letters + 1
            if kind & kinds.UPPER:
                shapes[count - 1] = CAPITALS
        elif kind & kinds.SPACE or code in _RESERVED:
            previous = letters = 0
            continue
        elif not kind & previous & kinds.DIGIT:
            spaced[size], spaced[size + 1] = 32, 48 if kind & kinds.DIGIT else lower_case(code)
            starts[count], shapes[count] = at, _shape(code, kind)
            size, count, letters = size + 2, count + 1, 1 if is_letter else 0
        ends[count - 1], previous = at + 1, kind
    return spaced[1:size], starts[:count].copy(), ends[:count].copy(), shapes[:count].copy()
