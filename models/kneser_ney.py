"""Interpolated modified Kneser-Ney, estimated as KenLM's `lmplz` does and written as ARPA."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

UNKNOWN, BEGIN, END = 0, 1, 2  # SentencePiece's ids for <unk>, <s> and </s>
# What `lmplz --discount_fallback` uses where the text is too small or too regular to estimate them.
FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)
ROWS_PER_WRITE = 200_000


@dataclass
class Grams:
    """The distinct n-grams of one length. `context` and `suffix` index those one token shorter."""

    context: np.ndarray
    suffix: np.ndarray
    last: np.ndarray
    count: np.ndarray
    probability: np.ndarray
    backoff: np.ndarray


def write_arpa(sentences: Sequence[np.ndarray], vocabulary: Sequence[str], order: int, path: Path) -> None:
    """Estimate a model from sentences of token ids, which index `vocabulary`."""
    tokens = np.concatenate([part for sentence in sentences for part in ([BEGIN], sentence, [END])], dtype=np.int32)
    levels = _count(tokens, len(vocabulary), order)
    _estimate(levels)
    # KenLM gives a token that the text never had the probability of <unk>.
    rows = [np.flatnonzero(level.count) for level in levels]
    rows[0] = np.union1d(rows[0], [UNKNOWN, BEGIN])
    names = pa.array(vocabulary)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("\\data\\\n" + "".join(f"ngram {n}={len(kept)}\n" for n, kept in enumerate(rows, 1)))
        for n, kept in enumerate(rows, 1):
            file.write(f"\n\\{n}-grams:\n")
            for start in range(0, len(kept), ROWS_PER_WRITE):
                file.write(_lines(levels[:n], kept[start : start + ROWS_PER_WRITE], names, n < order))
        file.write("\n\\end\\\n")


def _count(tokens: np.ndarray, size: int, order: int) -> list[Grams]:
    """Count each n-gram by its distinct predecessors, or by occurrences where it can have none."""
    root = np.zeros(size, np.int64)
    levels = [_grams(root, root, np.arange(size), np.bincount(tokens[tokens != BEGIN], minlength=size))]
    ending_at = tokens  # for each position, the index of the n-gram that ends there, or -1
    for _ in range(order - 1):
        ends = np.flatnonzero((ending_at[:-1] >= 0) & (tokens[1:] != BEGIN)) + 1
        keys = ending_at[ends - 1].astype(np.int64) * size + tokens[ends]
        keys, first, index, count = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        suffix = ending_at[ends[first]]
        predecessors = np.bincount(suffix, minlength=len(levels[-1].count))
        levels[-1].count = np.where(predecessors > 0, predecessors, levels[-1].count)
        levels.append(_grams(keys // size, suffix, keys % size, count))
        ending_at = np.full(len(tokens), -1, np.int32)
        ending_at[ends] = index
    return levels


def _grams(context: np.ndarray, suffix: np.ndarray, last: np.ndarray, count: np.ndarray) -> Grams:
    context, suffix, last, count = (column.astype(np.int32) for column in (context, suffix, last, count))
    return Grams(context, suffix, last, count, np.empty(0), np.empty(0))


def _estimate(levels: list[Grams]) -> None:
    lower = np.array([1 / (np.count_nonzero(levels[0].count) + (levels[0].count[UNKNOWN] == 0))])
    for n, level in enumerate(levels):
        discount = _discounts(level.count)[np.minimum(level.count, 3)]
        total = np.bincount(level.context, level.count, len(lower))
        spared = np.bincount(level.context, discount, len(lower))
        backoff = np.divide(spared, total, out=np.ones(len(lower)), where=total > 0)
        lower = (level.count - discount) / total[level.context] + backoff[level.context] * lower[level.suffix]
        level.probability = lower
        if n:
            levels[n - 1].backoff = backoff
    levels[0].probability[BEGIN] = 1.0


def _discounts(counts: np.ndarray) -> np.ndarray:
    """What is taken from a count of 0, 1, 2, and 3 or more (Chen and Goodman, 1998)."""
    seen = np.bincount(np.minimum(counts, 5), minlength=6)
    if seen[1:4].all():
        scale = seen[1] / (seen[1] + 2 * seen[2])
        discounts = np.array([0.0, *(k - (k + 1) * scale * seen[k + 1] / seen[k] for k in (1, 2, 3))])
        if (discounts[1:] > 0).all():
            return discounts
    return np.array(FALLBACK_DISCOUNTS)


def _lines(levels: list[Grams], rows: np.ndarray, names: pa.Array, with_backoff: bool) -> str:
    words, index = [], rows
    for level in reversed(levels):
        words.insert(0, names.take(level.last[index]))
        index = level.context[index]
    columns = [_logarithms(levels[-1].probability[rows]), _join(words, " ")]
    if with_backoff:
        columns.append(_logarithms(levels[-1].backoff[rows]))
    return "\n".join(_join(columns, "\t").to_pylist()) + "\n"


def _logarithms(values: np.ndarray) -> pa.Array:
    return pa.array(np.log10(values).round(5)).cast(pa.string())


def _join(columns: list[pa.Array], separator: str) -> pa.Array:
    return pc.call_function("binary_join_element_wise", [*columns, pa.scalar(separator)])
