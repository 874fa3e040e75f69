"""Staged files: one Arrow file for each stage of each unit, aligned batch for batch and row for row."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

import pyarrow as pa

from .files import atomically
from .ledger import Ledger

_WRITE = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
_READ = pa.ipc.IpcReadOptions(use_threads=False)


def write_extracted(path: Path, schema: pa.Schema, batches: Iterable[pa.RecordBatch], ledger: Ledger) -> None:
    """The ledger is complete only once the batches are, so it rides on a last, empty one."""
    with atomically(path) as partial, pa.ipc.new_file(str(partial), schema, options=_WRITE) as writer:
        for batch in batches:
            writer.write_batch(batch)
        last = pa.RecordBatch.from_pylist([], schema)
        writer.write_batch(last, custom_metadata={"ledger": ledger.model_dump_json()})


def read_ledger(path: Path) -> Ledger:
    with pa.OSFile(str(path)) as file:
        reader = pa.ipc.open_file(file, options=_READ)
        last = reader.get_batch_with_custom_metadata(reader.num_record_batches - 1)
        return Ledger.model_validate_json(last.custom_metadata[b"ledger"])


def write_columns(path: Path, columns: Iterable[Mapping[str, pa.Array]]) -> None:
    """There must be at least one batch of columns."""
    batches = map(pa.RecordBatch.from_pydict, columns)
    first = next(batches)
    with atomically(path) as partial, pa.ipc.new_file(str(partial), first.schema, options=_WRITE) as writer:
        for batch in chain([first], batches):
            writer.write_batch(batch)


def read_columns(paths: Sequence[Path]) -> Iterator[dict[str, pa.Array]]:
    """The files side by side, a batch at a time. A later file's column replaces an earlier one's."""
    with ExitStack() as stack:
        readers = [pa.ipc.open_file(stack.enter_context(pa.OSFile(str(path))), options=_READ) for path in paths]
        for number in range(readers[0].num_record_batches - 1):
            batches = [reader.get_batch(number) for reader in readers]
            yield {name: batch[name] for batch in batches for name in batch.schema.names}
