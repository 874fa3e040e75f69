"""What dedup is told about each document, and what it answers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..text.minhash import SIGNATURE_SIZE
from .stages import Columns

ROW_BITS = 32  # a document is known by its shard's number and, in these low bits, its row
CANDIDATE = np.dtype([("document", "i8"), ("merit", "f4"), ("digest", "u8"), ("signature", "u1", SIGNATURE_SIZE)])
CANDIDATE_COLUMNS = ("id", "source", "offset", "digest", "signature")

Name = tuple[str, str, int]  # id, source, offset
Duplicate = tuple[int, bool, float, Name]  # row, whether the copy is exact, similarity, twin


class Candidates(NamedTuple):
    """The documents of one shard that may survive or be duplicates, in the order of their rows."""

    packed: np.ndarray
    names: list[Name]

    @classmethod
    def none(cls) -> "Candidates":
        return cls(np.empty(0, CANDIDATE), [])


def merit_of(batch: Columns) -> np.ndarray:
    """The higher survives. Rounded, so that another processor's last digits choose the same survivor."""
    if "quality_score" not in batch:
        return np.zeros(len(batch["id"]))
    return np.nan_to_num(batch["quality_score"].to_numpy(zero_copy_only=False).round(2))


def candidates(shard: int, rows: np.ndarray, merit: np.ndarray, table: pa.Table) -> Candidates:
    """Those `rows` of a shard's table of CANDIDATE_COLUMNS."""
    chosen = table.take(rows)
    packed = np.empty(len(rows), CANDIDATE)
    packed["document"], packed["merit"] = shard << ROW_BITS | rows, merit[rows]
    packed["digest"] = chosen["digest"].to_numpy()
    packed["signature"] = np.frombuffer(b"".join(chosen["signature"].to_pylist()), np.uint8).reshape(-1, SIGNATURE_SIZE)
    names = zip(*(chosen[name].to_pylist() for name in ("id", "source", "offset")), strict=True)
    return Candidates(packed, list(names))


def duplicate_columns(reasons: Sequence[Sequence[str]], duplicates: Sequence[Duplicate | None]) -> dict[str, list]:
    twins = [found[3] if found else (None, None, None) for found in duplicates]
    added = [["duplicate/exact" if found[1] else "duplicate/near"] if found else [] for found in duplicates]
    return {
        "reasons": [[*own, *more] for own, more in zip(reasons, added, strict=True)],
        "duplicate_of": [twin[0] for twin in twins],
        "similarity": [found[2] if found else None for found in duplicates],
        "duplicate_source": [twin[1] for twin in twins],
        "duplicate_offset": [twin[2] for twin in twins],
    }
