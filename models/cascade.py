"""When ELECTRA is asked: only about the band of scores in which it has been seen to mend verdicts."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict

from ..corpus.errors import UsageError

CASCADE_FILE = "cascade.json"
_SHARES = (0.05, 0.10, 0.15)  # of the documents, nearest the combined scorer's threshold first
_LEAST_GAIN = 3  # verdicts; fewer is as likely luck


class Cascade(BaseModel):
    model_config = ConfigDict(frozen=True)

    format_version: int = 1
    language: str
    threshold: float = 0.5  # ELECTRA is trained on balanced classes
    band: tuple[float, float] | None = None

    def save(self, models: Path) -> None:
        (models / CASCADE_FILE).write_text(self.model_dump_json(indent=1), "utf-8")

    @classmethod
    def load(cls, models: Path) -> "Cascade | None":
        """None for models that were trained without ELECTRA."""
        if not (models / CASCADE_FILE).exists():
            return None
        cascade = cls.model_validate_json((models / CASCADE_FILE).read_bytes())
        if cascade.format_version > 1:
            raise UsageError(f"{models} was written by a newer crawlsift. Upgrade to use these models.")
        return cascade


def useful_band(
    scores: np.ndarray, threshold: float, electra_keeps: np.ndarray, good: np.ndarray
) -> tuple[float, float] | None:
    """The band of `scores` in which ELECTRA mends most verdicts, on documents that neither model has seen."""
    gains = (electra_keeps == good).astype(int) - ((scores >= threshold) == good)
    nearest = np.argsort(np.abs(scores - threshold), kind="stable")
    best = max((nearest[: int(share * len(scores))] for share in _SHARES), key=lambda rows: gains[rows].sum())
    return (float(scores[best].min()), float(scores[best].max())) if gains[best].sum() >= _LEAST_GAIN else None
