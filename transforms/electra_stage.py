"""The stage that asks ELECTRA. It imports neither Beam nor TensorFlow."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from .stages import Columns, Stored


@dataclass(frozen=True)
class AskElectra:
    """ELECTRA's score for the documents whose `quality_score` is in the band, or for all without one."""

    model: Stored
    band: tuple[float, float] | None = None
    version: int = field(default=1, init=False)

    def __call__(self, batch: Columns, classifier: Any) -> Columns:
        asked = in_band(batch, self.band) if self.band else np.ones(len(batch["text"]), bool)
        scores = np.zeros(len(asked))
        if asked.any():
            scores[asked] = classifier.score(batch["text"].filter(asked).to_pylist())
        return {"electra_score": pa.array(scores, mask=~asked)}


def in_band(batch: Columns, band: Sequence[float]) -> np.ndarray:
    scores = batch["quality_score"].to_numpy(zero_copy_only=False)
    return (band[0] <= scores) & (scores <= band[1])
