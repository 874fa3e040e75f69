"""The `[train]` table of a recipe."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Normaliser = Literal["crawlsift", "ccnet", "none"]


class ScorerSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    order: int = Field(default=3, ge=2, le=6)  # KenLM is compiled for these
    vocabulary: int = Field(default=16_000, ge=500, le=1_000_000)  # at most: little text gives fewer pieces
    max_characters: int = Field(default=50_000_000, ge=100_000)  # more curated text is sampled, to bound memory
    # A user's own pair of models, used instead of training them, and the form of text that they expect.
    sentencepiece: str | None = None
    kenlm: str | None = None
    normaliser: Normaliser = "none"
