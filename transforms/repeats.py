"""Corpus-wide dedup by exact keys, of URLs and of runs of lines. It comes before the measures."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa
import xxhash

from ..corpus.origins import instant
from ..text.keys import url_key, window_keys, without_windows
from .joining import JoinToShards
from .packing import Packed, by_key, pack, unpack
from .shards import Shard
from .stages import Columns, LineWindows, typed
from .survivors import NAME_COLUMNS, ROW_BITS, Verdicts, names_in

STAGE = "repeats"


@beam.ptransform_fn
def MarkRepeatedUrls(shards: Any, language: str, groups: int) -> Any:
    """Of the captures of one URL, a released one stays, else the newest."""
    losers = shards | beam.FlatMap(_captures, language, groups) | beam.GroupByKey() | beam.FlatMap(_other_captures)
    return shards | JoinToShards(losers) | beam.MapTuple(_with_repeated_urls)


@beam.ptransform_fn
def DropRepeatedLines(shards: Any, windows: LineWindows, language: str, groups: int) -> Any:
    """The first copy in the order of the shards stays, which is the order in which the corpus gained them."""
    keys = shards | beam.FlatMap(_windows, windows, language, groups)
    later = keys | beam.GroupByKey() | beam.FlatMap(_later_windows)
    return shards | JoinToShards(later) | beam.Map(_without_repeats, windows)


def _competing(shard: Shard, language: str, *names: str) -> Iterator[tuple[np.ndarray, pa.Table]]:
    """Row numbers and columns of the documents with text in the corpus's language. No limit bears on them."""
    start, beaten = 0, [duplicate[0] for duplicate in shard.repeated_urls]
    later = next(stage for stage in shard.staged if stage not in ("extract", "language", "lines"))
    for batch in shard.batches(before=later, only=(*names, "language", "text")):
        rows = start + np.arange(len(batch["text"]))
        start += len(rows)
        chosen = np.array([bool(text.strip()) for text in batch["text"].to_pylist()]) & ~np.isin(rows, beaten)
        if language != "any":
            chosen &= batch["language"].to_numpy(zero_copy_only=False) == language
        yield rows[chosen], pa.table(batch).filter(chosen)


def _captures(shard: Shard, language: str, groups: int) -> Iterator[tuple[int, list]]:
    found = defaultdict(list)
    for rows, table in _competing(shard, language, "url", "date", *NAME_COLUMNS):
        columns = table["url"].to_pylist(), table["date"].to_pylist(), shard.seniority(table).tolist(), names_in(table)
        for url, date, seniority, name, row in zip(*columns, rows.tolist(), strict=True):
            if key := url_key(url or ""):
                group = xxhash.xxh3_64_intdigest(key.encode()) % groups
                found[group].append((key, -seniority, -instant(date), name, shard.number, row))
    return iter(found.items())


def _other_captures(group: tuple[int, Iterable[list]]) -> Iterator[tuple[int, Verdicts]]:
    losers = defaultdict(list)
    for _, (kept, *others) in groupby(sorted(each for piece in group[1] for each in piece), itemgetter(0)):
        for *_, shard, row in others:
            losers[shard].append((row, "duplicate/url", None, kept[3]))
    return ((shard, Verdicts(duplicates)) for shard, duplicates in losers.items())


def _with_repeated_urls(shard: Shard, pieces: Iterable[Verdicts]) -> Shard:
    return replace(shard, repeated_urls=Verdicts.joined(pieces).duplicates)


def _windows(shard: Shard, windows: LineWindows, language: str, groups: int) -> Iterator[Packed]:
    """Rows of key, document and place in the document."""
    found = [np.empty((0, 3), np.int64)]
    for rows, table in _competing(shard, language):
        keys = [window_keys(text, windows.size, windows.ignoring) for text in table["text"].to_pylist()]
        counts = np.array(list(map(len, keys)), np.int64)
        hashes = np.array([key for own in keys for key in own], np.uint64).view(np.int64)
        places = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
        found.append(np.column_stack((hashes, (shard.number << ROW_BITS | rows).repeat(counts), places)))
    everything = np.concatenate(found)
    return pack(everything[:, 0] % groups, everything)


def _later_windows(group: tuple[int, Iterable[bytes]]) -> Iterator[Packed]:
    found = unpack(group[1], columns=3)
    found = found[np.lexsort(found.T[::-1])]
    later = found[1:][found[1:, 0] == found[:-1, 0], 1:]
    return pack(later[:, 0] >> ROW_BITS, later)


def _without_repeats(joined: tuple[Any, Any], windows: LineWindows) -> Shard:
    shard, pieces = joined
    later = np.unique(unpack(pieces) - (shard.number << ROW_BITS, 0), axis=0)
    starts, done = {row: later[at, 1].tolist() for row, at in by_key(later[:, 0])}, 0

    def edit(batch: Columns) -> Columns:
        nonlocal done
        texts = enumerate(batch["text"].to_pylist(), done)
        edited = [without_windows(text, starts.get(row, []), windows.size) for row, text in texts]
        done += len(edited)
        columns = typed({"text": [text for text, _ in edited], "duplicate_lines": [count for _, count in edited]})
        return {**columns, "uncleaned_text": batch.get("uncleaned_text", batch["text"])}

    return shard.depending(STAGE, on=xxhash.xxh3_128_hexdigest(later.tobytes())).add(STAGE, edit)
