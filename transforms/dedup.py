"""MinHash LSH in keyed groups. Only packed keys, signatures and ids are shuffled, never text.

Documents with an equal band are linked, and a few rounds merge the links into groups. Each group then
meets on one worker, which walks it from the best document down and compares whole signatures.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import apache_beam as beam
import numpy as np

from ..text.clusters import bucket_links, contract, find_twins
from ..text.minhash import band_keys, rows_per_band
from .survivors import CANDIDATE, ROW_BITS, Candidates, Duplicate, Name

# Each round at least halves a group's diameter. A longer chain is judged in pieces, which can only keep more.
_ROUNDS = 5

Packed = tuple[int, bytes]


class FindDuplicates(beam.PTransform):
    """(shard number, shard) -> (shard number, list of Duplicate), any number of times for a shard.

    `load` gives a shard's Candidates. `groups` is the number of keys that the work is spread over.
    """

    def __init__(self, load: Callable[[Any], Candidates], threshold: float, groups: int) -> None:
        super().__init__()
        self._load, self._threshold, self._groups = load, threshold, groups

    def expand(self, input_or_inputs: Any) -> Any:
        shards, groups = input_or_inputs, self._groups
        links = (
            shards
            | "Band" >> beam.FlatMap(_band, self._load, rows_per_band(self._threshold), groups)
            | "GroupBands" >> beam.GroupByKey()
            | "Link" >> beam.Map(_link)
        )
        for number in range(_ROUNDS if groups > 1 else 0):  # one group has seen every link already
            links = (
                links
                | f"Spread{number}" >> beam.FlatMap(_spread, groups, to_both_ends=number > 0)
                | f"GroupLinks{number}" >> beam.GroupByKey()
                | f"Merge{number}" >> beam.Map(_merge)
            )
        return (
            (shards, links | "SendHome" >> beam.FlatMap(_send_home))
            | "JoinShards" >> beam.CoGroupByKey()
            | "SendSignatures" >> beam.FlatMap(_send_signatures, self._load, groups)
            | "GroupSignatures" >> beam.GroupByKey()
            | "Judge" >> beam.FlatMap(_judge, self._threshold)
        )


def _by_key(keys: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each distinct key, with the positions that hold it."""
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts[1:]), strict=False)


def _pack(keys: np.ndarray, pairs: np.ndarray) -> Iterator[Packed]:
    return ((key, pairs[positions].tobytes()) for key, positions in _by_key(keys))


def _unpack(pieces: Iterable[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(pieces), np.int64).reshape(-1, 2)


def _band(shard: tuple[int, Any], load: Callable[[Any], Candidates], rows: int, groups: int) -> Iterator[Packed]:
    packed = load(shard[1]).packed
    bands = band_keys(np.ascontiguousarray(packed["signature"]), rows).view(np.int64)
    pairs = np.column_stack((bands.ravel(), packed["document"].repeat(bands.shape[1])))
    return _pack((pairs[:, 0] % groups).astype(np.int16), pairs)


def _link(group: tuple[int, Iterable[bytes]]) -> np.ndarray:
    return contract(bucket_links(*_unpack(group[1]).T))


def _spread(links: np.ndarray, groups: int, to_both_ends: bool) -> Iterator[Packed]:
    """Many bands find the same link, so the first round only weeds those out."""
    homes = (links >> ROW_BITS) % groups
    again = (homes[:, 0] != homes[:, 1]) & to_both_ends
    return _pack(np.concatenate((homes[:, 0], homes[again, 1])), np.concatenate((links, links[again])))


def _merge(group: tuple[int, Iterable[bytes]]) -> np.ndarray:
    return contract(_unpack(group[1]))


def _send_home(links: np.ndarray) -> Iterator[Packed]:
    leaders = np.unique(links[:, 1])
    members = np.concatenate((links, np.column_stack((leaders, leaders))))
    return _pack(members[:, 0] >> ROW_BITS, members)


def _send_signatures(joined: Any, load: Callable[[Any], Candidates], groups: int) -> Iterator[tuple[int, Any]]:
    _, ((shard,), pieces) = joined
    members = np.unique(_unpack(pieces), axis=0)
    if not len(members):
        return
    documents, first = np.unique(members[:, 0], return_index=True)
    packed, names = load(shard)
    positions = np.searchsorted(packed["document"], documents)
    leaders = members[first, 1]
    for key, chosen in _by_key((leaders + (leaders >> ROW_BITS)) % groups):
        yield key, (packed[positions[chosen]].tobytes(), *_pack_names([names[at] for at in positions[chosen]]))


def _pack_names(names: list[Name]) -> tuple[list[str], list[tuple[str, int, int]]]:
    """A source's long path travels once, not with each document."""
    sources = {source: number for number, source in enumerate(dict.fromkeys(name[1] for name in names))}
    return list(sources), [(id, sources[source], offset) for id, source, offset in names]


def _judge(group: tuple[int, Iterable[Any]], threshold: float) -> Iterator[tuple[int, list[Duplicate]]]:
    pieces = list(group[1])
    packed = np.frombuffer(b"".join(piece[0] for piece in pieces), CANDIDATE)
    names = [(id, sources[source], offset) for _, sources, short in pieces for id, source, offset in short]
    ranks = list(zip((-packed["merit"]).tolist(), names, packed["document"].tolist(), strict=True))
    order = sorted(range(len(ranks)), key=ranks.__getitem__)
    packed = packed[order]
    signatures, digests = np.ascontiguousarray(packed["signature"]), packed["digest"]
    buckets = np.column_stack((digests, band_keys(signatures, rows_per_band(threshold))))
    twins, similarities = find_twins(signatures, buckets, threshold)
    losers = np.flatnonzero(twins >= 0)
    for shard, positions in _by_key(packed["document"][losers] >> ROW_BITS):
        own = losers[positions]
        rows = packed["document"][own] - (shard << ROW_BITS)
        exact = digests[own] == digests[twins[own]]
        twin_names = [names[order[twin]] for twin in twins[own]]
        yield shard, list(zip(rows.tolist(), exact.tolist(), similarities[own].tolist(), twin_names, strict=True))
