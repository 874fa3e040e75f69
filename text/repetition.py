"""How much of a text repeats itself. A first occurrence is never a repeat."""

import numpy as np
from numba import njit

from .hashing import empty_table, extend, insert
from .tokens import Tokens

LONGEST_TOP_GRAM, LONGEST_GRAM = 4, 10


@njit(cache=True)
def repeated_spans(tokens: Tokens, bounds: np.ndarray) -> tuple[int, int]:
    """The number of lines or paragraphs seen before, and their characters. `bounds` are token indices."""
    seen = empty_table(len(bounds))
    spans = characters = 0
    for span in range(len(bounds) - 1):
        first, end = bounds[span], bounds[span + 1]
        hashed = np.uint64(0)
        for token in range(first, end):
            hashed = extend(hashed, tokens.hashes[token] + np.uint64(tokens.kinds[token]))  # capitals count
        if insert(seen, hashed)[1]:
            spans += 1
            characters += tokens.ends[end - 1] - tokens.starts[first]
    return spans, characters


@njit(cache=True)
def _commonest_gram(grams: np.ndarray, size: int, reach: np.ndarray, table: np.ndarray) -> int:
    """Characters, spaces included, in all occurrences of the commonest n-gram."""
    counts = np.zeros(len(table), np.int32)
    most, commonest = 1, -1
    for at in range(len(grams)):
        slot, _ = insert(table, grams[at])
        counts[slot] += 1
        if counts[slot] > most:
            most, commonest = counts[slot], at
    return 0 if commonest < 0 else most * (reach[commonest + size] - reach[commonest] + size - 1)


@njit(cache=True)
def _repeated_grams(grams: np.ndarray, size: int, reach: np.ndarray, table: np.ndarray) -> int:
    """Characters, without spaces, in n-grams seen before. No token is counted twice."""
    characters = at = 0
    while at < len(grams):
        if insert(table, grams[at])[1]:
            characters += reach[at + size] - reach[at]
            at += size
        else:
            at += 1
    return characters


@njit(cache=True)
def gram_characters(tokens: Tokens) -> np.ndarray:
    """Indexed by n: characters in the commonest n-gram for n up to 4, and in repeated n-grams from 5."""
    characters = np.zeros(LONGEST_GRAM + 1)
    reach = np.zeros(len(tokens.hashes) + 1, np.int64)
    for at in range(len(tokens.hashes)):
        reach[at + 1] = reach[at] + tokens.ends[at] - tokens.starts[at]
    grams, table = tokens.hashes.copy(), empty_table(len(tokens.hashes))
    for size in range(2, LONGEST_GRAM + 1):
        grams = grams[:-1]
        for at in range(len(grams)):
            grams[at] = extend(extend(np.uint64(0), grams[at]), tokens.hashes[at + size - 1])
        table[:] = 0
        if size <= LONGEST_TOP_GRAM:
            characters[size] = _commonest_gram(grams, size, reach, table)
        else:
            characters[size] = _repeated_grams(grams, size, reach, table)
        if characters[size] == 0:
            break  # nothing longer can repeat either
    return characters
