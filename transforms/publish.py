"""From a shard's staged columns to its candidates for dedup, and to its files in the corpus."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..corpus.files import atomically, checksum, name_for
from ..corpus.ledger import Ledger
from ..corpus.manifest import PublishedFile, PublishedShard
from ..corpus.schema import COPIES, SCHEMA
from .shards import Shard
from .survivors import CANDIDATE_COLUMNS, Candidates, Duplicate, Name, Verdicts, candidates
from .verdicts import corpus_rows


def shard_candidates(shard: Shard) -> Candidates:
    """A document that is dirty for another reason is no candidate, so it displaces nothing."""
    table = shard.table(*CANDIDATE_COLUMNS, "reasons")
    if table is None:
        return Candidates.none()
    eligible = ~_is_dirty(table)
    eligible[[duplicate[0] for duplicate in shard.repeated_urls]] = False
    return candidates(shard.number, np.flatnonzero(eligible), table, shard.seniority(table))


def publish(shard: Shard, verdicts: Verdicts) -> PublishedShard:
    """Write the shard's files where they wait for the commit, unless the corpus has them already."""
    by_row = {duplicate[0]: duplicate for duplicate in (*shard.repeated_urls, *verdicts.duplicates)}
    name, old = _name(shard, by_row), shard.part.released
    if old and old.name == name and shard.folder.holds(*filter(None, (old.clean, old.dirty))):
        ledger, files = old.ledger, {"clean": old.clean, "dirty": old.dirty}
    else:
        ledger, files = _write_partitions(shard, name, by_row)
    return PublishedShard(
        number=shard.number,
        name=name,
        unit=shard.unit,
        key=shard.part.key,
        staged=shard.staged,
        input_checksum=shard.reading.input_checksum,
        ledger=ledger,
        copies=_write_copies(shard, verdicts.copies) if verdicts.copies else None,
        **files,
    )


def _name(shard: Shard, duplicates: Mapping[int, Duplicate]) -> str:
    """By the reasons and not by the limits, so a new limit rewrites only the shards where it changes a verdict."""
    reasons = checksum(shard.path("judge")) if shard.reading.ledger.documents else None
    return name_for(shard.unit.input.path, shard.staged | {"judge": reasons}, duplicates, SCHEMA.names)


def _write_partitions(shard: Shard, name: str, duplicates: Mapping[int, Duplicate]) -> tuple[Ledger, dict]:
    counts, reasons, writers = Counter(), Counter(), {}
    with ExitStack() as stack:
        for table in _rows(shard, duplicates):
            reasons.update(table["reasons"].combine_chunks().flatten().to_pylist())
            for partition, rows in _partitions(table):
                if partition not in writers:
                    path = stack.enter_context(atomically(shard.folder.unpublished(_path(partition, name))))
                    writers[partition] = stack.enter_context(_writer(str(path), SCHEMA))
                writers[partition].write_table(rows)
                counts[partition] += len(rows)
    files = {partition: shard.folder.describe(_path(partition, name), rows) for partition, rows in counts.items()}
    return shard.reading.ledger.model_copy(update={**counts, "reasons": dict(reasons)}), files


def _write_copies(shard: Shard, copies: Sequence[tuple[Name, int]]) -> PublishedFile:
    path, old = _path("copies", name_for(copies)), shard.part.released and shard.part.released.copies
    if old and old.path == path and shard.folder.holds(old):
        return old
    columns = list(zip(*((*name, count) for name, count in copies), strict=True))
    with atomically(shard.folder.unpublished(path)) as partial, _writer(str(partial), COPIES) as writer:
        writer.write_table(pa.table(columns, schema=COPIES))
    return shard.folder.describe(path, len(copies))


def _path(table: str, name: str) -> str:
    return f"{table}/part-{name}.parquet"


def _writer(path: str, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(path, schema, compression="zstd", use_dictionary=False, write_statistics=False)


def _rows(shard: Shard, duplicates: Mapping[int, Duplicate]) -> Iterator[pa.Table]:
    start = 0
    for batch in shard.batches():
        end = start + len(batch["text"])
        yield corpus_rows(batch, list(map(duplicates.get, range(start, end))))
        start = end


def _is_dirty(table: pa.Table) -> np.ndarray:
    return table["reasons"].combine_chunks().value_lengths().to_numpy() > 0


def _partitions(table: pa.Table) -> Iterator[tuple[str, pa.Table]]:
    dirty = _is_dirty(table)
    for partition, chosen in (("clean", ~dirty), ("dirty", dirty)):
        if chosen.any():
            yield partition, table if chosen.all() else table.filter(chosen)
