"""From a shard's staged columns to its candidates for dedup, and to its clean and dirty files."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..corpus.files import atomically, checksum, name_for
from ..corpus.manifest import PublishedFile, PublishedShard
from ..corpus.schema import SCHEMA
from .policy import Policy
from .shards import Shard
from .stages import Columns, typed
from .survivors import CANDIDATE_COLUMNS, Candidates, Duplicate, candidates, duplicate_columns, merit_of

_RELEASED = 10.0  # outranks any score


def shard_candidates(shard: Shard, policy: Policy) -> Candidates:
    """A document that is dirty for another reason is no candidate, so it displaces nothing."""
    batches, eligible, merits = [], [], []
    for batch in shard.batches():
        batches.append(pa.record_batch({name: batch[name] for name in CANDIDATE_COLUMNS}))
        eligible += [not reasons for reasons in policy.reasons(batch)]
        merits.append(merit_of(batch))
    if not batches:
        return Candidates.none()
    table, merit = pa.Table.from_batches(batches), np.concatenate(merits)
    if shard.released and shard.released.clean and (path := shard.folder.root / shard.released.clean.path).exists():
        released = pq.ParquetFile(path).read(columns=["offset"])["offset"]
        merit[np.isin(table["offset"].to_numpy(), released.to_numpy())] = _RELEASED
    return candidates(shard.number, np.flatnonzero(eligible), merit, table)


def publish(shard: Shard, policy: Policy, duplicates: Iterable[Duplicate]) -> PublishedShard:
    """Write the shard's files where they wait for the commit, unless the corpus has them already."""
    by_row = dict(sorted((duplicate[0], duplicate) for duplicate in duplicates))
    name = name_for(shard.staged, policy, by_row, SCHEMA.names)
    old = shard.released
    if old and old.name == name and all((shard.folder.root / file.path).exists() for file in old.files):
        return old
    counts, reasons, writers = Counter(), Counter(), {}
    with ExitStack() as stack:
        for table in _judged(shard, policy, by_row):
            reasons.update(table["reasons"].combine_chunks().flatten().to_pylist())
            for partition, rows in _partitions(table):
                if partition not in writers:
                    path = stack.enter_context(atomically(shard.folder.unpublished(_path(partition, name))))
                    writers[partition] = stack.enter_context(_writer(str(path)))
                writers[partition].write_table(rows)
                counts[partition] += len(rows)
    files = {partition: _describe(shard, _path(partition, name), rows) for partition, rows in counts.items()}
    ledger = shard.ledger.model_copy(update={**counts, "reasons": dict(reasons)})
    return PublishedShard(name=name, unit=shard.unit, staged=list(shard.staged.values()), ledger=ledger, **files)


def _path(partition: str, name: str) -> str:
    return f"{partition}/part-{name}.parquet"


def _writer(path: str) -> pq.ParquetWriter:
    return pq.ParquetWriter(path, SCHEMA, compression="zstd", use_dictionary=False, write_statistics=False)


def _describe(shard: Shard, path: str, rows: int) -> PublishedFile:
    return PublishedFile(path=path, rows=rows, sha256=checksum(shard.folder.unpublished(path)))


def _judged(shard: Shard, policy: Policy, duplicates: Mapping[int, Duplicate]) -> Iterator[pa.Table]:
    start = 0
    for batch in shard.batches():
        end = start + len(batch["text"])
        yield judged_table(batch, policy, [duplicates.get(row) for row in range(start, end)])
        start = end


def judged_table(batch: Columns, policy: Policy, duplicates: list[Duplicate | None]) -> pa.Table:
    """The batch as rows of the corpus."""
    columns = {**batch, **policy(batch)}
    columns |= typed(duplicate_columns(columns["reasons"].to_pylist(), duplicates))
    arrays = [columns.get(field.name) or pa.nulls(len(duplicates), field.type) for field in SCHEMA]
    return pa.Table.from_arrays(arrays, schema=SCHEMA)


def _partitions(table: pa.Table) -> Iterator[tuple[str, pa.Table]]:
    dirty = table["reasons"].combine_chunks().value_lengths().to_numpy() > 0
    for partition, chosen in (("clean", ~dirty), ("dirty", dirty)):
        if chosen.any():
            yield partition, table if chosen.all() else table.filter(chosen)
