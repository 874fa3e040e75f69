"""Seeded training batches. Only as much text is tokenized as the steps can use."""

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from .electra_checkpoint import BAD, GOOD
from .electra_tokenizer import SEP, Tokenizer, cut, frame

# A longer text counts as several, so that one large file weighs as much as the documents in it would.
PASSAGE_CHARACTERS = 10_000


def sample(texts: Sequence[str], characters: int, random: np.random.Generator) -> list[str]:
    """Passages in random order, until they hold `characters` or run out."""
    passages = [passage for text in texts for passage in cut(text, PASSAGE_CHARACTERS) if not passage.isspace()]
    shuffled = [passages[index] for index in random.permutation(len(passages))]
    enough = np.searchsorted(np.cumsum([len(passage) for passage in shuffled]), characters)
    return shuffled[: enough + 1]


def token_stream(texts: Sequence[str], tokenizer: Tokenizer) -> np.ndarray:
    """All texts end to end, so that pre-training spends nothing on padding."""
    return np.concatenate([np.append(tokenizer.encode(text), SEP) for text in texts])


def stream_batches(stream: np.ndarray, rows: int, length: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    width = length - 2
    starts = _epochs(range(0, len(stream), width), random)
    while True:
        places = [next(starts) + np.arange(width) for _ in range(rows)]
        yield np.stack([frame(tokens, length) for tokens in stream.take(places, mode="wrap")])


def balanced_batches(
    good: Sequence[np.ndarray], bad: Sequence[np.ndarray], rows: int, length: int, random: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Windows and their labels, half of each class whatever the classes' sizes."""
    windows = {GOOD: _random_windows(good, length, random), BAD: _random_windows(bad, length, random)}
    labels = [GOOD, BAD] * (rows // 2)
    while True:
        yield np.stack([next(windows[label]) for label in labels]), np.array(labels, np.int32)


def _random_windows(documents: Sequence[np.ndarray], length: int, random: np.random.Generator) -> Iterator[np.ndarray]:
    width = length - 2
    for index in _epochs(range(len(documents)), random):
        tokens = documents[index]
        start = random.integers(max(len(tokens) - width, 0) + 1)
        yield frame(tokens[start : start + width], length)


def _epochs(numbers: range, random: np.random.Generator) -> Iterator[int]:
    return (number for _ in count() for number in random.permutation(numbers))
