"""The files of a models folder: tokenizer, n-gram model, weights, and what was calibrated for them together."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from ..corpus.errors import UsageError
from .combined import WINDOW_SUMMARIES, Combined
from .features import MEASURES
from .grams import GRAM_SLOTS
from .train_settings import Normaliser

FORMAT = 1
CARD_FILE, TOKENIZER_FILE, NGRAMS_FILE = "scorers.json", "sentencepiece.model", "ngrams.kenlm"
_GRAMS_FILE, _GRAMMAR_FILE = "gram-weights.zz", "grammar-counts.zz"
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
    grammar_size: int = Field(ge=2)
    window_weights: list[float] = Field(min_length=2 * len(MEASURES) + 1, max_length=2 * len(MEASURES) + 1)
    document_weights: list[float] = Field(
        min_length=len(MEASURES) + WINDOW_SUMMARIES + 1, max_length=len(MEASURES) + WINDOW_SUMMARIES + 1
    )


def write_bundle(folder: Path, card: Card, grams: np.ndarray, grammar: np.ndarray) -> None:
    """The card goes last: without one, a folder is no bundle."""
    (folder / _GRAMS_FILE).write_bytes(zlib.compress(grams.astype("<f4").tobytes()))
    (folder / _GRAMMAR_FILE).write_bytes(zlib.compress(grammar.astype("<u4").tobytes(), 1))
    (folder / CARD_FILE).write_bytes(card.model_dump_json(indent=1).encode() + b"\n")


def read_bundle(folder: Path) -> tuple[Card, Combined, np.ndarray]:
    with _reading(folder / CARD_FILE) as stored:
        if (found := _Versioned.model_validate_json(stored).format) > FORMAT:
            raise UsageError(f"The models in {folder} have format {found}, from a later crawlsift. Upgrade it.")
        card = Card.model_validate_json(stored)
    with _reading(folder / _GRAMS_FILE) as stored:
        grams = np.frombuffer(zlib.decompress(stored), "<f4").reshape(GRAM_SLOTS).astype(np.float32)
    with _reading(folder / _GRAMMAR_FILE) as stored:
        grammar = np.frombuffer(zlib.decompress(stored), "<u4").reshape(card.grammar_size).astype(np.uint32)
    return card, Combined(grams, np.array(card.window_weights), np.array(card.document_weights)), grammar


@contextmanager
def _reading(path: Path) -> Iterator[bytes]:
    try:
        yield path.read_bytes()
    except OSError as error:
        raise UsageError(f"{path.parent} holds no scorers: {path.name}: {error.strerror}. {_REMEDY}") from error
    except (ValueError, zlib.error) as error:
        raise UsageError(f"{path} is damaged. {_REMEDY}") from error
