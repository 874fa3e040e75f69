"""Staged files: one Arrow file for each stage of each unit, aligned batch for batch and row for row."""

import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

import pyarrow as pa
from pydantic import BaseModel

from .files import atomically
from .ledger import Ledger
from .places import Place

_WRITE = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
_ENDING = b"ARROW1"


class Reading(BaseModel):
    """What reading a unit found, besides its documents."""

    ledger: Ledger
    input_checksum: str | None = None


def is_whole(path: Place) -> bool:
    """We write a file whole or not at all, but a copy of the corpus can be cut short."""
    try:
        with _open_file(path) as file:
            start = file.size() - len(_ENDING)
            return start > 0 and file.read_at(len(_ENDING), start) == _ENDING
    except FileNotFoundError:
        return False


def write_extracted(path: Place, schema: pa.Schema, batches: Iterable[pa.RecordBatch], reading: Reading) -> None:
    started = time.monotonic()
    _write(path, schema, batches, lambda: {"reading": reading.model_dump_json(), **_time_since(started)})


def write_columns(path: Place, columns: Iterable[Mapping[str, pa.Array]], timed: bool = True) -> None:
    """There must be at least one batch of columns. Without `timed`, the same columns give the same bytes."""
    started, batches = time.monotonic(), map(pa.RecordBatch.from_pydict, columns)
    first = next(batches)
    _write(path, first.schema, chain([first], batches), lambda: _time_since(started if timed else None))


def read_reading(path: Place) -> Reading:
    return Reading.model_validate_json(_notes(path)[b"reading"])


def read_seconds(path: Place) -> float:
    """That its stage took."""
    return float(_notes(path)[b"seconds"])


def _time_since(started: float | None) -> dict[str, str]:
    return {"seconds": f"{time.monotonic() - started if started else 0:.4f}"}


def _write(path: Place, schema: pa.Schema, batches: Iterable[pa.RecordBatch], notes: Callable[[], dict]) -> None:
    """The notes are known only once the batches are done, so they ride on a last, empty one."""
    with atomically(path) as partial, pa.ipc.new_file(str(partial), schema, options=_WRITE) as writer:
        for batch in batches:
            writer.write_batch(batch)
        writer.write_batch(pa.RecordBatch.from_pylist([], schema), custom_metadata=notes())


def _notes(path: Place) -> Mapping[bytes, bytes]:
    with _open_file(path) as file:
        reader = _open(file, fields=[0])
        return reader.get_batch_with_custom_metadata(reader.num_record_batches - 1).custom_metadata


def read_columns(paths: Sequence[Place], only: Collection[str] | None = None) -> Iterator[dict[str, pa.Array]]:
    """The files side by side, a batch at a time. A later file's column replaces an earlier one's."""
    with ExitStack() as stack:
        files = [stack.enter_context(_open_file(path)) for path in paths]
        readers = [_open(file) for file in files]
        count = readers[0].num_record_batches - 1
        last = {name: (file, at) for file, reader in enumerate(readers) for at, name in enumerate(reader.schema.names)}
        wanted = [place for name, place in last.items() if not only or name in only]
        fields = [sorted(at for file, at in wanted if file == number) for number in range(len(files))]
        readers = [_open(file, own) for file, own in zip(files, fields, strict=True) if own]
        for number in range(count):
            batches = [reader.get_batch(number) for reader in readers]
            yield {name: batch[name] for batch in batches for name in batch.schema.names}


def _open_file(path: Place) -> pa.NativeFile:
    return pa.OSFile(os.fsencode(path)) if isinstance(path, Path) else path.open("rb")


def _open(file: pa.NativeFile, fields: list[int] | None = None) -> pa.ipc.RecordBatchFileReader:
    return pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False, included_fields=fields))
