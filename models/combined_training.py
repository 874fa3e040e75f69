"""Fits the combined scorer. It starts from what curated text alone says, and examples correct it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .combined import CHARACTER_GRAM_VALUE, WINDOW_SUMMARIES, Combined, summarise, window_logits
from .features import GRAM_SLOTS, MEASURES, Features
from .logistic import fit_logistic

# Signs of bad text in any language: each measure's weight per standard deviation, and the least deviation assumed.
_SIGNS = {
    "surprisal": (1.0, 0.03),
    "repeated": (0.3, 0.02),
    "symbol": (0.3, 0.02),
    "common": (-0.3, 0.04),
    "stop_after_lower": (-0.3, 0.015),
}
_CURATED_KEPT = 0.96
_STEEPNESS = 2.0
_FOLDS = 5
_WINDOW_COST, _DOCUMENT_COST = 0.08, 0.3
_WINDOW_MEASURE_VALUE = 0.5


class Example(NamedTuple):
    features: Features
    is_bad: float
    bad_windows: np.ndarray  # the share of each window that is bad


def from_curated(curated: Sequence[Features]) -> Combined:
    """A scorer that rejects what lies further towards the signs of bad text than nearly all of this unseen text."""
    documents = np.array([features.document for features in curated])
    weights = np.zeros(len(MEASURES))
    for name, (weight, least) in _SIGNS.items():
        at = MEASURES.index(name)
        weights[at] = _STEEPNESS * weight / max(documents[:, at].std(), least)
    constant = -np.quantile((documents * weights).sum(axis=1), _CURATED_KEPT)
    windows = np.concatenate((weights / 4, weights * 3 / 4, [constant])) / 2
    document = np.concatenate((weights, np.zeros(WINDOW_SUMMARIES), [constant]))
    return Combined(np.zeros(GRAM_SLOTS, np.float32), windows, document)


def fit(start: Combined, examples: Sequence[Example]) -> tuple[Combined, np.ndarray]:
    """The corrected scorer, and for each example the score of one that was fitted without it."""
    windows = _Windows(start, examples)
    folds = np.random.default_rng(0).permutation(len(examples)) % _FOLDS
    # The document model must see windows scored as they will be in use: by a model that has not met them.
    summaries = np.zeros((len(examples), WINDOW_SUMMARIES))
    for fold in range(_FOLDS):
        model = windows.fit(folds != fold)
        for at in np.flatnonzero(folds == fold):
            summaries[at] = summarise(window_logits(model, examples[at].features))
    documents = _Table(np.hstack(([example.features.document for example in examples], summaries)), start.document)
    is_bad = np.array([example.is_bad for example in examples], np.float64)

    def weights(chosen: np.ndarray) -> np.ndarray:
        rows = sparse.csr_array(documents.scaled)
        return documents.unscaled(fit_logistic(rows, is_bad, _DOCUMENT_COST * chosen, documents.offsets, passes=300))

    logits = np.zeros(len(examples))
    for fold in range(_FOLDS):
        logits[folds == fold] = documents.logits(weights(folds != fold))[folds == fold]
    everything = np.ones(len(examples), bool)
    return windows.fit(everything)._replace(document=weights(everything)), 1 / (1 + np.exp(logits.clip(-50, 50)))


class _Table:
    """Measures in standard units with a constant column, and the weights to start from."""

    def __init__(self, values: np.ndarray, start: np.ndarray, unit: float = 1.0) -> None:
        self._values, self._start = values, start
        self._mean, self._spread = values.mean(axis=0), (values.std(axis=0) + 0.01) / unit
        self.scaled = np.column_stack(((values - self._mean) / self._spread, np.ones(len(values))))
        self.offsets = self.logits(start)

    def logits(self, weights: np.ndarray) -> np.ndarray:
        return (self._values * weights[:-1]).sum(axis=1) + weights[-1]

    def unscaled(self, correction: np.ndarray) -> np.ndarray:
        weights = correction[:-1] / self._spread
        return self._start + np.append(weights, correction[-1] - (weights * self._mean).sum())


class _Windows:
    def __init__(self, start: Combined, examples: Sequence[Example]) -> None:
        features = [example.features for example in examples]
        self._start, self._sizes = start, np.array([len(each.windows) for each in features])
        self._table = _Table(np.vstack([each.windows for each in features]), start.windows, _WINDOW_MEASURE_VALUE)
        self._targets = np.concatenate([example.bad_windows for example in examples])
        words = _counts([each.word_grams for each in features], [each.bounds[:, 0] for each in features])
        characters = _counts([each.character_grams for each in features], [each.bounds[:, 1] for each in features])
        grams = words + CHARACTER_GRAM_VALUE * characters
        self._rows = sparse.csr_array(sparse.hstack((grams, sparse.csr_array(self._table.scaled.astype(np.float32)))))

    def fit(self, chosen: np.ndarray) -> Combined:
        # A long document is more evidence than a short one, but its windows are much alike.
        costs = np.repeat(_WINDOW_COST * chosen / np.sqrt(self._sizes), self._sizes)
        weights = fit_logistic(self._rows, self._targets, costs, self._table.offsets, passes=8)
        grams, windows = weights[:GRAM_SLOTS].astype(np.float32), self._table.unscaled(weights[GRAM_SLOTS:])
        return self._start._replace(grams=grams, windows=windows)


def _counts(grams: Sequence[np.ndarray], bounds: Sequence[np.ndarray]) -> sparse.csr_array:
    slots, starts = np.concatenate(grams), np.concatenate([[0], *map(np.diff, bounds)]).cumsum().astype(np.int32)
    counts = sparse.csr_array((np.ones(len(slots), np.float32), slots, starts), shape=(len(starts) - 1, GRAM_SLOTS))
    counts.sum_duplicates()
    return counts
