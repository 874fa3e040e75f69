"""Fits the combined scorer. It starts from what unlabelled text says, and labels correct it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .calibration import limit_without_labels
from .combined import CHARACTER_GRAM_VALUE, WINDOW_SUMMARIES, Combined, summarise
from .features import MEASURES, Features
from .grams import GRAM_SLOTS
from .logistic import fit_logistic

# Signs of bad text in any language: the weight per standard deviation of curated text, and the least one assumed.
_SIGNS = {
    "surprisal": (2.0, 0.09),
    "grammar": (0.6, 0.1),
    "unseen": (0.6, 0.035),
    "repeated": (0.6, 0.07),
    "symbol": (0.3, 0.06),
    "common": (-0.6, 0.045),
    "stop_after_lower": (-0.6, 0.03),
}
_LEAST_SPREAD = 3.0  # of their sum
_HALF_TRUST = 50  # labels of the rarer class at which those signs count half
_CURATED_IMPORTANCE = 0.5
_FOLDS = 10
_WINDOW_COST, _DOCUMENT_COST = 0.1, 6.0
# The size of a standard deviation to the fit: the smaller, the more evidence it takes to move that weight.
_WINDOW_UNIT, _DOCUMENT_UNIT = 0.25, 0.08


class Example(NamedTuple):
    features: Features
    is_bad: bool
    bad_windows: np.ndarray  # the share of each window that is bad


def without_labels(curated: Sequence[Features], crawled: Sequence[Features]) -> Combined:
    """A scorer that adds up the signs of bad text. The n-gram model must not have met the curated text."""
    good, mixed = (np.reshape([each.document for each in texts], (-1, len(MEASURES))) for texts in (curated, crawled))
    signs, least = np.transpose([_SIGNS.get(name, (0.0, 1.0)) for name in MEASURES])
    weights = signs / np.maximum(good.std(axis=0), least)
    constant = -limit_without_labels((good * weights).sum(axis=1), (mixed * weights).sum(axis=1), _LEAST_SPREAD)
    windows = np.concatenate((weights / 4, weights * 3 / 4, [constant])) / 2
    document = np.concatenate((weights, np.zeros(WINDOW_SUMMARIES), [constant]))
    return Combined(np.zeros(GRAM_SLOTS, np.float32), windows, document)


def with_labels(
    start: Combined, examples: Sequence[Example], curated: Sequence[Features]
) -> tuple[Combined, np.ndarray]:
    """The corrected scorer, and each example's score out of fold."""
    is_bad = np.array([example.is_bad for example in examples], int)
    classes = np.bincount(is_bad, minlength=2)
    balance = classes.min() / classes[is_bad]  # what people choose to label says little about the crawl's mix
    folds = np.argsort(np.argsort(is_bad, kind="stable")) % _FOLDS
    windows = _Windows(start, examples, curated[:: len(curated) // (2 * classes.min() + 1) + 1])
    # The document model must see windows scored as they will be in use: by a model that has not met them.
    summaries = np.zeros((len(examples), WINDOW_SUMMARIES))
    for fold in np.unique(folds):
        model = windows.fit(balance * (folds != fold))
        for at in np.flatnonzero(folds == fold).tolist():
            summaries[at] = summarise(model.window_logits(examples[at].features))
    documents = _Table(
        np.hstack(([example.features.document for example in examples], summaries)),
        start.document * _HALF_TRUST / (_HALF_TRUST + classes.min()),
        np.repeat([_DOCUMENT_UNIT, 1.0], [len(MEASURES), WINDOW_SUMMARIES]),
    )

    def weights(importance: np.ndarray) -> np.ndarray:
        rows = sparse.csr_array(documents.scaled)
        return documents.unscaled(fit_logistic(rows, is_bad, _DOCUMENT_COST * importance, documents.offsets, 300))

    logits = np.zeros(len(examples))
    for fold in np.unique(folds):
        logits[folds == fold] = documents.logits(weights(balance * (folds != fold)))[folds == fold]
    return windows.fit(balance)._replace(document=weights(balance)), 1 / (1 + np.exp(logits.clip(-50, 50)))


class _Table:
    """Measures in standard units with a constant column, and the weights to start from."""

    def __init__(self, values: np.ndarray, start: np.ndarray, unit: float | np.ndarray) -> None:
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
    """The windows of the examples, then those of some curated text: good writing of kinds that nobody labelled."""

    def __init__(self, start: Combined, examples: Sequence[Example], curated: Sequence[Features]) -> None:
        features = [*(example.features for example in examples), *curated]
        self._start, self._sizes = start, np.array([len(each.windows) for each in features])
        self._table = _Table(np.vstack([each.windows for each in features]), start.windows, _WINDOW_UNIT)
        marked = np.concatenate([example.bad_windows for example in examples])
        self._targets = np.pad(marked, (0, self._sizes.sum() - len(marked)))
        words = _counts([each.word_grams for each in features], [each.bounds[:, 0] for each in features])
        characters = _counts([each.character_grams for each in features], [each.bounds[:, 1] for each in features])
        grams = words + CHARACTER_GRAM_VALUE * characters
        measures = sparse.csr_array(self._table.scaled.astype(np.float32))
        self._rows = sparse.csr_array(sparse.hstack((grams, measures), "csr"))

    def fit(self, importance: np.ndarray) -> Combined:
        importance = np.pad(importance, (0, len(self._sizes) - len(importance)), constant_values=_CURATED_IMPORTANCE)
        # A long document is more evidence than a short one, but its windows are much alike.
        costs = np.repeat(_WINDOW_COST * importance / np.sqrt(self._sizes), self._sizes)
        weights = fit_logistic(self._rows, self._targets, costs, self._table.offsets, passes=8)
        grams, windows = weights[:GRAM_SLOTS].astype(np.float32), self._table.unscaled(weights[GRAM_SLOTS:])
        return self._start._replace(grams=grams, windows=windows)


def _counts(grams: Sequence[np.ndarray], bounds: Sequence[np.ndarray]) -> sparse.csr_array:
    slots, starts = np.concatenate(grams), np.concatenate([[0], *map(np.diff, bounds)]).cumsum().astype(np.int32)
    counts = sparse.csr_array((np.ones(len(slots), np.float32), slots, starts), shape=(len(starts) - 1, GRAM_SLOTS))
    counts.sum_duplicates()
    return counts
