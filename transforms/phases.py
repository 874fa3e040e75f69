"""The phases of a build, as transforms over shards."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

import apache_beam as beam
from apache_beam.pvalue import AsList

from ..corpus.errors import CrawlsiftError
from ..corpus.folder import CorpusFolder
from ..corpus.manifest import Provenance, PublishedShard
from .dedup import FindDuplicates
from .electra_stage import AskElectra
from .extraction import Extract
from .policy import Policy
from .publish import publish, shard_candidates
from .shards import Shard
from .stages import Stage


@beam.ptransform_fn
def Deal(pipeline: Any, items: Sequence[Any]) -> Any:
    """The local runner deals keys to its workers in turn and never rebalances, so give the largest items first."""
    return (
        pipeline
        | beam.Create(list(enumerate(items)), reshuffle=False).with_output_types(tuple[int, Any])
        | beam.GroupByKey()
        | beam.FlatMap(lambda group: group[1])
    )


@beam.ptransform_fn
def ExtractShards(shards: Any, extract: Extract) -> Any:
    return shards | beam.Map(Shard.extract, extract)


@beam.ptransform_fn
def MeasureShards(shards: Any, stages: Mapping[str, Stage]) -> Any:
    for name, stage in stages.items():
        shards |= name >> beam.Map(Shard.add, name, stage)
    return shards


@beam.ptransform_fn
def ScoreShards(shards: Any, stage: AskElectra) -> Any:
    from .electra import RunElectra

    return shards | RunElectra(stage, lambda shard, compute: shard.add("electra", compute))


@beam.ptransform_fn
def DedupShards(shards: Any, policy: Policy, threshold: float, groups: int) -> Any:
    load = partial(shard_candidates, policy=policy)
    return shards | beam.Map(_numbered) | FindDuplicates(load, threshold, groups)


@beam.ptransform_fn
def PublishShards(shards: Any, duplicates: Any, policy: Policy) -> Any:
    return (shards | beam.Map(_numbered), duplicates) | beam.CoGroupByKey() | beam.Map(_publish, policy)


@beam.ptransform_fn
def Commit(published: Any, folder: CorpusFolder, build: Provenance, unreadable: dict[str, str], tolerated: int) -> Any:
    everything = AsList(published)
    return published.pipeline | beam.Impulse() | beam.Map(_commit, everything, folder, build, unreadable, tolerated)


def _numbered(shard: Shard) -> tuple[int, Any]:
    return shard.number, shard


def _publish(joined: Any, policy: Policy) -> Any:
    _, ((shard,), found) = joined
    return shard if shard.failure else publish(shard, policy, chain.from_iterable(found))


def _commit(
    _: bytes, outcomes: list, folder: CorpusFolder, build: Provenance, unreadable: dict[str, str], tolerated: int
) -> None:
    failed = {shard.unit.input.path: str(shard.failure) for shard in outcomes if isinstance(shard, Shard)}
    unreadable = dict(sorted((unreadable | failed).items()))
    if len(unreadable) > tolerated:
        raise CrawlsiftError(
            "\n".join(unreadable.values())
            + "\nNothing was published. The work on the other inputs is saved: mend or leave out these files and "
            f"run again, or pass over them with --set tolerate_unreadable={len(unreadable)}."
        )
    shards = [shard for shard in outcomes if isinstance(shard, PublishedShard)]
    folder.commit(sorted(shards, key=lambda shard: (shard.unit.input.path, shard.unit.start)), build, unreadable)
