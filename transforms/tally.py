"""The statistics of a report, gathered by a combiner in bounded memory."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..corpus.schema import NUMBERS
from ..corpus.staging import read_seconds
from .picks import Documents, Limits
from .shards import Shard
from .survivors import Verdicts

# The funnel's steps, and the reasons of each. Any other reason belongs to the one before the last.
STEPS = {
    "with text": ("extraction", "blocked"),
    "in the language": ("language",),
    "within the rules": ("length", "words", "symbols", "lines", "repetition"),
    "passed by the scorers": ("quality", "perplexity"),
    "matching no list": (),
    "without duplicates": ("duplicate",),
}
MOST_NAMES = 20_000  # of hosts, say; beyond it the rarest are forgotten
_ROWS_AT_A_TIME = 50_000
_HOST = re.compile(r"(?:[^?#]*@)?(?:www\.)?(\[[^]]{1,45}]|[^?#:]{0,253})")


@dataclass
class Tally:
    counts: defaultdict[str, Counter] = field(default_factory=lambda: defaultdict(Counter))  # by what is counted
    picks: list[pa.Table] = field(default_factory=list)
    waiting: list[pa.Table] = field(default_factory=list)  # small shards are cheaper to count together
    last_judged: float = 0


class TallyShards(beam.CombineFn):
    """Of each shard with the pieces of its Verdicts."""

    def __init__(self, limits: Limits) -> None:
        super().__init__()
        self._limits = limits

    def create_accumulator(self, *args: Any, **kwargs: Any) -> Tally:
        return Tally()

    def add_input(self, mutable_accumulator: Tally, element: tuple[Shard, Any], *args: Any, **kwargs: Any) -> Tally:
        tally, (shard, pieces) = mutable_accumulator, element
        if shard.failure:
            return tally
        stages = shard.staged if shard.reading.ledger.documents else ["extract"]
        tally.counts["seconds"].update({stage: read_seconds(shard.path(stage)) for stage in stages})
        tally.last_judged = max(tally.last_judged, shard.path(list(stages)[-1]).stat().st_mtime_ns / 1e9)
        if (rows := _rows(shard, Verdicts.joined(pieces))) is not None:
            tally.waiting.append(rows)
        return self.compact(tally) if sum(map(len, tally.waiting)) > _ROWS_AT_A_TIME else tally

    def merge_accumulators(self, accumulators: Iterable[Tally], *args: Any, **kwargs: Any) -> Tally:
        merged = Tally()
        for tally in accumulators:
            for name, counts in tally.counts.items():
                merged.counts[name].update(counts)
            merged.picks += tally.picks
            merged.waiting += tally.waiting
            merged.last_judged = max(merged.last_judged, tally.last_judged)
            self.compact(merged)
        return merged

    def compact(self, accumulator: Tally, *args: Any, **kwargs: Any) -> Tally:
        tally = accumulator
        if tally.waiting:
            documents = Documents(pa.concat_tables(tally.waiting).combine_chunks())
            _count(documents, tally.counts)
            tally.picks.append(documents.picks(self._limits).drop_columns("url"))
            tally.waiting = []
        if len(tally.picks) > 1:
            tally.picks = [Documents(pa.concat_tables(tally.picks).combine_chunks()).picks(self._limits)]
        for kind in ("host", "tld", "language"):
            if len(seen := tally.counts[kind]) > 2 * MOST_NAMES:
                tally.counts[kind], clean = Counter(dict(seen.most_common(MOST_NAMES))), tally.counts[f"clean {kind}"]
                tally.counts[f"clean {kind}"] = Counter({name: clean[name] for name in tally.counts[kind]})
                tally.counts["forgotten"][kind] += 1
        return tally

    def extract_output(self, accumulator: Tally, *args: Any, **kwargs: Any) -> Tally:
        return self.compact(accumulator)


def _rows(shard: Shard, verdicts: Verdicts) -> pa.Table | None:
    if (table := shard.table("url", "offset", "language", "reasons", *NUMBERS)) is None:
        return None
    offsets, count = table["offset"].to_numpy(), len(table)
    copies = np.zeros(count, np.int64)
    copies[np.searchsorted(offsets, [name[2] for name, _ in verdicts.copies])] = [each[1] for each in verdicts.copies]
    added = {
        "reasons": _with_duplicates(table["reasons"].combine_chunks(), [*shard.repeated_urls, *verdicts.duplicates]),
        "shard": np.full(count, shard.number),
        "draw": np.random.default_rng(int(shard.part.key, 16)).random(count),
        "copies": copies,
    }
    return pa.table(
        {"language": pa.nulls(count, pa.string())} | dict(zip(table.column_names, table.columns, strict=True)) | added
    )


def _with_duplicates(reasons: pa.Array, duplicates: list) -> pa.Array:
    positions = np.arange(len(reasons))
    rows = [duplicate[0] for duplicate in duplicates]
    positions[rows] = len(reasons) + np.arange(len(rows))
    own = reasons.take(pa.array(rows, pa.int64())).to_pylist()
    longer = pa.array([[*earlier, found[1]] for earlier, found in zip(own, duplicates, strict=True)], reasons.type)
    return pa.concat_arrays([reasons, longer]).take(positions)


def _count(documents: Documents, counts: defaultdict[str, Counter]) -> None:
    words, lost_at = np.nan_to_num(documents.values("words")), np.full(len(documents.table), len(STEPS))
    for reason, rows in documents.having.items():
        counts["alone"][reason] += int((documents.reason_counts[rows] == 1).sum())
        counts["reason words"][reason] += int(words[rows].sum())
        steps = (step for step, stages in enumerate(STEPS.values()) if reason.partition("/")[0] in stages)
        lost_at[rows] = np.minimum(lost_at[rows], next(steps, len(STEPS) - 2))
    for step, name in enumerate(("documents", *STEPS)):
        counts["documents"][name] += int((lost_at >= step).sum())
        counts["words"][name] += int(words[lost_at >= step].sum())
    counts["documents"]["contenders"] += int(documents.contenders.sum())
    clean = documents.reason_counts == 0
    for authority, seen, kept in _by_name(_authorities(documents.table["url"]), documents.contenders, clean):
        if (found := _HOST.match(authority.lower())) and (host := found[1].rstrip(".")):
            _add(counts, "host", host, seen, kept)
            _add(counts, "tld", host.rpartition(".")[2], seen, kept)
    for language, seen, kept in _by_name(documents.table["language"].combine_chunks(), np.ones_like(clean), clean):
        _add(counts, "language", language, seen, kept)


def _add(counts: defaultdict[str, Counter], kind: str, name: str, seen: int, kept: int) -> None:
    counts[kind][name] += seen
    counts[f"clean {kind}"][name] += kept


def _authorities(urls: pa.ChunkedArray) -> pa.Array:
    """What lies between `//` and the next slash. A regular expression would take ten times as long."""
    parts = pc.call_function("split_pattern", [urls.combine_chunks()], pc.SplitPatternOptions("/", max_splits=3))
    offsets, is_empty = parts.offsets.to_numpy(), pc.call_function("binary_length", [parts.values]).to_numpy() == 0
    starts, counts = offsets[:-1], np.diff(offsets)
    has_scheme = (counts > 2) & np.append(is_empty, [False, False])[starts + 1]
    return parts.values.take(pa.array(starts + 2 * has_scheme, mask=counts == 0))


def _by_name(names: pa.Array, seen: np.ndarray, clean: np.ndarray) -> Iterator[tuple[str, int, int]]:
    found = names.dictionary_encode(null_encoding="encode")
    counts = (np.bincount(found.indices.to_numpy()[rows], minlength=len(found.dictionary)) for rows in (seen, clean))
    rows = zip(found.dictionary.to_pylist(), *(each.tolist() for each in counts), strict=True)
    return (row for row in rows if row[0] and row[1])
