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
from ..text.keys import Ignoring
from ..text.lines import MEASURED_BEFORE_CLEANING, clean_lines
from ..text.minhash import SIGNATURE_SIZE, signature
from ..text.profile import Profile, neutral_profile

Columns = Mapping[str, pa.Array]
Stage = Callable[[Columns], Columns]


@dataclass(frozen=True)
class Stored:
    """A model or a list on disk, known by its content."""

    path: str = field(repr=False)
    digest: str = ""


def typed(columns: Mapping[str, Any]) -> dict[str, pa.Array]:
    return {name: pa.array(values, SCHEMA.field(name).type) for name, values in columns.items()}


def _profiles(batch: Columns, profiles: Mapping[str, Profile]) -> list[Profile]:
    """Each document is held to the profile of its own language."""
    return [profiles.get(language, neutral_profile()) for language in batch["language"].to_pylist()]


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
    whole_sentences: bool = False
    version: int = field(default=1, init=False)

    def __call__(self, batch: Columns) -> Columns:
        pairs = zip(batch["text"].to_pylist(), _profiles(batch, self.profiles), strict=True)
        cleaned = [clean_lines(text, self.min_words, own.boilerplate, self.whole_sentences) for text, own in pairs]
        return {**typed({"text": cleaned}), "uncleaned_text": batch["text"]}


@dataclass(frozen=True)
class LineWindows:
    """The settings of line dedup, which is no function of one batch."""

    size: int
    ignoring: Ignoring
    version: int = field(default=1, init=False)


@dataclass(frozen=True)
class Measure:
    """The rule measures if there are `profiles`, and a signature if there is a `shingle_size`."""

    profiles: Mapping[str, Profile] | None
    shingle_size: int | None = None
    gopher_first: bool = False  # measure Gopher's rules on the uncleaned text, as FineWeb does
    quoted_endings: bool = True  # a line that ends in .“ is punctuated
    version: int = field(default=measures.VERSION, init=False)

    def __call__(self, batch: Columns) -> Columns:
        texts, columns = batch["text"].to_pylist(), {}
        if self.profiles is not None:
            uncleaned = batch["uncleaned_text"].to_pylist() if self.gopher_first else texts
            values = np.array(list(map(self._measured, texts, uncleaned, _profiles(batch, self.profiles))))
            columns = typed(dict(zip(MEASURES, np.ascontiguousarray(values.T), strict=True)))
        if self.shingle_size:
            signatures = [signature(text, self.shingle_size).tobytes() for text in texts]
            columns["signature"] = pa.array(signatures, pa.binary(SIGNATURE_SIZE))
            columns["digest"] = pa.array([xxhash.xxh3_64_intdigest(text.encode()) for text in texts], pa.uint64())
        return columns

    def _measured(self, text: str, uncleaned: str, profile: Profile) -> np.ndarray:
        values = measures.measure(text, profile.stop_words, self.quoted_endings, grams=uncleaned == text)
        if uncleaned != text:
            before = measures.measure(uncleaned, profile.stop_words)
            values[MEASURED_BEFORE_CLEANING] = before[MEASURED_BEFORE_CLEANING]
        return values


@dataclass(frozen=True)
class Score:
    """Perplexity and the combined score."""

    models: Stored
    version: int = field(default=1, init=False)

    def __call__(self, batch: Columns) -> Columns:
        from ..models.scorers import Scorers

        return typed(Scorers.load(Path(self.models.path)).score(batch["text"].to_pylist()))
