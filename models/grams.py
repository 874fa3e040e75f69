"""Hashed n-grams of characters and of word classes. Stored weights depend on every constant here."""

import numpy as np
from numba import njit

from ..text.hashing import extend
from .words import LOWER, STOP

GRAM_SLOTS = 1 << 18
GRAMS_PER_WORD, GRAMS_PER_CHARACTER = 10, 3
COMMON = 3.3  # the rarity of about the 300th commonest word
_LENGTHS = ((1, 3), (1, 2), (1, 2), (2, 4))  # shortest and longest n-gram for each way to class a word


@njit(cache=True)
def word_grams(hashes: np.ndarray, endings: np.ndarray, shapes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Runs of words with the subject matter taken out, so that grammar and layout remain."""
    classes = np.zeros((len(shapes) + 3, len(_LENGTHS)), np.uint64)
    grams, size = np.empty(GRAMS_PER_WORD * len(shapes), np.int32), 0
    for word, shape in enumerate(shapes):
        details = _details(hashes[word], endings[word], shape, scores[word, 0], scores[word, 1], scores[word, 2])
        for way, (shortest, longest) in enumerate(_LENGTHS):
            classes[word + 3, way] = extend(np.uint64(shape) << np.uint64(56), details[way])
            gram = np.uint64(way)
            for length in range(1, longest + 1):
                gram = extend(gram, classes[word + 4 - length, way])
                if length >= shortest:
                    grams[size] = gram & np.uint64(GRAM_SLOTS - 1)
                    size += 1
    return grams


@njit(cache=True)
def _details(word: np.uint64, ending: np.uint64, shape: int, surprisal: float, rarity: float, pieces: float) -> tuple:
    """What four ways keep of a word besides its shape: itself if common, else its ending, its fit, and its rarity."""
    is_kept, is_lower = shape >= STOP or rarity < COMMON, shape == LOWER
    itself = word if is_kept else np.uint64(0)
    fit = min(max(np.floor(1.5 * (surprisal - rarity)), -3), 2) + 3
    return (
        itself,
        ending if is_lower and not is_kept else itself,
        np.uint64(16 * fit + int(2 * min(rarity, 16) ** 0.5)),
        np.uint64(is_lower * (is_kept + 2 * (pieces > 2))),
    )


@njit(cache=True)
def character_grams(codes: np.ndarray) -> np.ndarray:
    """The 2, 3 and 4 characters that end at each place."""
    grams = np.empty(GRAMS_PER_CHARACTER * (len(codes) - 1), np.int32)
    one = two = three = extend(np.uint64(0), np.uint64(codes[0]))
    for at in range(len(codes) - 1):
        code = np.uint64(codes[at + 1])
        four, three, two, one = extend(three, code), extend(two, code), extend(one, code), extend(np.uint64(0), code)
        for place, gram in enumerate((two, three, four)):
            grams[GRAMS_PER_CHARACTER * at + place] = gram & np.uint64(GRAM_SLOTS - 1)
    return grams
