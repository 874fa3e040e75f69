"""TensorFlow and Keras, imported in silence and whatever keras.json says. This takes seconds: import it late."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any

__all__ = ["keras", "ops", "tf"]


@contextmanager
def _default_keras_settings() -> Iterator[None]:
    """keras.json may ask for half precision."""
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
# The system's allocator hands each step's memory back, and mapping it again takes a third of the step.
os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
# Otherwise the first worker on a machine takes all of the GPU's memory.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
os.environ["KERAS_BACKEND"] = "tensorflow"  # tf.distribute works with no other

with _default_keras_settings():
    import keras
    import tensorflow

tensorflow.get_logger().setLevel("ERROR")

# The types inferred for their functions are wrong.
ops: Any = keras.ops
tf: Any = tensorflow
