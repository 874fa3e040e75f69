"""The few documents that a report shows or computes with. Picking from picks gives the same as picking from all."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pyarrow as pa

from ..text.rules import OTHERS, RULES, Rule

Limits = Mapping[str, Mapping[str, float]]  # language -> rule -> limit

SAMPLE_SIZE = 5000
_FOR_EACH_REASON, _MOST_REASONS, _GROUPS = 3, 80, 10
_EITHER_SIDE, _EITHER_SIDE_OF_A_SCORE = 3, 15
_BEYOND_LIMITS = ("extraction/", "blocked/", "language/other", "language/undetermined")


class Documents:
    """Rows with `reasons`, measures, `copies` and a `draw` from 0 to 1, but no text. The methods give row numbers."""

    def __init__(self, table: pa.Table) -> None:
        self.table, reasons = table, table["reasons"].combine_chunks()
        self.reason_counts = reasons.value_lengths().to_numpy()
        found = reasons.flatten().dictionary_encode()
        rows, kinds = np.arange(len(table)).repeat(self.reason_counts), found.indices.to_numpy()
        self.having = {reason: rows[kinds == kind] for kind, reason in enumerate(found.dictionary.to_pylist())}
        self._draws = table["draw"].to_numpy()

    @cached_property
    def contenders(self) -> np.ndarray:
        """Whether each has text in the corpus's language, so that some limits would keep it."""
        chosen = np.ones(len(self.table), bool)
        for reason, rows in self.having.items():
            chosen[rows] &= not reason.startswith(_BEYOND_LIMITS)
        return chosen

    def values(self, measure: str) -> np.ndarray:
        """NaN where there is none."""
        if measure not in self.table.column_names:
            return np.full(len(self.table), np.nan)
        return self.table[measure].to_numpy().astype(float)

    def sample(self) -> np.ndarray:
        rows = np.flatnonzero(self.contenders)
        return _lowest(rows, self._draws[rows], SAMPLE_SIZE)

    def examples(self) -> dict[str, np.ndarray]:
        """For each reason, those that have no other come first."""
        ranks = (self.reason_counts > 1) + self._draws
        reasons = sorted(self.having.items())[:_MOST_REASONS]
        return {reason: _lowest(rows, ranks[rows], _FOR_EACH_REASON) for reason, rows in reasons}

    def borderline(self, rule: Rule, limits: Limits) -> tuple[np.ndarray, np.ndarray]:
        """The nearest to the limit that pass and that fail. Those whose verdict it decides come first."""
        languages, positions = self._languages
        own = np.array([limits.get(language, limits[OTHERS]).get(rule.name, np.nan) for language in languages], float)
        distances = np.abs(self.values(rule.measure) - own[positions])
        fails = np.zeros(len(distances), bool)
        fails[self.having.get(rule.name, [])] = True
        ranks = (self.reason_counts > fails) + distances / (1 + distances) + self._draws * 1e-9
        measured = self.contenders & ~np.isnan(ranks)
        count = _EITHER_SIDE_OF_A_SCORE if rule.name == "quality/score" else _EITHER_SIDE
        passing, failing = np.flatnonzero(measured & ~fails), np.flatnonzero(measured & fails)
        return _lowest(passing, ranks[passing], count), _lowest(failing, ranks[failing], count)

    def most_copied(self) -> np.ndarray:
        copies = self.table["copies"].to_numpy()
        rows = np.flatnonzero(copies)
        return _lowest(rows, self._draws[rows] - copies[rows], _GROUPS)

    def picks(self, limits: Limits) -> pa.Table:
        sides = [side for rule in rules_in_force(limits) for side in self.borderline(rule, limits)]
        rows = np.concatenate([self.sample(), self.most_copied(), *self.examples().values(), *sides])
        return self.table.take(np.unique(rows))

    @cached_property
    def _languages(self) -> tuple[list[str], np.ndarray]:
        found = self.table["language"].combine_chunks().dictionary_encode(null_encoding="encode")
        return found.dictionary.to_pylist(), found.indices.to_numpy()


def rules_in_force(limits: Limits) -> list[Rule]:
    return [rule for rule in RULES if any(rule.name in own for own in limits.values())]


def _lowest(rows: np.ndarray, ranks: np.ndarray, count: int) -> np.ndarray:
    chosen = np.argpartition(ranks, count)[:count] if len(rows) > count else np.arange(len(rows))
    return rows[chosen[np.argsort(ranks[chosen])]]
