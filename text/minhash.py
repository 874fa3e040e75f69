"""MinHash signatures over word n-grams, and the bands that make similar ones meet.

A signature keeps one byte of each of its 256 minima. Unequal minima then agree once in 256 times,
which `similarity` corrects for.
"""

import numpy as np
from numba import njit

from .characters import ALPHANUMERIC, code_points
from .hashing import extend, scramble
from .tokens import Tokens, tokenize

SIGNATURE_SIZE = 256
_BANDED = 128  # half the signature finds the candidates; the whole of it judges them
_CHANCE = 1 / 256
_RECALL_AT_THRESHOLD = 0.9


@njit(cache=True)
def _shingles(tokens: Tokens, size: int) -> np.ndarray:
    """Letter case and punctuation do not count; digits do. A text shorter than `size` is one shingle."""
    words = tokens.hashes[(tokens.kinds & ALPHANUMERIC) != 0]
    if not len(words):
        words = tokens.hashes
    size = min(size, len(words))
    shingles = np.empty(len(words) - size + 1, np.uint32)
    for start in range(len(shingles)):
        hashed = np.uint64(0)
        for word in words[start : start + size]:
            hashed = extend(extend(np.uint64(0), hashed), word)
        shingles[start] = scramble(hashed) >> np.uint64(32)
    return shingles


def signature(text: str, shingle_size: int) -> np.ndarray:
    return _signature(code_points(text), shingle_size)


@njit(cache=True)
def _signature(codes: np.ndarray, shingle_size: int) -> np.ndarray:
    shingles = _shingles(tokenize(codes), shingle_size)
    minima = np.empty(SIGNATURE_SIZE, np.uint8)
    for position in range(SIGNATURE_SIZE):
        seed = scramble(np.uint64(position + 1))
        factor, shift = np.uint32(seed | np.uint64(1)), np.uint32(seed >> np.uint64(32))
        least = np.uint32(0xFFFFFFFF)
        for at in range(len(shingles)):
            least = min(least, np.uint32(np.uint32(shingles[at] * factor) + shift))
        minima[position] = scramble(np.uint64(least) ^ seed) & np.uint64(0xFF)
    return minima


@njit(cache=True)
def similarity(one: np.ndarray, other: np.ndarray) -> float:
    """The estimated Jaccard similarity of two texts' shingles."""
    equal = 0
    for position in range(SIGNATURE_SIZE):
        equal += one[position] == other[position]
    return max(0.0, (equal / SIGNATURE_SIZE - _CHANCE) / (1 - _CHANCE))


def rows_per_band(threshold: float) -> int:
    """The longest band with which nine in ten pairs right at the threshold still share a band."""
    return max(
        (rows for rows in range(1, 17) if (1 - threshold**rows) ** (_BANDED // rows) < 1 - _RECALL_AT_THRESHOLD),
        default=1,
    )


@njit(cache=True)
def band_keys(signatures: np.ndarray, rows: int) -> np.ndarray:
    """A row for each signature and a column for each band."""
    keys = np.empty((len(signatures), _BANDED // rows), np.uint64)
    for document in range(len(signatures)):
        for band in range(keys.shape[1]):
            key = scramble(np.uint64(band + 1))
            for minimum in signatures[document, band * rows : (band + 1) * rows]:
                key = extend(key, np.uint64(minimum))
            keys[document, band] = key
    return keys
