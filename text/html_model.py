"""The learned part of extraction: a weight for each label word, and a small network that scores blocks.

It uses only arithmetic that IEEE 754 rounds exactly, in a fixed order, so every machine keeps the same blocks.
"""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit

from .html_words import BUCKETS

FORMAT = 1
WEIGHTS = Path(__file__).with_name("html_weights.json")


class Model(NamedTuple):
    words: np.ndarray
    bounds: np.ndarray  # The least and greatest value of each feature: past them the network would be guessing.
    hidden: np.ndarray  # A row for each feature, then the biases.
    output: np.ndarray  # A weight for each hidden unit, then the bias.


def load_model(path: Path = WEIGHTS) -> Model:
    stored = json.loads(path.read_bytes())
    if stored["format"] != FORMAT:
        raise ValueError(f"{path} is for another release: fit it again with benchmarks/fit_extractor.py")
    words = np.zeros(BUCKETS, np.float32)
    words[stored["buckets"]] = stored["words"]
    return Model(words, *(np.array(stored[name], np.float32) for name in ("bounds", "hidden", "output")))


@njit(cache=True)
def score_labels(words: np.ndarray, bounds: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """How much each element's own words speak for main text."""
    scores = np.zeros(len(bounds) - 1, np.float64)
    for element in range(len(scores)):
        for index in range(bounds[element], bounds[element + 1]):
            scores[element] += weights[words[index]]
        scores[element] /= np.sqrt(bounds[element + 1] - bounds[element])
    return scores


@njit(cache=True)
def compress(features: np.ndarray) -> np.ndarray:
    """Bring counts nearer to shares, in place: beyond 1, a value grows as its fourth root."""
    one, three, four = np.float32(1), np.float32(3), np.float32(4)
    for block in range(len(features)):
        for index in range(features.shape[1]):
            value = features[block, index]
            root = four * np.sqrt(np.sqrt(abs(value))) - three
            features[block, index] = root if value > one else -root if value < -one else value
    return features


@njit(cache=True)
def score_blocks(features: np.ndarray, bounds: np.ndarray, hidden: np.ndarray, output: np.ndarray) -> np.ndarray:
    """For each block, about the chance that it is main text."""
    chances, units = np.zeros(len(features), np.float64), np.zeros(hidden.shape[1], np.float32)
    for block in range(len(features)):
        for unit in range(len(units)):
            units[unit] = hidden[-1, unit]
        for index in range(features.shape[1]):
            value = min(max(features[block, index], bounds[0, index]), bounds[1, index])
            if value:
                for unit in range(len(units)):
                    units[unit] += value * hidden[index, unit]
        odds = 1.0 * output[-1]
        for unit in range(len(units)):
            odds += max(units[unit], 0.0) * output[unit]
        # The logistic function, without the platform's exp.
        chances[block] = 1 / (1 + max(1 - odds / 64, 0.0) ** 64)
    return chances
