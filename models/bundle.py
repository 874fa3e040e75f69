"""The files of a models folder: tokenizer, n-gram model, weights, and what was calibrated for them together."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from ..corpus.errors import UsageError
from .combined import WINDOW_SUMMARIES, Combined
from .features import GRAM_SLOTS, MEASURES
from .train_settings import Normaliser

FORMAT = 1
CARD_FILE, TOKENIZER_FILE, NGRAMS_FILE, GRAMS_FILE = "scorers.json", "sentencepiece.model", "ngrams.kenlm", "grams.f32"
_REMEDY = "Give a folder that `crawlsift train` wrote, or train again."


class _Versioned(BaseModel):
    format: int = FORMAT


class Card(_Versioned):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    language: str
    normaliser: Normaliser
    learned_from: dict[str, int]
    limits: dict[str, float]
    buckets: tuple[float, float]  # the perplexities at which the middle and the tail begin
    stop_words: tuple[str, ...]
    rule_limits: dict[str, float]
    # Compiled code reads these without checking bounds.
    window_weights: list[float] = Field(min_length=2 * len(MEASURES) + 1, max_length=2 * len(MEASURES) + 1)
    document_weights: list[float] = Field(
        min_length=len(MEASURES) + WINDOW_SUMMARIES + 1, max_length=len(MEASURES) + WINDOW_SUMMARIES + 1
    )


def write_bundle(folder: Path, card: Card, grams: np.ndarray) -> None:
    """The card goes last: without one, a folder is no bundle."""
    (folder / GRAMS_FILE).write_bytes(grams.astype("<f4").tobytes())
    (folder / CARD_FILE).write_bytes(card.model_dump_json(indent=1).encode() + b"\n")


def read_bundle(folder: Path) -> tuple[Card, Combined]:
    try:
        stored = (folder / CARD_FILE).read_text("utf-8-sig")
        if (found := _Versioned.model_validate_json(stored).format) > FORMAT:
            raise UsageError(f"The models in {folder} have format {found}, from a later crawlsift. Upgrade it.")
        card = Card.model_validate_json(stored)
        grams = np.frombuffer((folder / GRAMS_FILE).read_bytes(), "<f4").reshape(GRAM_SLOTS).astype(np.float32)
    except OSError as error:
        raise UsageError(f"{folder} holds no scorers: {error.filename}: {error.strerror}. {_REMEDY}") from error
    except ValueError as error:
        raise UsageError(f"{CARD_FILE} or {GRAMS_FILE} in {folder} is damaged. {_REMEDY}") from error
    return card, Combined(grams, np.array(card.window_weights), np.array(card.document_weights))
