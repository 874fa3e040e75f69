"""Arrays cut into one piece for each key, which a shuffle moves far faster than single elements."""

from collections.abc import Iterable, Iterator

import numpy as np

Packed = tuple[int, bytes]


def by_key(keys: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each distinct key, with the positions that hold it."""
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    starts = np.flatnonzero(np.concatenate(([True], ordered[1:] != ordered[:-1])))[: len(keys)]
    return zip(ordered[starts].tolist(), np.split(order, starts[1:]), strict=False)


def pack(keys: np.ndarray, rows: np.ndarray) -> Iterator[Packed]:
    return ((key, rows.take(positions, axis=0).tobytes()) for key, positions in by_key(keys))


def unpack(pieces: Iterable[bytes], columns: int = 2) -> np.ndarray:
    return np.frombuffer(b"".join(pieces), np.int64).reshape(-1, columns)
