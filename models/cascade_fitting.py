"""Fits a cascade on documents that neither ELECTRA nor the combined scorer has learned from."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from .cascade import Cascade, in_band, log_odds, probability
from .logistic import fit_logistic

_UNSURE_SHARE = 0.12  # of a sample, so that other text stays within 15%
_LEAST_WEIGHT = 0.05


def calibrated(cascade: Cascade, electra_scores: np.ndarray, is_good: np.ndarray) -> Cascade:
    """With the threshold and the weight that fit these verdicts. Few verdicts move them little."""
    odds, classes = log_odds(electra_scores), np.bincount(is_good, minlength=2)
    rows, balance = sparse.csr_array(np.column_stack((odds, np.ones(len(odds))))), classes.min() / classes[+1 * is_good]
    slope, constant = fit_logistic(rows, is_good, balance, odds, passes=1000)
    weight = max(1 + slope, _LEAST_WEIGHT)
    return cascade.model_copy(update={"weight": weight, "threshold": float(probability(-constant / weight))})


def unsure_band(samples: Sequence[np.ndarray]) -> tuple[float, float]:
    """The widest band of `quality_score` around even odds that holds only a small share of each sample."""
    doubts = (np.abs(log_odds(scores)) for scores in samples if len(scores))
    reach = min(np.quantile(each, _UNSURE_SHARE, method="lower") for each in doubts)
    low, high = probability(np.array([-reach, reach])).tolist()
    return low, high


def mended(cascade: Cascade, quality_scores: np.ndarray, electra_scores: np.ndarray, is_good: np.ndarray) -> int:
    """How many more verdicts are right with the cascade. A gain with a worse Brier score is luck, and counts as 0."""
    asked = in_band(quality_scores, cascade.band)
    sides, before = np.where(is_good, 1, -1)[asked], log_odds(quality_scores[asked])
    before, after = sides * before, sides * (before + cascade.evidence(electra_scores[asked]))
    # Log loss has no bound, so one label that both scorers dispute would outweigh all the others.
    is_surer = np.square(probability(-after)).sum() < np.square(probability(-before)).sum()
    return int((after > 0).sum() - (before > 0).sum()) if is_surer else 0
