"""MinHash LSH in keyed groups. Only packed keys, signatures and ids are shuffled, never text.

Documents with an equal band are linked, and a few rounds merge the links into groups. Each group then
meets on one worker, which walks it from the best document down and compares whole signatures.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import apache_beam as beam
import numpy as np

from ..text.clusters import bucket_links, contract, find_twins
from ..text.minhash import band_keys, rows_per_band
from .packing import Packed, by_key, pack, unpack
from .survivors import CANDIDATE, ROW_BITS, Candidates, Verdicts, names_in

# Each round at least halves a group's diameter. A longer chain is judged in pieces, which can only keep more.
_ROUNDS = 5
# A band travels in 8 bytes: most of its key, and the low bits of its document. A false match costs one comparison.
_LOW_BITS = 24
_LOW = (1 << _LOW_BITS) - 1


class FindDuplicates(beam.PTransform):
    """(shard number, shard) -> (shard number, Verdicts), any number of times for a shard.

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


def _band(shard: tuple[int, Any], load: Callable[[Any], Candidates], rows: int, groups: int) -> Iterator[Any]:
    packed = load(shard[1]).packed
    for high, chosen in by_key(packed["document"] >> _LOW_BITS):
        bands = band_keys(packed["signature"][chosen], rows).view(np.int64)
        words = bands & ~_LOW | (packed["document"][chosen] & _LOW)[:, None]
        for group, piece in pack(((bands & _LOW) % groups).astype(np.int16).ravel(), words.ravel()):
            yield group, (high, piece)


def _link(group: tuple[int, Iterable[tuple[int, bytes]]]) -> np.ndarray:
    pieces = [(high, np.frombuffer(piece, np.int64)) for high, piece in group[1]]
    bands = np.concatenate([words >> _LOW_BITS for _, words in pieces])
    documents = np.concatenate([high << _LOW_BITS | words & _LOW for high, words in pieces])
    return contract(bucket_links(bands, documents))


def _spread(links: np.ndarray, groups: int, to_both_ends: bool) -> Iterator[Packed]:
    """Many bands find the same link, so the first round only weeds those out."""
    homes = (links >> ROW_BITS) % groups
    again = (homes[:, 0] != homes[:, 1]) & to_both_ends
    return pack(np.concatenate((homes[:, 0], homes[again, 1])), np.concatenate((links, links[again])))


def _merge(group: tuple[int, Iterable[bytes]]) -> np.ndarray:
    return contract(unpack(group[1]))


def _send_home(links: np.ndarray) -> Iterator[Packed]:
    leaders = np.unique(links[:, 1])
    members = np.concatenate((links, np.column_stack((leaders, leaders))))
    return pack(members[:, 0] >> ROW_BITS, members)


def _send_signatures(joined: Any, load: Callable[[Any], Candidates], groups: int) -> Iterator[tuple[int, Any]]:
    _, ((shard,), pieces) = joined
    members = unpack(pieces)
    if not len(members):
        return
    members = members[np.argsort(members[:, 1], kind="stable")]
    documents, first = np.unique(members[:, 0], return_index=True)  # each with its smallest leader
    packed, names = load(shard)
    positions, leaders = np.searchsorted(packed["document"], documents), members[first, 1]
    linked = names_in(names.take(positions))
    for key, chosen in by_key((leaders + (leaders >> ROW_BITS)) % groups):
        yield key, (packed[positions[chosen]].tobytes(), pickle.dumps([linked[at] for at in chosen.tolist()]))


def _judge(group: tuple[int, Iterable[Any]], threshold: float) -> Iterator[tuple[int, Verdicts]]:
    pieces = list(group[1])
    packed = np.frombuffer(b"".join(piece[0] for piece in pieces), CANDIDATE)
    names = [name for piece in pieces for name in pickle.loads(piece[1])]
    ranks = list(zip((-packed["merit"]).tolist(), names, packed["document"].tolist(), strict=True))
    order = sorted(range(len(ranks)), key=ranks.__getitem__)
    packed, names = packed[order], [names[at] for at in order]
    signatures, digests = np.ascontiguousarray(packed["signature"]), packed["digest"]
    buckets = np.column_stack((digests, band_keys(signatures, rows_per_band(threshold))))
    twins, similarities = find_twins(signatures, buckets, threshold)
    copies = np.bincount(twins[twins >= 0], minlength=len(twins))
    for shard, own in by_key(packed["document"] >> ROW_BITS):
        losers, copied = own[twins[own] >= 0], own[copies[own] > 0].tolist()
        rows = (packed["document"][losers] - (shard << ROW_BITS)).tolist()
        exact = (digests[losers] == digests[twins[losers]]).tolist()
        reasons = ["duplicate/exact" if each else "duplicate/near" for each in exact]
        found = zip(rows, reasons, similarities[losers].tolist(), [names[at] for at in twins[losers]], strict=True)
        yield shard, Verdicts(list(found), [(names[at], int(copies[at])) for at in copied])
