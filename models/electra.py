"""Score documents with a trained ELECTRA classifier."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import expit

from .electra_checkpoint import BAD, GOOD, Checkpoint, reading
from .electra_settings import WINDOW, Device, Precision
from .electra_windows import framed, windows

BUCKETS = (32, 64, WINDOW)
# For each device in a call: what fits a core's cache, and what keeps an accelerator busy.
_TOKENS = {"cpu": 1024, "gpu": 16_384, "tpu": 16_384}


class ElectraClassifier:
    """One instance may be shared by threads."""

    def __init__(self, checkpoint: Checkpoint, device: Device = "cpu", precision: Precision = "auto") -> None:
        from .electra_devices import compiled, find_devices
        from .electra_network import TokenClassifier

        self.tokenizer, self.devices = checkpoint.tokenizer, find_devices(device, precision)
        with self.devices.strategy.scope():
            network = TokenClassifier(checkpoint.architecture, checkpoint.weights, self.devices.dtype, learns=False)
        network.require_given()
        if unused := checkpoint.weights.keys() - network.named.keys():
            raise ValueError(f"model.safetensors does not match config.json: it also has {min(unused)}")
        self._run = self.devices.spread(compiled(network.logits))

    @classmethod
    def load(cls, folder: Path, device: Device = "cpu", precision: Precision = "auto") -> Self:
        with reading(folder, "Make one with `crawlsift train`."):
            return cls(Checkpoint.load(folder), device, precision)

    def score(self, texts: Sequence[str]) -> np.ndarray:
        """How much of each text is good: the mean of its tokens' probabilities, or 0 if it has none."""
        by_text = [windows(text, self.tokenizer) for text in texts]
        logits = iter(self.logits([window for own in by_text for window in own]))
        return np.array([_good_share(list(islice(logits, len(own)))) for own in by_text], np.float32)

    def logits(self, rows: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The logits of (bad, good) for the tokens of each window."""
        buckets = np.array([BUCKETS[bisect_left(BUCKETS, len(tokens) + 2)] for tokens in rows])
        found: dict[int, np.ndarray] = {}
        for length in BUCKETS:
            members = np.flatnonzero(buckets == length).tolist()
            found.update(zip(members, self._bucket_logits([rows[at] for at in members], length), strict=True))
        return [found[at] for at in range(len(rows))]

    def _bucket_logits(self, rows: list[np.ndarray], length: int) -> list[np.ndarray]:
        """A bucket has one shape. So XLA compiles once, and a window's last bits do not depend on its company."""
        size, found = _TOKENS[self.devices.kind] // length * len(self.devices), []
        for start in range(0, len(rows), size):
            batch = rows[start : start + size]
            logits = self._run(framed(batch + batch[:1] * (size - len(batch)), length, self.tokenizer))
            found += [logits[at, 1 : len(tokens) + 1] for at, tokens in enumerate(batch)]
        return found


def _good_share(by_window: list[np.ndarray]) -> float:
    if not by_window:
        return 0.0
    logits = np.concatenate(by_window).astype(float)
    return expit(logits[:, GOOD] - logits[:, BAD]).mean()
