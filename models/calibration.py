"""Where to draw the line on a measure that is higher for worse text."""

import numpy as np

FEWEST_CRAWLED = 50
FEWEST_OF_A_CLASS = 50
_CURATED_KEPT = 0.96
_REACH = 1.3  # standard deviations, which take in nine tenths of a Gaussian
_MOST_LENIENT = 6.0  # standard deviations of curated text; a crawl of nothing but junk can move the line no further


def limit_without_labels(curated: np.ndarray, crawled: np.ndarray, least_spread: float) -> float:
    """Keeps nearly all unseen curated text, and most of the crawl's best cluster if that lies further out.

    It does where the curated text is narrow, such as law alone. No share of the crawl is assumed to be good.
    """
    spread = max(float(curated.std()), least_spread)  # a few passages, or very uniform ones, understate it
    limit = max(float(np.quantile(curated, _CURATED_KEPT)), float(np.median(curated)) + _REACH * spread)
    if len(crawled) < FEWEST_CRAWLED:
        return limit
    mean, deviation = _best_cluster(crawled, spread)
    return min(max(limit, mean + _REACH * deviation), limit + _MOST_LENIENT * spread)


def limit_from_labels(values: np.ndarray, is_good: np.ndarray, blur: float) -> float:
    """The limit with the best F1, each verdict blurred so that the choice does not follow single documents."""

    def f1(limit: float) -> float:
        kept = np.clip(0.5 + (limit - values) / blur, 0, 1)
        return 2 * kept[is_good].sum() / (kept.sum() + is_good.sum())

    return float(max(np.quantile(values, np.linspace(0, 1, 501)), key=f1))


def _best_cluster(values: np.ndarray, spread: float) -> tuple[float, float]:
    """The mean and standard deviation of the lower of two Gaussians, by expectation-maximisation."""
    values = np.minimum(values, np.quantile(values, 0.05) + 12 * spread)[:, None]  # or the wildest junk takes one
    means, deviations, sizes = np.quantile(values, [0.12, 0.9]), np.array([spread, 3 * spread]), np.ones(2)
    for _ in range(100):
        densities = sizes / deviations * np.exp(-0.5 * ((values - means) / deviations) ** 2) + 1e-300
        shares = densities / densities.sum(axis=1, keepdims=True)
        sizes = shares.sum(axis=0)
        means = (shares * values).sum(axis=0) / sizes
        deviations = np.sqrt((shares * (values - means) ** 2).sum(axis=0) / sizes) + spread / 100
    return float(means.min()), float(deviations[means.argmin()])
