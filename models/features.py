"""What the combined scorer sees of a text: measures and hashed n-grams for each window of about 16 words.

Stored weights depend on every constant here. Changing one needs a new bundle format.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from ..text.hashing import extend
from .grammar import grammar_surprisals
from .grams import COMMON, GRAMS_PER_CHARACTER, GRAMS_PER_WORD, character_grams, word_grams
from .perplexity import NgramModel
from .words import CAPITALS, LOWER, STOP, TITLE, Words, split_words

_SHAPES = ("lower", "title", "capitals", "number", "stop", "comma", "quote", "symbol")
_TRAITS = ("common", "whole", "splintered", "lone_letter", "repeated")
_PAIRS = ("title_in_sentence", "lower_after_stop", "stop_after_lower", "lower_after_lower")
_SHARES = (*_SHAPES, *_TRAITS, *_PAIRS)  # of the words
_PER_LETTER = ("surprisal", "rarity")
_PER_LOWER_LETTER = ("lower_surprisal", "lower_rarity")
_PER_PIECE = ("unseen", "seen")
_PER_WORD = ("misfit", "common_gain", "grammar", "letters", "lower_letters", "pieces")
MEASURES = (*_SHARES, *_PER_LETTER, *_PER_LOWER_LETTER, *_PER_PIECE, *_PER_WORD)
# For each measure, the count that it is divided by. The number of words follows the measures' own counts.
_DIVISORS = np.array(
    [len(MEASURES)] * len(_SHARES)
    + [MEASURES.index("letters")] * len(_PER_LETTER)
    + [MEASURES.index("lower_letters")] * len(_PER_LOWER_LETTER)
    + [MEASURES.index("pieces")] * len(_PER_PIECE)
    + [len(MEASURES)] * len(_PER_WORD)
)
HIGHEST_MEASURE = 12.0  # reached where a text has hardly any letters
_WINDOW = 16
_CONTEXT = 2  # windows on each side
_RECENT = 256  # words within which a repeat counts, so that long texts do not seem repetitive


class Features(NamedTuple):
    document: np.ndarray  # MEASURES of the whole text
    windows: np.ndarray  # MEASURES of each window, then those of the window with its neighbours
    spans: np.ndarray  # each window's start and end in the text
    bounds: np.ndarray  # where each window starts in the next two, and where the last one ends
    word_grams: np.ndarray
    character_grams: np.ndarray

    @property
    def perplexity(self) -> float:
        """Per letter: per piece, a text would look better for falling apart into more pieces."""
        return 10 ** float(self.document[len(_SHARES)])


class Reader(NamedTuple):
    """The two models of curated text that features are measured against."""

    ngrams: NgramModel
    grammar: np.ndarray

    def features(self, texts: Sequence[str]) -> list[Features | None]:
        """None for a text without words. Each model reads all the texts in turn, which keeps it in the CPU's cache."""
        words = {at: found for at, text in enumerate(texts) if (found := split_words(text)).spaced}
        scores = self.ngrams.read([texts[at] for at in words], list(words.values()))
        grammar = [grammar_surprisals(self.grammar, each) for each in words.values()]
        features = dict(zip(words, map(_features, words.values(), scores, grammar), strict=True))
        return [features.get(at) for at in range(len(texts))]


def _features(words: Words, scores: np.ndarray, grammar: np.ndarray) -> Features:
    count = max(1, round(len(scores) / _WINDOW))
    return Features(
        *_measures(_running_totals(count, words.shapes, words.gaps, words.hashes, scores, grammar)),
        *_places(count, words.starts, words.ends, words.gaps),
        word_grams(words.hashes, words.endings, words.shapes, scores),
        character_grams(words.codes),
    )


