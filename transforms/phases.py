"""The phases of a build, as transforms over shards."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import apache_beam as beam
from apache_beam.pvalue import AsList

from ..corpus.errors import UnreadableInputError
from ..corpus.folder import CorpusFolder
from ..corpus.manifest import Provenance
from .dedup import FindDuplicates
from .electra_stage import AskElectra
from .extraction import Extract
from .joining import JoinToShards, numbered
from .publish import publish, shard_candidates
from .shards import Shard
from .stages import Stage
from .survivors import Verdicts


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
def RunShardStages(shards: Any, stages: Mapping[str, Stage]) -> Any:
    for name, stage in stages.items():
        shards |= name >> beam.Map(Shard.add, name, stage)
    return shards


@beam.ptransform_fn
def ScoreShards(shards: Any, stage: AskElectra) -> Any:
    from .electra import RunElectra

    return shards | RunElectra(stage, lambda shard, compute: shard.add("electra", compute))


@beam.ptransform_fn
def DedupShards(shards: Any, threshold: float, groups: int) -> Any:
    """Each shard, with the pieces of its Verdicts."""
    return shards | JoinToShards(shards | beam.Map(numbered) | FindDuplicates(shard_candidates, threshold, groups))


@beam.ptransform_fn
def PublishShards(judged: Any) -> Any:
    return judged | beam.MapTuple(_publish)


@beam.ptransform_fn
def Commit(published: Any, folder: CorpusFolder, build: Provenance, unreadable: dict[str, str]) -> Any:
    return published.pipeline | beam.Impulse() | beam.Map(_commit, AsList(published), folder, build, unreadable)


def _publish(shard: Shard, pieces: Any) -> Any:
    return shard if shard.failure else publish(shard, Verdicts.joined(pieces))


def _commit(_: bytes, outcomes: list, folder: CorpusFolder, build: Provenance, unreadable: dict[str, str]) -> None:
    # The rest of a failed input took part in dedup, so the job has to run again without it.
    if failed := {shard.unit.input.path: shard.failure for shard in outcomes if isinstance(shard, Shard)}:
        folder.failures.write_text(json.dumps(failed))
        raise UnreadableInputError(next(iter(failed.values())))
    folder.commit(sorted(outcomes, key=lambda shard: shard.number), build, unreadable)
