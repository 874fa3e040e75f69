"""What the combined scorer sees of a text: measures and hashed n-grams for each window of about 16 words.

Stored weights depend on every constant here. Changing one needs a new bundle format.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from ..text.hashing import extend
from .perplexity import NgramModel, Pieces
from .words import CAPITALS, LOWER, STOP, SYMBOL, TITLE, split_words

SHARES = (
    *("lower", "title", "capitals", "number", "stop", "comma", "quote", "symbol"),  # the shapes, in their order
    *("common", "whole", "splintered", "lone_letter", "repeated"),
    *("title_in_sentence", "lower_after_stop", "stop_after_lower", "lower_after_lower"),
)
RATES = ("surprisal", "rarity", "lower_surprisal", "lower_rarity", "misfit", "common_gain", "unseen", "seen", "length")
MEASURES = (*SHARES, *RATES)
GRAM_SLOTS = 1 << 18
WORD_GRAMS = 10  # n-grams of word classes for each word
HIGHEST_SURPRISAL = 6.0  # per letter; reached where there are hardly any
_WINDOW = 16
_CONTEXT = 2  # windows on each side
_RECENT = 256  # words within which a repeat counts, so that long texts do not seem repetitive
_COMMON = 3.3  # the rarity of about the 300th commonest word
_COLUMNS = len(SHARES) + 12


class Features(NamedTuple):
    document: np.ndarray  # MEASURES of the whole text
    windows: np.ndarray  # MEASURES of each window, then those of the window with its neighbours
    spans: np.ndarray  # each window's start and end in the text
    word_grams: np.ndarray  # slots; WORD_GRAMS for each word
    character_grams: np.ndarray
    bounds: np.ndarray  # where each window starts in those two, and where the last one ends

    @property
    def perplexity(self) -> float:
        """Per letter: per piece, a text would look better for falling apart into more pieces."""
        return 10 ** float(self.document[len(SHARES)])


def features_of(text: str, model: NgramModel) -> Features | None:
    """None for a text without words."""
    words = split_words(text)
    if not words.spaced:
        return None
    codes = np.frombuffer(f" {words.spaced} ".encode("utf-32-le"), np.uint32)
    return Features(*_features(codes, words.starts, words.ends, words.shapes, model.read(text, words)))


@njit(cache=True)
def _features(codes: np.ndarray, starts: np.ndarray, ends: np.ndarray, shapes: np.ndarray, pieces: Pieces) -> tuple:
    count = max(1, round(len(shapes) / _WINDOW))
    firsts = np.arange(count + 1) * len(shapes) // count
    gaps = np.flatnonzero(codes == 32)
    hashes, sums = _word_hashes(codes, gaps), _word_sums(pieces, len(shapes))
    totals = _running_totals(firsts, shapes, gaps, sums, _repeats(hashes))
    windows = np.empty((count, 2 * len(MEASURES)))
    spans, bounds = np.empty((count, 2), np.int64), np.empty((count + 1, 2), np.int64)
    for at in range(count):
        _measure(totals[at], totals[at + 1], windows[at, : len(MEASURES)])
        _measure(totals[max(at - _CONTEXT, 0)], totals[min(at + 1 + _CONTEXT, count)], windows[at, len(MEASURES) :])
        spans[at, 0], spans[at, 1] = starts[firsts[at]], ends[firsts[at + 1] - 1]
    for at, first in enumerate(firsts):
        bounds[at, 0], bounds[at, 1] = WORD_GRAMS * first, 3 * gaps[first]
    document = np.empty(len(MEASURES))
    _measure(totals[0], totals[count], document)
    return document, windows, spans, _word_grams(codes, gaps, hashes, shapes, sums), _character_grams(codes), bounds


@njit(cache=True)
def _word_hashes(codes: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(gaps) - 1, np.uint64)
    for word in range(len(hashes)):
        for at in range(gaps[word] + 1, gaps[word + 1]):
            hashes[word] = extend(hashes[word], np.uint64(codes[at]))
    return hashes


@njit(cache=True)
def _word_sums(pieces: Pieces, count: int) -> np.ndarray:
    """For each word: surprisal, rarity, pieces, those in no known bigram and those in a known trigram."""
    sums = np.zeros((count, 5))
    for at, word in enumerate(pieces.words):
        matched = pieces.matched[at]
        sums[word, 0] += pieces.surprisals[at]
        sums[word, 1] += pieces.rarities[at]
        sums[word, 2] += 1
        sums[word, 3] += matched < 2
        sums[word, 4] += matched > 2
    return sums


@njit(cache=True)
def _repeats(hashes: np.ndarray) -> np.ndarray:
    """Whether each word ends four words that were seen shortly before."""
    keys, places = np.zeros(2048, np.uint64), np.zeros(2048, np.int32)
    repeats = np.zeros(len(hashes), np.bool_)
    for word in range(3, len(hashes)):
        key = extend(extend(extend(hashes[word - 3], hashes[word - 2] >> np.uint64(1)), hashes[word - 1]), hashes[word])
        slot = key & np.uint64(2047)
        repeats[word] = keys[slot] == key and word - places[slot] <= _RECENT
        keys[slot], places[slot] = key, word
    return repeats


@njit(cache=True)
def _running_totals(
    firsts: np.ndarray, shapes: np.ndarray, gaps: np.ndarray, sums: np.ndarray, repeats: np.ndarray
) -> np.ndarray:
    """The counts behind MEASURES, summed over all the words before each window."""
    totals, running = np.zeros((len(firsts), _COLUMNS)), np.zeros(_COLUMNS)
    for window in range(len(firsts) - 1):
        for word in range(firsts[window], firsts[window + 1]):
            shape, before = shapes[word], shapes[word - 1] if word else STOP
            surprisal, rarity, pieces = sums[word, 0], sums[word, 1], sums[word, 2]
            letters, lower = (gaps[word + 1] - gaps[word] - 1) * (shape <= CAPITALS), shape == LOWER
            common = lower and rarity < _COMMON
            running[shape] += 1
            gain = rarity - surprisal
            alone = (common, lower and pieces == 1, lower and pieces > 2, letters == 1, repeats[word])
            opening = (shape == TITLE and before != STOP, lower and before == STOP)
            following = (shape == STOP and before == LOWER, lower and before == LOWER)
            for at, flag in enumerate(alone + opening + following):
                running[SYMBOL + 1 + at] += flag
            amounts = (surprisal, rarity, surprisal * lower, rarity * lower, max(-gain, 0) * lower, gain * common)
            for at, amount in enumerate(amounts + (sums[word, 3], sums[word, 4], pieces)):  # noqa: RUF005
                running[len(SHARES) + at] += amount
            running[-3] += letters
            running[-2] += letters * lower
            running[-1] += 1
        for column in range(_COLUMNS):
            totals[window + 1, column] = running[column]
    return totals


@njit(cache=True)
def _measure(before: np.ndarray, after: np.ndarray, measures: np.ndarray) -> None:
    pieces, letters = max(after[-4] - before[-4], 1), max(after[-3] - before[-3], 1)
    lower_letters, words = max(after[-2] - before[-2], 1), after[-1] - before[-1]
    for at in range(len(SHARES)):
        measures[at] = ((after[at] - before[at]) / words) ** 0.5  # the root evens out the noise of counts
    for at, whole in enumerate((letters, letters, lower_letters, lower_letters, words, words, pieces, pieces)):
        measures[len(SHARES) + at] = min(
            (after[len(SHARES) + at] - before[len(SHARES) + at]) / whole, HIGHEST_SURPRISAL
        )
    measures[-1] = letters / words


@njit(cache=True)
def _word_grams(
    codes: np.ndarray, gaps: np.ndarray, hashes: np.ndarray, shapes: np.ndarray, sums: np.ndarray
) -> np.ndarray:
    """Runs of words with the subject matter taken out, in four ways, so that grammar and layout remain."""
    classes = np.zeros((len(shapes) + 3, 4), np.uint64)
    grams, size = np.empty(WORD_GRAMS * len(shapes), np.int32), 0
    for word in range(len(shapes)):
        shape, rarity, end = np.uint64(shapes[word]), sums[word, 1], gaps[word + 1]
        kept = shapes[word] >= STOP or rarity < _COMMON
        ending = np.uint64(codes[end - 2]) << np.uint64(24) | np.uint64(codes[end - 1])
        fit = min(max(np.floor(1.5 * (sums[word, 0] - rarity)), -3), 2) + 3
        classes[word + 3, 0] = extend(shape, hashes[word] if kept else np.uint64(0))
        classes[word + 3, 1] = extend(shape, ending) if shapes[word] == LOWER and not kept else classes[word + 3, 0]
        classes[word + 3, 2] = extend(shape, np.uint64(64 * int(2 * min(rarity, 16) ** 0.5) + 512 * fit))
        classes[word + 3, 3] = extend(shape, np.uint64(64 * (shapes[word] == LOWER) * (kept + 2 * (sums[word, 2] > 2))))
        for view, (shortest, longest) in enumerate(((1, 3), (1, 2), (1, 2), (2, 4))):
            gram = np.uint64(view)
            for length in range(1, longest + 1):
                gram = extend(gram, classes[word + 4 - length, view])
                if length >= shortest:
                    grams[size] = gram & np.uint64(GRAM_SLOTS - 1)
                    size += 1
    return grams


@njit(cache=True)
def _character_grams(codes: np.ndarray) -> np.ndarray:
    """The 2, 3 and 4 characters that end at each place."""
    grams = np.empty(3 * (len(codes) - 1), np.int32)
    one = two = three = extend(np.uint64(0), np.uint64(codes[0]))
    for at in range(len(codes) - 1):
        code = np.uint64(codes[at + 1])
        four, three, two, one = extend(three, code), extend(two, code), extend(one, code), extend(np.uint64(0), code)
        for place, gram in enumerate((two, three, four)):
            grams[3 * at + place] = gram & np.uint64(GRAM_SLOTS - 1)
    return grams
