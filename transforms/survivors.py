"""What dedup is told about each document, and what it answers."""

import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..text.minhash import SIGNATURE_SIZE

ROW_BITS = 32  # a document is known by its shard's number and, in these low bits, its row
CANDIDATE = np.dtype([("document", "i8"), ("merit", "f4"), ("digest", "u8"), ("signature", "u1", SIGNATURE_SIZE)])
NAME_COLUMNS = ("id", "source", "offset")
CANDIDATE_COLUMNS = (*NAME_COLUMNS, "digest", "signature", "quality_score")

Name = tuple[str, str, int]  # id, source, offset
Duplicate = tuple[int, str, float | None, Name]  # row, reason, similarity, twin


class Candidates(NamedTuple):
    """The documents of one shard that may survive or be duplicates, in the order of their rows."""

    packed: np.ndarray
    names: pa.Table

    @classmethod
    def none(cls) -> "Candidates":
        return cls(np.empty(0, CANDIDATE), pa.table({}))


class Verdicts(NamedTuple):
    """Some or all of dedup's answer for one shard."""

    duplicates: Sequence[Duplicate] = ()
    copies: Sequence[tuple[Name, int]] = ()  # a survivor, and how many duplicates name it

    @classmethod
    def joined(cls, pieces: Iterable["Verdicts"]) -> "Verdicts":
        pieces = list(pieces)
        duplicates = sorted(each for piece in pieces for each in piece.duplicates)
        return cls(duplicates, sorted(each for piece in pieces for each in piece.copies))


def names_in(table: pa.Table) -> list[Name]:
    """Equal sources are one object, which a shuffle pickles once."""
    ids, sources, offsets = (table[name].to_pylist() for name in NAME_COLUMNS)
    return list(zip(ids, map(sys.intern, sources), offsets, strict=True))


def candidates(shard: int, rows: np.ndarray, table: pa.Table, seniority: np.ndarray | int = 0) -> Candidates:
    """Those `rows` of a shard's table of CANDIDATE_COLUMNS. The one of higher merit survives."""
    merit = np.zeros(len(table)) + 2 * seniority
    if "quality_score" in table.column_names:  # rounded, so that another processor's last digits choose alike
        merit += np.nan_to_num(table["quality_score"].to_numpy().round(2))
    signatures = table["signature"].combine_chunks().buffers()[1]
    packed = np.empty(len(rows), CANDIDATE)
    packed["document"], packed["merit"] = shard << ROW_BITS | rows, merit[rows]
    packed["digest"] = table["digest"].to_numpy()[rows]
    packed["signature"] = np.frombuffer(signatures, np.uint8, len(table) * SIGNATURE_SIZE).reshape(len(table), -1)[rows]
    return Candidates(packed, table.select(NAME_COLUMNS).take(rows))


def duplicate_columns(reasons: Sequence[Sequence[str]], duplicates: Sequence[Duplicate | None]) -> dict[str, list]:
    twins = [found[3] if found else (None, None, None) for found in duplicates]
    return {
        "reasons": [[*own, found[1]] if found else own for own, found in zip(reasons, duplicates, strict=True)],
        "duplicate_of": [twin[0] for twin in twins],
        "similarity": [found[2] if found else None for found in duplicates],
        "duplicate_source": [twin[1] for twin in twins],
        "duplicate_offset": [twin[2] for twin in twins],
    }
