"""The stage that asks ELECTRA. It imports neither Beam nor TensorFlow."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from ..models.cascade import in_band
from ..models.electra_settings import Device, Precision
from .stages import Columns, Stored

if TYPE_CHECKING:
    from ..models.electra import ElectraClassifier


@dataclass(frozen=True)
class AskElectra:
    """ELECTRA's score for the documents whose `quality_score` is in the band, or for all without one."""

    model: Stored
    band: tuple[float, float] | None = None
    device: Device = "cpu"
    precision: Precision = "auto"
    version: int = field(default=2, init=False)

    def load(self) -> "ElectraClassifier":
        from ..models.electra import ElectraClassifier

        return ElectraClassifier.load(Path(self.model.path), self.device, self.precision)

    def __call__(self, batch: Columns, classifier: "ElectraClassifier") -> Columns:
        asked = np.ones(len(batch["text"]), bool)
        if self.band:
            asked = in_band(batch["quality_score"].to_numpy(zero_copy_only=False), self.band)
        scores = np.zeros(len(asked))
        scores[asked] = classifier.score(batch["text"].filter(asked).to_pylist())
        return {"electra_score": pa.array(scores, mask=~asked)}
