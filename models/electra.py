"""Score documents with a trained ELECTRA classifier."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np

from .electra_checkpoint import BAD, GOOD, Checkpoint, damaged
from .electra_tokenizer import frame

MAX_WINDOWS = 8


class ElectraClassifier:
    """One instance may be shared by threads."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        from .electra_network import SequenceClassifier

        self._tokenizer = checkpoint.tokenizer
        self._length = checkpoint.architecture.max_position_embeddings
        self._network = SequenceClassifier(checkpoint.architecture)
        self._network.assign(checkpoint.weights)
        self._network.compile()
        # Keras traces one graph for the first shape it sees and a general one for the rest. Tracing both
        # now keeps a document's graph from depending on which documents, or which thread, came first.
        for rows in (1, 2):
            self.logits(np.repeat(self.windows(""), rows, axis=0))

    @classmethod
    def load(cls, folder: Path) -> Self:
        checkpoint = Checkpoint.load(folder)
        try:
            return cls(checkpoint)
        except ValueError as error:
            raise damaged(folder, f"model.safetensors does not match config.json ({error})") from error

    def score(self, texts: Sequence[str]) -> np.ndarray:
        """Each text's probability of being good: the mean over its windows."""
        # A batch's shape changes the last bits of its results, so documents never share one.
        return np.array([_good_probability(self.logits(self.windows(text))).mean() for text in texts], np.float32)

    def windows(self, text: str) -> np.ndarray:
        """Rows of token ids that cover the text or, past MAX_WINDOWS, are evenly spread over it."""
        tokens = self._tokenizer.encode(text)
        width = self._length - 2
        count = np.clip(-(-len(tokens) // width), 1, MAX_WINDOWS)
        starts = np.linspace(0, max(len(tokens) - width, 0), count, dtype=int)
        return np.stack([frame(tokens[start : start + width], self._length) for start in starts])

    def logits(self, windows: np.ndarray) -> np.ndarray:
        """The logits of (bad, good) for each window."""
        return np.asarray(self._network.predict_on_batch(windows))


def _good_probability(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, logits[:, BAD] - logits[:, GOOD]))
