"""Tables that let compiled code ask what kind of character a code point is."""

import unicodedata
from typing import Any

import numpy as np
from numba import njit

from .accents import composed

SPACE, LETTER, DIGIT, UPPER, PUNCTUATION, SENTENCE_END, IDEOGRAPH, UNSPACED = (1 << bit for bit in range(8))
ALPHANUMERIC = LETTER | DIGIT

_TABLE_SIZE = 0x20000  # nearly everything above is an ideograph
SENTENCE_ENDS = ".!?։؟۔।॥።፧។៕။‼‽⁇⁈⁉。！．？｡"
IDEOGRAPHS = [(0x3040, 0x3100), (0x3400, 0xA000), (0xF900, 0xFB00)]  # with kana
UNSPACED_ALPHABETS = [(0x0E00, 0x0F00), (0x1000, 0x10A0), (0x1780, 0x1800)]  # Thai, Lao, Burmese, Khmer
_KIND_BY_CATEGORY = {"L": LETTER, "M": LETTER, "N": DIGIT, "P": PUNCTUATION}


def _tables() -> tuple[np.ndarray, np.ndarray]:
    codes = np.arange(_TABLE_SIZE, dtype=np.uint32)
    characters = codes.view("U1")
    categories = np.array(list(map(unicodedata.category, map(chr, range(_TABLE_SIZE)))), "U1")
    kinds = np.zeros(_TABLE_SIZE, np.uint8)
    for category, kind in _KIND_BY_CATEGORY.items():
        kinds[categories == category] = kind
    kinds[np.strings.isspace(characters)] = SPACE
    kinds[[ord(symbol) for symbol in "$+<=>^`|~´►"]] = PUNCTUATION
    kinds[[ord(end) for end in SENTENCE_ENDS]] |= SENTENCE_END
    for ranges, kind in ((IDEOGRAPHS, IDEOGRAPH), (UNSPACED_ALPHABETS, UNSPACED)):
        for start, end in ranges:
            kinds[start:end][kinds[start:end] == LETTER] |= kind
    capitals = np.strings.isupper(characters)
    kinds[capitals] |= UPPER
    lower = codes.copy()
    lower[capitals] = [ord(capital.lower()[0]) for capital in characters[capitals].tolist()]
    return kinds, lower


_KINDS, _LOWER = _tables()


def code_points(text: str) -> np.ndarray:
    """Composed, so that an accent counts the same however it was typed."""
    return np.frombuffer(composed(text).encode("utf-32-le", "replace"), np.uint32)


@njit(cache=True)
def kind_of(code: Any) -> Any:
    return _KINDS[code] if code < _TABLE_SIZE else np.uint8(LETTER | IDEOGRAPH)


@njit(cache=True)
def lower_case(code: int) -> int:
    return _LOWER[code] if code < _TABLE_SIZE else code
