"""The stages after extraction. Each turns a batch of columns into new columns, and decides nothing.

A stage's repr names its staged files, so it shows everything that its numbers depend on and no path.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import xxhash

from ..corpus.schema import MEASURES, SCHEMA
from ..models import language as language_id
from ..text import measures
from ..text.lines import MEASURED_BEFORE_CLEANING, clean_lines
from ..text.minhash import SIGNATURE_SIZE, signature
from ..text.profile import Profile, neutral_profile

Columns = Mapping[str, pa.Array]
Stage = Callable[[Columns], Columns]


@dataclass(frozen=True)
class Stored:
    """A model on disk, known by its content."""

    path: str = field(repr=False)
    digest: str = ""


def typed(columns: Mapping[str, Any]) -> dict[str, pa.Array]:
    return {name: pa.array(values, SCHEMA.field(name).type) for name, values in columns.items()}


def _texts_and_profiles(batch: Columns, profiles: Mapping[str, Profile]) -> list[tuple[str, Profile]]:
    """Each document is held to the profile of its own language."""
    pairs = zip(batch["text"].to_pylist(), batch["language"].to_pylist(), strict=True)
    return [(text, profiles.get(language, neutral_profile())) for text, language in pairs]


@dataclass(frozen=True)
class Identify:
    model: Stored | None = None
    drop_foreign_lines: bool = False
    version: int = field(default=language_id.VERSION, init=False)

    def __call__(self, batch: Columns) -> Columns:
        detector = language_id.load_detector(self.model.path if self.model else None)
        texts, edited = batch["text"].to_pylist(), {}
        found = [detector.detect(text) for text in texts]
        if self.drop_foreign_lines:
            texts = [detector.drop_foreign_lines(text, own.language) for text, own in zip(texts, found, strict=True)]
            found, edited = [detector.detect(text) for text in texts], {"text": texts}
        return typed(
            {
                "language": [each.language for each in found],
                "language_score": [each.score for each in found],
                "foreign_share": [each.foreign_share for each in found],
                **edited,
            }
        )


@dataclass(frozen=True)
class CleanLines:
    profiles: Mapping[str, Profile]
    min_words: int = 3
    version: int = field(default=1, init=False)

    def __call__(self, batch: Columns) -> Columns:
        pairs = _texts_and_profiles(batch, self.profiles)
        cleaned = [clean_lines(text, self.min_words, profile.boilerplate) for text, profile in pairs]
        return {**typed({"text": cleaned}), "uncleaned_text": batch["text"]}


@dataclass(frozen=True)
class Measure:
    """The rule measures, and from the same tokens a MinHash signature if `shingle_size` is given."""

    profiles: Mapping[str, Profile]
    shingle_size: int | None = None
    version: int = field(default=measures.VERSION, init=False)

    def __call__(self, batch: Columns) -> Columns:
        pairs = _texts_and_profiles(batch, self.profiles)
        uncleaned = batch["uncleaned_text"].to_pylist() if "uncleaned_text" in batch else None
        values, signatures = np.empty((len(pairs), len(MEASURES))), []
        for row, (text, profile) in enumerate(pairs):
            codes, tokens = measures.split(text)
            values[row] = measures.measure(codes, tokens, profile.stop_words)
            if uncleaned and uncleaned[row] != text:
                before = measures.measure(*measures.split(uncleaned[row]), profile.stop_words)
                values[row, MEASURED_BEFORE_CLEANING] = before[MEASURED_BEFORE_CLEANING]
            if self.shingle_size:
                signatures.append(signature(tokens, self.shingle_size).tobytes())
        columns = typed(dict(zip(MEASURES, np.ascontiguousarray(values.T), strict=True)))
        if self.shingle_size:
            columns["signature"] = pa.array(signatures, pa.binary(SIGNATURE_SIZE))
            columns["digest"] = pa.array([xxhash.xxh3_64_intdigest(text.encode()) for text, _ in pairs], pa.uint64())
        return columns


@dataclass(frozen=True)
class Score:
    """Perplexity and the combined score."""

    models: Stored
    version: int = field(default=1, init=False)

    def __call__(self, batch: Columns) -> Columns:
        from ..models.scorers import Scorers

        return typed(Scorers.load(Path(self.models.path)).score(batch["text"].to_pylist()))
