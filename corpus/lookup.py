"""Finds single rows in a corpus's files, opening the text only of the row groups that hold one."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .places import Place


def rows_where(path: Place, keys: Sequence[str], wanted: Callable[[pa.Table], np.ndarray]) -> Iterator[dict[str, Any]]:
    """`wanted` chooses by the columns `keys`."""
    with path.open("rb") as stored:
        file = pq.ParquetFile(stored, pre_buffer=False)
        for group in range(file.num_row_groups):
            if (chosen := wanted(file.read_row_group(group, keys, use_threads=False))).any():
                yield from file.read_row_group(group, use_threads=False).filter(chosen).to_pylist()


def rows_at(path: Place, offsets: Sequence[int]) -> Iterator[dict[str, Any]]:
    return rows_where(path, ["offset"], lambda keys: np.isin(keys["offset"].to_numpy(), offsets))
