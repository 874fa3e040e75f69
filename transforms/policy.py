"""The one place where numbers become reasons."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..models.cascade import Cascade
from ..models.language_codes import UNDETERMINED
from ..text.rules import RULES
from .electra_stage import in_band
from .stages import Columns, typed

OTHERS = "*"  # the key of the limits for every language that has none of its own


@dataclass(frozen=True)
class Policy:
    language: str  # or "any"
    limits: Mapping[str, Mapping[str, float]]  # language -> rule -> limit
    cascade: Cascade | None = None

    def __call__(self, batch: Columns) -> Columns:
        """As a last stage: the reasons, and the text to publish. What a rule threw out is shown whole."""
        reasons = self.reasons(batch)
        rejected = pa.array(map(bool, reasons), pa.bool_())
        text = pc.call_function("if_else", [rejected, batch.get("uncleaned_text", batch["text"]), batch["text"]])
        return {**typed({"reasons": reasons}), "text": text}

    def reasons(self, batch: Columns) -> list[list[str]]:
        """Every reason that each document has, duplicates aside."""
        found: list[list[str]] = [[] for _ in range(len(batch["text"]))]
        languages = np.array(batch["language"].to_pylist())
        for reason, broken in (*self._faults(batch, languages), *self._broken_rules(batch, languages)):
            for row in np.flatnonzero(broken):
                found[row].append(reason)
        # A page with no text breaks most rules, and none of them is the cause.
        for row in np.flatnonzero(_is_blank(batch.get("uncleaned_text", batch["text"]))):
            found[row] = [batch["refusal"][row].as_py() or "extraction/empty"]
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
        unsure = np.zeros(len(languages), bool)
        if self.cascade and self.cascade.band:
            unsure = in_band(batch, self.cascade.band) & (languages == self.cascade.language)
        for rule in RULES:
            if rule.measure not in batch:
                continue
            # A missing limit and a missing value are both NaN, which breaks no comparison.
            limits = np.array([table.get(rule.name, np.nan) for table in tables])[positions]
            if self.cascade and rule.name == "quality/score":
                limits[unsure] = np.nan
            if self.cascade and rule.name == "quality/electra":
                limits[unsure & np.isnan(limits)] = self.cascade.threshold
            values = batch[rule.measure].to_numpy(zero_copy_only=False)
            yield rule.name, values < limits if rule.keeps == "at_least" else values > limits


def _is_blank(texts: object) -> np.ndarray:
    spaces, sizes = (pc.call_function(name, [texts]) for name in ("utf8_is_space", "binary_length"))
    return spaces.to_numpy(zero_copy_only=False) | (sizes.to_numpy() == 0)