@njit(cache=True)
def _counts(shape: int, before: int, size: int, is_repeat: bool, scores: np.ndarray, grammar: float) -> tuple:
    """What one word adds to each of MEASURES after the shapes, and to the number of words."""
    surprisal, rarity, pieces, unseen, seen = scores[0], scores[1], scores[2], scores[3], scores[4]
    letters, lower, gain = float(size * (shape <= CAPITALS)), shape == LOWER, rarity - surprisal
    common = lower and rarity < COMMON
    traits = (common, lower and pieces == 1, lower and pieces > 2, letters == 1, is_repeat)
    opening = (shape == TITLE and before != STOP, lower and before == STOP)
    following = (shape == STOP and before == LOWER, lower and before == LOWER)
    rates = (surprisal, rarity, surprisal * lower, rarity * lower, unseen, seen)
    per_word = (max(-gain, 0) * lower, gain * common, grammar, letters, letters * lower, pieces, 1.0)
    return traits + opening + following, rates + per_word


@njit(cache=True)
def _running_totals(
    count: int, shapes: np.ndarray, gaps: np.ndarray, hashes: np.ndarray, scores: np.ndarray, grammar: np.ndarray
) -> np.ndarray:
    """The counts of all the words before each window, and then of all the words."""
    totals, repeats = np.zeros((count + 1, len(MEASURES) + 1)), _repeats(hashes)
    for window in range(count):
        running = totals[window + 1]
        for word in range(window * len(shapes) // count, (window + 1) * len(shapes) // count):
            before, size = shapes[word - 1] if word else STOP, gaps[word + 1] - gaps[word] - 1
            flags, amounts = _counts(shapes[word], before, size, repeats[word], scores[word], grammar[word])
            running[shapes[word]] += 1
            for at in range(len(flags)):
                running[len(_SHAPES) + at] += flags[at]
            for at in range(len(amounts)):
                running[len(_SHARES) + at] += amounts[at]
        for at in range(len(running)):
            running[at] += totals[window, at]
    return totals


@njit(cache=True)
def _repeats(hashes: np.ndarray) -> np.ndarray:
    """Whether each word ends four words that were seen shortly before."""
    keys, places = np.zeros(8 * _RECENT, np.uint64), np.zeros(8 * _RECENT, np.int32)
    repeats = np.zeros(len(hashes), np.bool_)
    for word in range(3, len(hashes)):
        key = np.uint64(0)
        for at in range(word - 3, word + 1):
            key = extend(key, hashes[at])
        slot = key & np.uint64(8 * _RECENT - 1)
        repeats[word] = keys[slot] == key and word - places[slot] <= _RECENT
        keys[slot], places[slot] = key, word
    return repeats


@njit(cache=True)
def _measures(totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    count = len(totals) - 1
    document, windows = np.empty(len(MEASURES)), np.empty((count, 2, len(MEASURES)))
    _measure(totals[0], totals[count], document)
    for at in range(count):
        _measure(totals[at], totals[at + 1], windows[at, 0])
        _measure(totals[max(at - _CONTEXT, 0)], totals[min(at + 1 + _CONTEXT, count)], windows[at, 1])
    return document, windows.reshape(count, -1)


@njit(cache=True)
def _measure(before: np.ndarray, after: np.ndarray, measures: np.ndarray) -> None:
    for at, divisor in enumerate(_DIVISORS):
        value = (after[at] - before[at]) / max(after[divisor] - before[divisor], 1)
        # The root makes a share equally noisy whether it is small or large.
        measures[at] = np.sqrt(value) if at < len(_SHARES) else min(value, HIGHEST_MEASURE)


@njit(cache=True)
def _places(count: int, starts: np.ndarray, ends: np.ndarray, gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    spans, bounds = np.empty((count, 2), np.int64), np.zeros((count + 1, 2), np.int64)
    for at in range(count):
        first, after = at * len(starts) // count, (at + 1) * len(starts) // count
        spans[at, 0], spans[at, 1] = starts[first], ends[after - 1]
        bounds[at + 1, 0], bounds[at + 1, 1] = GRAMS_PER_WORD * after, GRAMS_PER_CHARACTER * gaps[after]
    return spans, bounds
