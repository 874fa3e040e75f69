"""The training loop of both stages, on any devices."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..corpus.errors import CrawlsiftError
from .electra_adam import Adam
from .electra_backend import tf
from .electra_checkpoint import WORDS, Checkpoint, Weights
from .electra_devices import Batch, Devices, compiled
from .electra_network import Network
from .electra_settings import Architecture

Progress = Callable[[str, int, int], None]  # gets a stage's name, the steps done and its number of steps

SAVE_EVERY = 300  # seconds


@dataclass(frozen=True)
class Stage:
    name: str
    network: Callable[[Architecture, Weights, str], Network]
    batches: Callable[[int], Iterator[Batch]]  # from a given step on
    tokens: np.ndarray  # all that the batches can hold, in order
    steps: int
    peak_rate: float
    state: Path | None = None  # the file to resume from


def fit(start: Checkpoint, stage: Stage, devices: Devices, progress: Progress) -> Checkpoint:
    """Only the embeddings of the stage's tokens are trained. A multilingual checkpoint is mostly the others."""
    words = start.weights.get(WORDS)
    if words is None:
        size = start.architecture.vocab_size, start.architecture.embedding_size
        words = np.random.default_rng(1).normal(0, 0.02, size).astype(np.float32)
    shape = start.architecture.model_copy(update={"vocab_size": len(stage.tokens)})
    with devices.strategy.scope():
        network = stage.network(shape, start.weights | {WORDS: words[stage.tokens]}, devices.dtype)
        adam = Adam(list(network.named.values()), stage.steps, stage.peak_rate)
    _take_steps(stage, devices.spread(_step(network, adam)), adam, progress)
    trained, words = network.arrays(), words.copy()
    words[stage.tokens] = trained[WORDS]
    return replace(start, weights=trained | {WORDS: words})


def _step(network: Network, adam: Adam) -> Callable[[Batch], Any]:
    @compiled
    def gradients(batch: Batch) -> tuple[Any, list[Any]]:
        with tf.GradientTape() as tape:
            loss = network.loss(batch)
        dense = [tf.convert_to_tensor(gradient) for gradient in tape.gradient(loss, list(network.named.values()))]
        return loss, tf.clip_by_global_norm(dense, 1.0)[0]

    def step(batch: Batch) -> Any:
        loss, found = gradients(batch)
        adam.apply(found)  # It joins the devices' gradients, which XLA cannot.
        return loss[None]

    return step


def _take_steps(stage: Stage, step: Callable[[Batch], np.ndarray], adam: Adam, progress: Progress) -> None:
    adam.restore(stage.state)
    first, saved_at = adam.steps_done, time.monotonic()
    progress(stage.name, first, stage.steps)
    try:
        for number, batch in zip(range(first + 1, stage.steps + 1), stage.batches(first), strict=False):
            ids = np.searchsorted(stage.tokens, batch["ids"]).astype(np.int32)
            if not np.isfinite(step(batch | {"ids": ids})).all():
                raise CrawlsiftError(f"ELECTRA's {stage.name} diverged at step {number}. Lower electra.learning_rate.")
            if time.monotonic() > saved_at + SAVE_EVERY:
                adam.save(stage.state)
                saved_at = time.monotonic()
            progress(stage.name, number, stage.steps)
    except KeyboardInterrupt:
        adam.save(stage.state)
        raise
    adam.save(stage.state)
