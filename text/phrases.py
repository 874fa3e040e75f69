"""Finds any of many phrases in a text, word by word and in any letter case: keywords, and n-grams of test sets."""

from collections.abc import Iterable, Sequence

import numpy as np
from numba import njit

from .characters import ALPHANUMERIC, IDEOGRAPH, SPACE, UNSPACED, code_points, kind_of
from .hashing import empty_table, extend, insert, slot_of
from .matches import MOST_MATCHES, Match

VERSION = 1

FEWEST_WORDS = 8  # a shorter test item occurs by chance
_UNDERSCORE, _APOSTROPHE, _CURLY_APOSTROPHE = map(ord, "_'’")


class Phrases:
    """A `Finder` that holds only hashes."""

    def __init__(self, rule: str, entries: Iterable[tuple[str, np.ndarray, int]], with_symbols: bool) -> None:
        """An entry is a name, the hashes of its words, and the size of the runs of them to look for."""
        self._rule, self._with_symbols, self._names = rule, with_symbols, []
        keys, sizes = [np.empty(0, np.uint64)], set()
        for name, words, size in entries:
            self._names.append(name)
            keys.append(_runs(words, size))
            sizes.add(size)
        self._sizes = np.isin(np.arange(max(sizes, default=0) + 1), list(sizes))
        owners = np.arange(len(self._names), dtype=np.int32).repeat([len(own) for own in keys[1:]])
        self._table, self._owners = _index(np.concatenate(keys), owners)

    def __len__(self) -> int:
        return len(self._names)

    def __call__(self, text: str) -> list[Match]:
        hits = _search(_hashes(text, self._with_symbols), self._table, self._owners, self._sizes).tolist()
        if not hits:
            return []
        # Folding can change a text's length, so the places come from the text as it is.
        spans = _split(np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32), self._with_symbols)[1]
        places = ((owner, spans.take([first, last], axis=0, mode="clip")) for owner, first, last in hits)
        return [Match(self._rule, self._names[owner], int(at[0, 0]), int(at[1, 1])) for owner, at in places]


def keywords(rule: str, entries: Sequence[str]) -> Phrases:
    """Whole words or phrases. Symbols count, so `C++` does not find `C`."""
    split = ((entry, _hashes(entry, True)) for entry in entries)
    return Phrases(rule, ((entry, words, len(words)) for entry, words in split), with_symbols=True)


def overlaps(rule: str, items: Iterable[tuple[str, str]], size: int) -> Phrases:
    """Any run of `size` words from the named texts, or the whole of a shorter one. Punctuation does not count."""
    split = ((name, _hashes(text, False)) for name, text in items)
    entries = ((name, words, min(size, len(words))) for name, words in split if len(words) >= min(size, FEWEST_WORDS))
    return Phrases(rule, entries, with_symbols=False)


def _hashes(text: str, with_symbols: bool) -> np.ndarray:
    return _split(code_points(text.casefold()), with_symbols)[0]


@njit(cache=True)
def _split(codes: np.ndarray, with_symbols: bool) -> tuple[np.ndarray, np.ndarray]:
    """The hash and the span of each word. In scripts without spaces, each character is one."""
    hashes, spans = np.empty(len(codes), np.uint64), np.empty((len(codes), 2), np.int32)
    count, is_open = 0, False
    for at, code in enumerate(codes):
        kind = kind_of(code)
        is_word = kind & ALPHANUMERIC != 0 or (with_symbols and code == _UNDERSCORE)
        joins = is_word and kind & (IDEOGRAPH | UNSPACED) == 0
        if is_word or (with_symbols and not kind & SPACE):
            if not (is_open and joins):
                hashes[count], spans[count, 0] = 0, at
                count += 1
            hashes[count - 1] = extend(hashes[count - 1], np.uint64(_APOSTROPHE if code == _CURLY_APOSTROPHE else code))
            spans[count - 1, 1] = at + 1
        is_open = joins
    return hashes[:count], spans[:count]


@njit(cache=True)
def _runs(words: np.ndarray, size: int) -> np.ndarray:
    keys = np.zeros(len(words) - size + 1, np.uint64)
    for first in range(len(keys)):
        for word in words[first : first + size]:
            keys[first] = extend(keys[first], word)
    return keys


@njit(cache=True)
def _index(keys: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    table = empty_table(2 * len(keys))
    owner_in = np.zeros(len(table), np.int32)
    for at, key in enumerate(keys):
        slot, was_there = insert(table, key)
        if not was_there:
            owner_in[slot] = owners[at]
    return table, owner_in


@njit(cache=True)
def _search(words: np.ndarray, table: np.ndarray, owner_in: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The owner, the first word and the last word of each owner's first hit."""
    hits, count = np.empty((MOST_MATCHES, 3), np.int64), 0
    for first in range(len(words)):
        key = np.uint64(0)
        for last in range(first, min(first + len(sizes) - 1, len(words))):
            key = extend(key, words[last])
            slot = slot_of(table, key) if sizes[last - first + 1] else -1
            if slot >= 0 and count < MOST_MATCHES and owner_in[slot] not in hits[:count, 0]:
                hits[count, 0], hits[count, 1], hits[count, 2] = owner_in[slot], first, last
                count += 1
    return hits[:count]
