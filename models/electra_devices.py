"""The devices that ELECTRA runs on. CPU, GPU and TPU differ only in the strategy that is made here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from llvmlite.binding import get_host_cpu_features

from ..corpus.errors import UsageError
from .electra_backend import tf
from .electra_settings import Device, Precision

Batch = dict[str, Any]  # arrays with a row for each window

_FIRST_GPU_WITH_BFLOAT16 = (8, 0)


@dataclass(frozen=True)
class Devices:
    kind: Device
    strategy: Any
    dtype: str

    def __len__(self) -> int:
        return self.strategy.num_replicas_in_sync

    def __str__(self) -> str:
        return f"{len(self)} {self.kind.upper()}{'s' * (len(self) > 1)} in {self.dtype}"

    def spread(self, function: Callable[[Batch], Any]) -> Callable[[Batch], np.ndarray]:
        """`function` as one that gives each device its share of the rows, and joins the results."""

        @tf.function(autograph=False)
        def run(batch: Batch) -> Any:
            parts = {name: tf.split(rows, len(self)) for name, rows in batch.items()}
            shares = self.strategy.experimental_distribute_values_from_function(
                lambda context: {name: rows[context.replica_id_in_sync_group] for name, rows in parts.items()}
            )
            # Given a compiled function itself, the strategy would compile all devices' work for the first one.
            results = self.strategy.run(lambda share: function(share), (shares,))
            return tf.concat(self.strategy.experimental_local_results(results), 0)

        return lambda batch: run(batch).numpy()


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """XLA compiles it once for each shape of its input."""
    return tf.function(function, jit_compile=True, autograph=False)


@cache
def find_devices(kind: Device, precision: Precision) -> Devices:
    """All of this machine's devices of one kind."""
    found = tf.config.list_physical_devices(kind.upper())
    if not found:
        remedy = "Install tensorflow[and-cuda] on a machine with one" if kind == "gpu" else "Run on a TPU VM"
        raise UsageError(
            f"electra.device is '{kind}', and TensorFlow finds no {kind.upper()} here. "
            f"{remedy}, or use --set electra.device=cpu."
        )
    if precision == "auto":
        precision = "bfloat16" if all(map(_has_bfloat16, found)) else "float32"
    return Devices(kind, _strategy(kind), precision)


def _strategy(kind: Device) -> Any:
    if kind != "tpu":
        return tf.distribute.MirroredStrategy(tf.config.list_logical_devices(kind.upper()))
    resolver = tf.distribute.cluster_resolver.TPUClusterResolver("local")
    tf.config.experimental_connect_to_cluster(resolver)
    tf.tpu.experimental.initialize_tpu_system(resolver)
    return tf.distribute.TPUStrategy(resolver)


def _has_bfloat16(device: Any) -> bool:
    if device.device_type == "CPU":
        return get_host_cpu_features().get("avx512bf16", False)
    if device.device_type == "GPU":
        details = tf.config.experimental.get_device_details(device)
        return details.get("compute_capability", (0, 0)) >= _FIRST_GPU_WITH_BFLOAT16
    return True
