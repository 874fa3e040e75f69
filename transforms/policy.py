"""The one place where numbers become reasons."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from ..models.cascade import Cascade, in_band
from ..models.language_codes import UNDETERMINED
from ..text.rules import OTHERS, RULES
from .stages import Columns


@dataclass(frozen=True)
class Policy:
    language: str  # or "any"
    limits: Mapping[str, Mapping[str, float]]  # language -> rule -> limit
    cascade: Cascade | None = None

    def reasons(self, batch: Columns) -> list[list[str]]:
        """Every reason that each document has, duplicates aside."""
        found: list[list[str]] = [[] for _ in range(len(batch["text"]))]
        languages = np.array(batch["language"].to_pylist())
        for reason, broken in (*self._faults(batch, languages), *self._broken_rules(batch, languages)):
            for row in np.flatnonzero(broken):
                found[row].append(reason)
        for row, matches in enumerate(batch["matches"].to_pylist() if "matches" in batch else []):
            found[row] += dict.fromkeys(match["rule"] for match in matches)
        # A page with no text breaks most rules, and none of them is the cause.
        for row in np.flatnonzero(_is_blank(batch.get("uncleaned_text", batch["text"]))):
            found[row] = [batch["refusal"][row].as_py() or "extraction/empty"]
        # Nor is anything else said of a blocked one.
        for row, rule in enumerate(batch["blocked"].to_pylist() if "blocked" in batch else ()):
            found[row] = [rule] if rule else found[row]
        return found

    def _faults(self, batch: Columns, languages: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        if self.language != "any":
            yield "language/undetermined", languages == UNDETERMINED
            yield "language/other", (languages != UNDETERMINED) & (languages != self.language)
        if "uncleaned_text" in batch:
            yield "lines/none_left", _is_blank(batch["text"])

    def _broken_rules(self, batch: Columns, languages: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        present, positions = np.unique(languages, return_inverse=True)
        tables = [self.limits.get(language, self.limits[OTHERS]) for language in present]
        if "electra_score" in batch and any("quality/sampling" in table for table in tables):
            batch = {**batch, "sampling_exponent": _sampling_exponents(batch)}
        needed = self._needed_of_electra(batch, languages)
        for rule in RULES:
            if rule.measure not in batch:
                continue
            # A missing limit and a missing value are both NaN, which breaks no comparison.
            limits = np.array([table.get(rule.name, np.nan) for table in tables])[positions]
            if rule.name == "quality/score":
                limits[~np.isnan(needed)] = np.nan
            if rule.name == "quality/electra":
                limits = np.fmax(limits, needed)
            values = _numbers(batch[rule.measure])
            yield rule.name, values < limits if rule.keeps == "at_least" else values > limits

    def _needed_of_electra(self, batch: Columns, languages: np.ndarray) -> np.ndarray:
        """The `electra_score` that keeps each document in the cascade's band, and NaN for the others."""
        if not self.cascade or not self.cascade.band:
            return np.full(len(languages), np.nan)
        scores = _numbers(batch["quality_score"])
        unsure = in_band(scores, self.cascade.band) & (languages == self.cascade.language)
        return np.where(unsure, self.cascade.needed(scores), np.nan)


def _sampling_exponents(batch: Columns) -> pa.Array:
    """GPT-3 keeps a document with probability (2 - score) ** -9. This is the highest exponent that would keep it.

    The draw is a hash of the id, or of the text where there is none.
    """
    keys = pc.call_function("coalesce", [batch["id"], batch["text"].cast(batch["id"].type)]).to_pylist()
    # The seed keeps these draws apart from other samples by the same id.
    draws = np.array([xxhash.xxh3_64_intdigest(key.encode(), seed=3) + 1 for key in keys], float) / 2**64
    with np.errstate(divide="ignore"):
        return pa.array(-np.log(draws) / np.log(2 - _numbers(batch["electra_score"])))


def _numbers(column: pa.Array) -> np.ndarray:
    return column.to_numpy(zero_copy_only=False)


def _is_blank(texts: object) -> np.ndarray:
    spaces, sizes = (pc.call_function(name, [texts]) for name in ("utf8_is_space", "binary_length"))
    return spaces.to_numpy(zero_copy_only=False) | (sizes.to_numpy() == 0)
