"""The combined scorer: one linear model finds bad windows, and a second judges the document from them."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from .features import Features

WINDOW_SUMMARIES = 5
CHARACTER_GRAM_VALUE = 0.25  # against a word gram's 1: they are many, and learn subject matter more readily
_LONGEST_GAP = 1  # good windows between bad ones that do not end a span


class Combined(NamedTuple):
    """Weights of logits for "bad". The last of `windows` and of `document` is a constant."""

    grams: np.ndarray
    windows: np.ndarray
    document: np.ndarray  # of MEASURES, then of the summaries of the windows

    def judge(self, features: Features) -> tuple[float, list[tuple[int, int]]]:
        """The probability that the text is good, and its bad spans."""
        logits = self.window_logits(features)
        logit = _linear(self.document, np.concatenate((features.document, summarise(logits))))
        return 1 / (1 + math.exp(min(logit, 700))), list(map(tuple, _bad_spans(logits, features.spans).tolist()))

    def window_logits(self, features: Features) -> np.ndarray:
        _, windows, _, bounds, words, characters = features
        return _window_logits(self.grams, self.windows, windows, bounds, words, characters)


@njit(cache=True)
def _linear(weights: np.ndarray, values: np.ndarray) -> float:
    total = weights[-1]
    for at, value in enumerate(values):
        total += weights[at] * value
    return total


@njit(cache=True)
def _sum_at(weights: np.ndarray, slots: np.ndarray) -> float:
    total = 0.0
    for slot in slots:
        total += weights[slot]
    return float(total)


@njit(cache=True)
def _window_logits(
    grams: np.ndarray,
    weights: np.ndarray,
    windows: np.ndarray,
    bounds: np.ndarray,
    words: np.ndarray,
    characters: np.ndarray,
) -> np.ndarray:
    logits = np.empty(len(windows))
    for at in range(len(logits)):
        start, end = bounds[at], bounds[at + 1]
        logits[at] = _linear(weights, windows[at]) + _sum_at(grams, words[start[0] : end[0]])
        logits[at] += CHARACTER_GRAM_VALUE * _sum_at(grams, characters[start[1] : end[1]])
    return logits


@njit(cache=True)
def summarise(logits: np.ndarray) -> np.ndarray:
    """How bad a document's windows are on the whole, and how bad the worst of them are."""
    ranked = np.sort(logits)
    share = (1 / (1 + np.exp(-ranked))).mean()
    odds = np.log((share + 0.01) / (1.01 - share))
    return np.array([ranked.mean(), share, odds, ranked[2 * len(ranked) // 3 :].mean(), ranked[4 * len(ranked) // 5]])


@njit(cache=True)
def _bad_spans(logits: np.ndarray, windows: np.ndarray) -> np.ndarray:
    spans, count, last = np.empty((len(logits), 2), np.int64), 0, 0
    for at, logit in enumerate(logits):
        if logit > 0:
            if not count or at - last > _LONGEST_GAP + 1:
                spans[count, 0] = windows[at, 0]
                count += 1
            spans[count - 1, 1], last = windows[at, 1], at
    return spans[:count]
