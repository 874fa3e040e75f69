"""How much of a text repeats itself. A first occurrence is never a repeat."""

from typing import Any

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
    return spans, int(characters)


@njit(cache=True)
def _commonest_gram(grams: Any, starts: Any, size: int, reach: Any) -> tuple[int, np.ndarray]:
    """Characters, spaces included, in all occurrences of the commonest n-gram; and where repeated ones start."""
    table = empty_table(len(starts))
    counts, slots = np.zeros(len(table), np.int32), np.empty(len(starts), np.int64)
    most, commonest = 1, -1
    for number, at in enumerate(starts):
        slot = slots[number] = insert(table, grams[at])[0]
        counts[slot] += 1
        if counts[slot] > most:
            most, commonest = counts[slot], at
    characters = 0 if commonest < 0 else most * (reach[commonest + size] - reach[commonest] + size - 1)
    return characters, starts[counts[slots] > 1]


@njit(cache=True)
def _repeated_grams(grams: Any, starts: Any, size: int, reach: Any) -> int:
    """Characters, without spaces, in n-grams seen before. No token is counted twice."""
    table = empty_table(len(starts))
    characters = counted_to = 0
    for at in starts:
        if at >= counted_to and insert(table, grams[at])[1]:
            characters += reach[at + size] - reach[at]
            counted_to = at + size
    return characters


@njit(cache=True)
def gram_characters(tokens: Tokens) -> np.ndarray:
    """Indexed by n: characters in the commonest n-gram for n up to 4, and in repeated n-grams from 5."""
    count, characters = len(tokens.hashes), np.zeros(LONGEST_GRAM + 1)
    reach = np.zeros(count + 1, np.int64)
    for at in range(count):
        reach[at + 1] = reach[at] + tokens.ends[at] - tokens.starts[at]
    grams: Any = tokens.hashes.copy()
    starts: Any = np.arange(count)  # only a repeated n-gram can begin a longer repeat
    for size in range(2, LONGEST_GRAM + 1):
        starts = starts[: np.searchsorted(starts, count - size + 1)]
        for at in starts:
            grams[at] = extend(extend(np.uint64(0), grams[at]), np.uint64(tokens.hashes[at + size - 1]))
        if size <= LONGEST_TOP_GRAM:
            characters[size], starts = _commonest_gram(grams, starts, size, reach)
        else:
            characters[size] = _repeated_grams(grams, starts, size, reach)
    return characters
