"""When ELECTRA is asked, and how much its word weighs against the combined scorer's."""

from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..corpus.errors import UsageError
from .electra_settings import Classifier

CASCADE_FILE = "cascade.json"
FORMAT_VERSION = 2
GPT3_EXPONENT = 9.0


class _Versioned(BaseModel):
    format_version: int = FORMAT_VERSION


class Cascade(_Versioned):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    language: str
    classifier: Classifier
    threshold: float = Field(default=0.5, ge=0, le=1)  # the `electra_score` of even odds
    weight: float = Field(default=1.0, gt=0)
    band: tuple[float, float] | None = None  # of `quality_score`

    @property
    def limits(self) -> dict[str, float]:
        """What `true` means for ELECTRA's rules."""
        return {"quality/electra": self.threshold, "quality/sampling": GPT3_EXPONENT}

    def evidence(self, electra_scores: np.ndarray) -> np.ndarray:
        """The log odds, by ELECTRA alone, that each text is good."""
        return self.weight * (log_odds(electra_scores) - log_odds(np.array(self.threshold)))

    def needed(self, quality_scores: np.ndarray) -> np.ndarray:
        """The `electra_score` at which that evidence just makes up for the combined scorer's."""
        return probability(log_odds(np.array(self.threshold)) - log_odds(quality_scores) / self.weight)

    def save(self, models: Path) -> None:
        (models / CASCADE_FILE).write_text(self.model_dump_json(indent=1) + "\n", "utf-8")

    @classmethod
    def load(cls, models: Path) -> Self | None:
        """None for models that were trained without ELECTRA."""
        if not (path := models / CASCADE_FILE).exists():
            return None
        try:
            if (found := _Versioned.model_validate_json(path.read_bytes()).format_version) != FORMAT_VERSION:
                remedy = "Upgrade crawlsift" if found > FORMAT_VERSION else "Train them again"
                raise UsageError(f"The models in {models} have a cascade of format {found}. {remedy}.")
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise UsageError(f"{path} is damaged. Train the models again.") from error


def in_band(scores: np.ndarray, band: tuple[float, float] | None) -> np.ndarray:
    return (band[0] <= scores) & (scores <= band[1]) if band else np.zeros(len(scores), bool)


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    bounded = np.clip(probabilities.astype(float), 1e-6, 1 - 1e-6)
    return np.log(bounded / (1 - bounded))


def probability(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -log_odds))
