"""A trigram model of word classes: common words as they are, others by their ending or shape.

It sees word order and agreement where the subject is new, as in bad machine translation. The model is one array:
counts in hashed slots, then the number of words.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit

from ..text.hashing import extend
from .words import LOWER, Words, split_words

_COMMON_SHARE, _COMMON_COUNT = 1e-4, 3  # about a thousand words are common
_SMOOTHING = 3.0
_MOST_SLOTS = 1 << 23


def train_grammar(passages: Sequence[str]) -> np.ndarray:
    counts = np.zeros(min(1 << (sum(map(len, passages)) // 3).bit_length(), _MOST_SLOTS) + 1, np.uint32)
    for words in map(split_words, passages):
        np.add.at(counts, words.hashes % np.uint64(len(counts) - 1), 1)
        counts[-1] += len(words.hashes)
    vocabulary = counts.copy()
    for words in map(split_words, passages):
        np.add.at(counts, _slots(vocabulary, words.hashes, words.endings, words.shapes), 1)
    return counts


def grammar_surprisals(counts: np.ndarray, words: Words) -> np.ndarray:
    return _surprisals(counts, _slots(counts, words.hashes, words.endings, words.shapes))


@njit(cache=True)
def _slots(counts: np.ndarray, hashes: np.ndarray, endings: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """For each word, the slots of the one, two and three classes that end there."""
    slots, mask = np.empty((len(hashes), 3), np.int64), np.uint64(len(counts) - 2)
    one = two = zero = np.uint64(0)
    for at, word in enumerate(hashes):
        is_common = counts[word & mask] >= max(_COMMON_SHARE * counts[-1], _COMMON_COUNT)
        kind = extend(np.uint64(shapes[at]), word if is_common else endings[at] if shapes[at] == LOWER else zero)
        three, two, one = extend(two, kind), extend(one, kind), extend(zero, kind)
        slots[at, 0], slots[at, 1], slots[at, 2] = one & mask, two & mask, three & mask
    return slots


@njit(cache=True)
def _surprisals(counts: np.ndarray, slots: np.ndarray) -> np.ndarray:
    surprisals = np.empty(len(slots))
    for at in range(len(slots)):
        probability = (counts[slots[at, 0]] + 0.5) / (counts[-1] + 1)
        for context in range(min(at, 2)):
            seen = counts[slots[at - 1, context]]
            doubt = _SMOOTHING * np.sqrt(seen) + 1
            probability = (min(counts[slots[at, context + 1]], seen) + doubt * probability) / (seen + doubt)
        surprisals[at] = -np.log10(probability)
    return surprisals
