"""Fine-tuning: each token learns whether it stands in good text."""

import math
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from ..corpus.training_text import Labelled
from .electra_checkpoint import Checkpoint
from .electra_devices import Batch, Devices
from .electra_fitting import Progress, Stage, fit
from .electra_network import TokenClassifier
from .electra_settings import WINDOW, ElectraSettings
from .electra_tokenizer import Tokenizer
from .electra_windows import WIDTH, framed
from .passages import bad_characters

_EPOCHS, _FEWEST_STEPS, _MOST_STEPS = 3, 60, 1000
_LONGEST = 20_000  # characters of a text


class _Marked(NamedTuple):
    tokens: np.ndarray
    good: np.ndarray  # of each token


def finetune(
    start: Checkpoint, lessons: Sequence[Labelled], settings: ElectraSettings, devices: Devices, progress: Progress
) -> Checkpoint:
    tokenizer, rows = start.tokenizer, settings.batch * len(devices)
    classes = [[_marked(row, tokenizer) for row in lessons if row.label == label] for label in (0, 1)]
    texts = [each.tokens for members in classes for each in members]
    windows = sum(math.ceil(len(tokens) / WIDTH) for tokens in texts)
    stage = Stage(
        "fine-tuning",
        TokenClassifier,
        lambda _: _batches(classes, rows, tokenizer),
        tokenizer.vocabulary_of(texts),
        settings.finetune_steps or min(max(_EPOCHS * windows // rows, _FEWEST_STEPS), _MOST_STEPS),
        settings.rate_for(start.architecture),
    )
    return fit(start, stage, devices, progress)


def _marked(row: Labelled, tokenizer: Tokenizer) -> _Marked:
    tokens, places = tokenizer.encode_with_places(row.text[:_LONGEST])
    return _Marked(tokens, ~bad_characters(row)[places])


def _batches(classes: list[list[_Marked]], rows: int, tokenizer: Tokenizer) -> Iterator[Batch]:
    """The classes take turns, whatever their sizes."""
    random = np.random.default_rng(0)
    turns = zip(*(_random_windows(members, random) for members in classes), strict=False)
    stream = (window for turn in turns for window in turn)
    while True:
        chosen = [next(stream) for _ in range(rows)]
        good = [np.pad(each.good, (1, WINDOW - 1 - len(each.good)), "edge") for each in chosen]
        yield framed([each.tokens for each in chosen], WINDOW, tokenizer) | {"good": np.array(good, np.float32)}


def _random_windows(texts: list[_Marked], random: np.random.Generator) -> Iterator[_Marked]:
    texts = [each for each in texts if len(each.tokens)]
    for tokens, good in (texts[at] for _ in count() for at in random.permutation(len(texts))):
        start = random.integers(max(len(tokens) - WIDTH, 0) + 1)
        yield _Marked(tokens[start : start + WIDTH], good[start : start + WIDTH])
