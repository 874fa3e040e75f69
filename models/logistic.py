"""Logistic regression by dual coordinate ascent. It uses no BLAS, whose sums vary with the number of cores."""

import numpy as np
from numba import njit
from scipy import sparse


def fit_logistic(
    rows: sparse.csr_array, targets: np.ndarray, costs: np.ndarray, offsets: np.ndarray, passes: int
) -> np.ndarray:
    """The weights that minimise half their squared length plus each row's cost times its log loss.

    A row's logit is its offset plus its product with the weights. Targets are probabilities.
    """
    weights = np.zeros(rows.shape[1])  # pyright: ignore[reportOptionalSubscript]
    steps = 1 / (1 + costs * rows.power(2).sum(axis=1) / 4)
    believed, random = targets.astype(np.float64), np.random.default_rng(0)
    for _ in range(passes):
        order = random.permutation(np.flatnonzero(costs))
        _ascend(rows.indptr, rows.indices, rows.data, order, costs, steps, offsets, believed, weights)
    return weights


@njit(cache=True)
def _ascend(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    order: np.ndarray,
    costs: np.ndarray,
    steps: np.ndarray,
    offsets: np.ndarray,
    believed: np.ndarray,
    weights: np.ndarray,
) -> None:
    for row in order:
        logit = offsets[row]
        for at in range(starts[row], starts[row + 1]):
            logit += weights[columns[at]] * values[at]
        change = steps[row] * (1 / (1 + np.exp(-logit)) - believed[row])
        believed[row] += change
        for at in range(starts[row], starts[row + 1]):
            weights[columns[at]] -= costs[row] * change * values[at]
