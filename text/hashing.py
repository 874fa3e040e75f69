"""Compiled 64-bit hashing. Stored signatures depend on these constants."""

import numpy as np
from numba import njit

_ODD = np.uint64(0x9E3779B97F4A7C15)
_LONGEST_PROBE = 64  # text crafted to collide cannot make counting quadratic


@njit(cache=True)
def scramble(value: np.uint64) -> np.uint64:
    """The SplitMix64 finaliser."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@njit(cache=True)
def extend(prefix: np.uint64, item: np.uint64) -> np.uint64:
    """The hash of a sequence that has grown by one item."""
    mixed = (prefix + item + _ODD) * _ODD
    return mixed ^ (mixed >> np.uint64(32))


@njit(cache=True)
def empty_table(items: int) -> np.ndarray:
    """An open-addressing hash set with room for `items`."""
    size = 16
    while size < 2 * items:
        size *= 2
    return np.zeros(size, np.uint64)


@njit(cache=True)
def insert(table: np.ndarray, key: np.uint64) -> tuple[int, bool]:
    """The slot of `key`, and whether it was there already."""
    key |= np.uint64(1)  # zero marks a free slot
    slot = int(key >> np.uint64(33)) & (len(table) - 1)
    for _ in range(_LONGEST_PROBE):
        if table[slot] == key:
            return slot, True
        if table[slot] == 0:
            break
        slot = (slot + 1) & (len(table) - 1)
    table[slot] = key
    return slot, False


@njit(cache=True)
def slot_of(table: np.ndarray, key: np.uint64) -> int:
    """The slot of `key`, or -1."""
    key |= np.uint64(1)
    slot = int(key >> np.uint64(33)) & (len(table) - 1)
    while table[slot] != key:
        if table[slot] == 0:
            return -1
        slot = (slot + 1) & (len(table) - 1)
    return slot
