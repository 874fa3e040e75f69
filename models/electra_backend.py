"""Keras, imported in silence and whatever the user's keras.json says. This takes seconds: import it late."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any

__all__ = ["keras", "ops"]


@contextmanager
def _default_keras_settings() -> Iterator[None]:
    """keras.json may name an absent back end or half precision. KERAS_BACKEND still counts."""
    users_home = os.environ.get("KERAS_HOME")
    with TemporaryDirectory() as empty:
        os.environ["KERAS_HOME"] = empty
        try:
            yield
        finally:
            del os.environ["KERAS_HOME"]
            if users_home is not None:
                os.environ["KERAS_HOME"] = users_home


os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# oneDNN's notice ignores the log level, and by default only some processors use its kernels.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
# An operation split over threads sums in an order that depends on the machine's number of cores.
os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")

with _default_keras_settings():
    import keras

ops: Any = keras.ops  # The types inferred for its functions are wrong.
