"""Adam and its saved state. TensorFlow's fused kernel takes a fraction of the time of Keras's optimizer on a CPU."""

import math
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from ..corpus.files import atomically
from .electra_backend import keras, tf
from .electra_checkpoint import reading

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-6
_WARMUP_SHARE = 0.1


class Adam:
    """Make it in the strategy's scope, like the weights."""

    def __init__(self, weights: Sequence[Any], steps: int, peak_rate: float) -> None:
        warmup = math.ceil(_WARMUP_SHARE * steps)
        self._rate = keras.optimizers.schedules.CosineDecay(
            peak_rate / warmup, steps - warmup + 1, warmup_target=peak_rate, warmup_steps=warmup
        )
        self._done = tf.Variable(0.0, aggregation=tf.VariableAggregation.ONLY_FIRST_REPLICA)
        self._slots = [(each.value, *(tf.Variable(tf.zeros(each.shape)) for _ in range(2))) for each in weights]
        self._variables = {str(at): each for at, each in enumerate(chain([self._done], *self._slots))}

    @property
    def steps_done(self) -> int:
        return int(self._done.numpy())

    def apply(self, gradients: Sequence[Any]) -> None:
        """Each device calls it with its own gradients, and all take one step along their mean."""
        means = tf.distribute.get_replica_context().all_reduce("MEAN", gradients)
        done = self._done.read_value()
        shared = {"beta1": _BETA1, "beta2": _BETA2, "epsilon": _EPSILON, "lr": self._rate(done)}
        shared |= {"beta1_power": _BETA1 ** (done + 1), "beta2_power": _BETA2 ** (done + 1)}
        for (weight, first, second), mean in zip(self._slots, means, strict=True):
            tf.raw_ops.ResourceApplyAdam(var=weight.handle, m=first.handle, v=second.handle, grad=mean, **shared)
        self._done.assign_add(1.0)

    def save(self, path: Path | None) -> None:
        """The weights, and all that is needed to go on."""
        if path:
            arrays = {name: np.asarray(variable.numpy()) for name, variable in self._variables.items()}
            with atomically(path) as partial:
                safetensors.numpy.save_file(arrays, partial)

    def restore(self, path: Path | None) -> None:
        if path and path.exists():
            with reading(path, "Delete it to start again."):
                arrays = safetensors.numpy.load_file(path)
            for name, variable in self._variables.items():
                variable.assign(arrays[name])
