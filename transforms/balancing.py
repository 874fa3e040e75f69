"""Cuts the larger of two sets to the token count of the smaller, without moving any text.

Each document has a rank by a seeded hash, and a set keeps its ranks up to a cut. A histogram of tokens by rank finds
the bucket that holds the cut, and only the documents near it are then gathered to fill the count.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import apache_beam as beam
import numpy as np
from apache_beam.pvalue import AsDict

from ..corpus.errors import CrawlsiftError

# In the order of sorting. `place` tells apart the documents of equal rank.
TICKET = np.dtype([("rank", np.uint64), ("place", np.int64), ("tokens", np.int64)])
_BUCKET_BITS = 12
_SPARE_TOKENS = 1_000_000  # looked at past the cut, to fill the room that a long document would leave

Cut = tuple[int, np.ndarray]  # the first bucket that is not kept whole, and the places that are kept from there on


@beam.ptransform_fn
def FindCuts(tickets: Any, pairs: Mapping[str, str]) -> Any:
    """From (set, array of TICKET) to (set, Cut) for the larger set of each pair."""
    histograms = tickets | beam.MapTuple(_histogram) | beam.CombinePerKey(sum)
    gaps = tickets.pipeline | beam.Impulse() | beam.FlatMap(_gaps, AsDict(histograms), pairs)
    near = tickets | beam.FlatMap(_in_gap, AsDict(gaps)) | beam.GroupByKey()
    return near | beam.Map(_cut, AsDict(gaps))


def within(tickets: np.ndarray, cut: Cut) -> np.ndarray:
    return tickets[(_buckets(tickets) < cut[0]) | np.isin(tickets["place"], cut[1])]


def _buckets(tickets: np.ndarray) -> np.ndarray:
    return (tickets["rank"] >> np.uint64(64 - _BUCKET_BITS)).astype(np.intp)


def _histogram(name: str, tickets: np.ndarray) -> tuple[str, Any]:
    return name, np.bincount(_buckets(tickets), tickets["tokens"], 1 << _BUCKET_BITS).astype(np.int64)


def _gaps(_: bytes, histograms: Mapping[str, Any], pairs: Mapping[str, str]) -> Iterator[tuple[str, Any]]:
    """For each set that is too large: the first and last bucket of its gap, and the tokens it may take from there."""
    for number, pair in enumerate(pairs.items()):
        totals = {name: int(np.sum(histograms.get(name, 0))) for name in pair}
        smaller, larger = sorted(pair, key=totals.__getitem__)
        if number == 0 and not totals[smaller]:
            raise CrawlsiftError(f"The {smaller} set has no tokens, so there is nothing to balance.")
        if totals[smaller] < totals[larger]:
            reached = np.cumsum(histograms[larger])
            first = int(np.searchsorted(reached, totals[smaller], side="right"))
            last = int(np.searchsorted(reached, reached[first] + _SPARE_TOKENS))
            yield larger, (first, last, totals[smaller] - int(reached[first] - histograms[larger][first]))


def _in_gap(named: tuple[str, Any], gaps: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    name, tickets = named
    if name in gaps:
        first, last, _ = gaps[name]
        yield name, tickets[(first <= _buckets(tickets)) & (_buckets(tickets) <= last)]


def _cut(group: tuple[str, Iterable[Any]], gaps: Mapping[str, Any]) -> tuple[str, Any]:
    """Takes, by rank, each document that fits, and then the shortest other if that brings the counts closer."""
    name, tickets = group[0], np.sort(np.concatenate(list(group[1])))
    (first, _, room), taken, passed = gaps[name], [], []
    for _, place, tokens in tickets.tolist():
        if tokens <= room:
            taken.append(place)
            room -= tokens
        else:
            passed.append((tokens, place))
    tokens, place = min(passed)
    return name, (first, np.array([*taken, place] if tokens < 2 * room else taken, np.int64))
