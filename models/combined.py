"""The combined scorer: one linear model finds bad windows, and a second judges the document from them."""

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
        score, spans = _judge(self, features)
        return score, list(map(tuple, spans.tolist()))


@njit(cache=True)
def _judge(model: Combined, features: Features) -> tuple[float, np.ndarray]:
    logits = window_logits(model, features)
    logit = _linear(model.document, np.concatenate((features.document, summarise(logits))))
    return 1 / (1 + np.exp(logit)), _bad_spans(logits, features.spans)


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
    return total


@njit(cache=True)
def window_logits(model: Combined, features: Features) -> np.ndarray:
    logits = np.empty(len(features.windows))
    for at in range(len(logits)):
        start, end = features.bounds[at], features.bounds[at + 1]
        words = _sum_at(model.grams, features.word_grams[start[0] : end[0]])
        characters = _sum_at(model.grams, features.character_grams[start[1] : end[1]])
        logits[at] = _linear(model.windows, features.windows[at]) + words + CHARACTER_GRAM_VALUE * characters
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
