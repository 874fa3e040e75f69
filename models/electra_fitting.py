"""The training loop of both stages, on any devices, and the saved state that it resumes from."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from ..corpus.errors import CrawlsiftError
from ..corpus.files import atomically
from .electra_backend import keras, tf
from .electra_checkpoint import WORDS, Checkpoint, Weights, reading
from .electra_devices import Batch, Devices, compiled
from .electra_network import Network
from .electra_settings import Architecture

Progress = Callable[[str, int, int], None]  # gets a stage's name, the steps done and its number of steps

SAVE_EVERY = 300  # seconds
_WARMUP_SHARE = 0.1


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
        words = np.random.default_rng(1).normal(0, 0.02, _words_shape(start.architecture)).astype(np.float32)
    shape = start.architecture.model_copy(update={"vocab_size": len(stage.tokens)})
    with devices.strategy.scope():
        network = stage.network(shape, start.weights | {WORDS: words[stage.tokens]}, devices.dtype)
        optimizer = _optimizer(stage)
        optimizer.build(list(network.named.values()))
    _take_steps(stage, devices.spread(_step(network, optimizer, len(devices))), _State(network, optimizer), progress)
    trained, words = network.arrays(), words.copy()
    words[stage.tokens] = trained[WORDS]
    return replace(start, weights=trained | {WORDS: words})


def _words_shape(shape: Architecture) -> tuple[int, int]:
    return shape.vocab_size, shape.embedding_size


def _optimizer(stage: Stage) -> Any:
    warmup = math.ceil(_WARMUP_SHARE * stage.steps)
    rate = keras.optimizers.schedules.CosineDecay(
        stage.peak_rate / warmup, stage.steps - warmup + 1, warmup_target=stage.peak_rate, warmup_steps=warmup
    )
    return keras.optimizers.Adam(rate, epsilon=1e-6)  # pyright: ignore[reportArgumentType]


def _step(network: Network, optimizer: Any, replicas: int) -> Callable[[Batch], Any]:
    weights = list(network.named.values())

    @compiled
    def gradients(batch: Batch) -> tuple[Any, list[Any]]:
        with tf.GradientTape() as tape:
            loss = network.loss(batch)
        dense = [tf.convert_to_tensor(gradient) for gradient in tape.gradient(loss, weights)]
        return loss, tf.clip_by_global_norm([gradient / replicas for gradient in dense], 1 / replicas)[0]

    def step(batch: Batch) -> Any:
        loss, found = gradients(batch)
        optimizer.apply(found, weights)  # It sums the devices' gradients, which XLA cannot.
        return loss[None]

    return step


class _State:
    """The weights and all that the optimizer knows, its step included."""

    def __init__(self, network: Network, optimizer: Any) -> None:
        self._optimizer, self._variables = optimizer, [*network.named.values(), *optimizer.variables]

    @property
    def steps_done(self) -> int:
        return int(self._optimizer.iterations.numpy())

    def save(self, path: Path | None) -> None:
        if path:
            with atomically(path) as partial:
                arrays = {str(at): np.asarray(variable.numpy()) for at, variable in enumerate(self._variables)}
                safetensors.numpy.save_file(arrays, partial)

    def restore(self, path: Path | None) -> None:
        if path and path.exists():
            with reading(path, "Delete it to start again."):
                arrays = safetensors.numpy.load_file(path)
            for at, variable in enumerate(self._variables):
                variable.assign(arrays[str(at)])


def _take_steps(stage: Stage, step: Callable[[Batch], np.ndarray], state: _State, progress: Progress) -> None:
    state.restore(stage.state)
    first, saved_at = state.steps_done, time.monotonic()
    progress(stage.name, first, stage.steps)
    try:
        for number, batch in zip(range(first + 1, stage.steps + 1), stage.batches(first), strict=False):
            renumbered = np.searchsorted(stage.tokens, batch["ids"]).astype(np.int32)
            if not np.isfinite(step(batch | {"ids": renumbered})).all():
                raise CrawlsiftError(f"ELECTRA's {stage.name} diverged at step {number}. Lower electra.learning_rate.")
            if time.monotonic() > saved_at + SAVE_EVERY:
                state.save(stage.state)
                saved_at = time.monotonic()
            progress(stage.name, number, stage.steps)
    except KeyboardInterrupt:
        state.save(stage.state)
        raise
    state.save(stage.state)
