"""The words that authors label elements with: tag and attribute names, and the parts of classes, ids and roles."""

import numpy as np
from numba import njit

from .html_blocks import NAME, OFFSET, PARENT
from .html_tags import GREATER, SLASH, SPACE, name_hash
from .html_trim import read_attribute

BUCKETS = 1 << 18
MAX_WORDS = 24
_MAX_BYTES = 2048  # The parser can copy one link into every paragraph.

_LABELS = tuple(map(name_hash, ["class", "id", "role", "itemprop", "data-testid", "rel"]))
_CLASS, _STYLE = name_hash("class"), name_hash("style")


@njit(cache=True)
def _bucket(key: int) -> int:
    return ((key * 0x9E3779B97F4A7C1) >> 30) & (BUCKETS - 1)


@njit(cache=True)
def read_words(source: np.ndarray, elements: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every element's hashed words, the bounds of each one's share, and a hash of its path from the root."""
    words = np.empty(len(elements) * (MAX_WORDS + 1), np.int32)
    bounds = np.zeros(len(elements) + 1, np.int32)
    paths = np.zeros(len(elements), np.int64)
    for element in range(len(elements)):
        words[bounds[element]] = path = elements[element, NAME]
        size, full = bounds[element] + 1, bounds[element] + MAX_WORDS
        at = elements[element, OFFSET]
        tag = source[: at + _MAX_BYTES]
        while 0 < at < len(tag) and source[at] != GREATER and size < full:
            if source[at] <= SPACE or source[at] == SLASH:
                at += 1
                continue
            key, start, at = read_attribute(tag, at)
            is_label = False
            for label in _LABELS:
                is_label |= key == label
            if not is_label:
                words[size] = _bucket(-key)
                size += 1
            if not is_label and key != _STYLE:
                continue
            first, word = size, 0
            for place in range(start, at + 1):
                letter = source[place] if place < at else SPACE
                is_letter = 97 <= letter | 32 <= 122
                if word and (not is_letter or (letter < 97 and source[place - 1] >= 97)):  # Splits camelCase too.
                    words[size] = _bucket(word if is_label else word + _STYLE)
                    size, word = size + 1, 0
                if size >= full:
                    break
                if is_letter:
                    word = (word * 131 + (letter | 32)) & 0xFFFFFFFFFFFF
            if key == _CLASS and size > first:
                path += words[first] * 131
        bounds[element + 1] = size
        paths[element] = (
            (paths[max(elements[element, PARENT], 0)] * 1000003 + path + 1) & 0xFFFFFFFFFF if element else 0
        )
    return words[: bounds[-1]], bounds, paths
