"""The phases of a build, as transforms over shards."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import apache_beam as beam
from apache_beam.metrics.metric import Metrics
from apache_beam.pvalue import AsList, AsSingleton

from ..corpus.errors import UnreadableInputError
from ..corpus.files import write_text
from ..corpus.lanes import Lane
from .dedup import FindDuplicates
from .electra_stage import AskElectra
from .extraction import Extract
from .job import Job
from .joining import JoinToShards, numbered
from .publish import publish, shard_candidates
from .shards import Shard
from .stages import Stage
from .survivors import Verdicts


@beam.ptransform_fn
def Deal(keyed: Any) -> Any:
    """The local runner deals keys to its workers in turn and never rebalances, so give the largest items first."""
    typed = keyed | beam.MapTuple(lambda key, item: (key, item)).with_output_types(tuple[int, Any])
    return typed | beam.GroupByKey() | beam.FlatMap(lambda group: group[1])


@beam.ptransform_fn
def DealShards(pipeline: Any, job: Job) -> Any:
    return pipeline | beam.Impulse() | beam.FlatMap(lambda _: job.keyed_shards()) | Deal()


@beam.ptransform_fn
def DealToLanes(pipeline: Any, items: Sequence[Any], lanes: Lane) -> Any:
    """Each item with its lane."""
    keyed = [(at % lanes.count, (item, replace(lanes, number=at % lanes.count))) for at, item in enumerate(items)]
    return pipeline | beam.Create(keyed, reshuffle=False) | Deal()


@beam.ptransform_fn
def FetchEach(pipeline: Any, urls: Sequence[str], lanes: Lane, fetch: Callable[[str], None]) -> Any:
    return pipeline | DealToLanes(urls, lanes) | beam.Map(_fetch, fetch)


@beam.ptransform_fn
def ExtractShards(shards: Any, extract: Extract) -> Any:
    return shards | beam.Map(_extract, extract)


@beam.ptransform_fn
def RunShardStages(shards: Any, stages: Mapping[str, Stage]) -> Any:
    for name, stage in stages.items():
        shards |= name >> beam.Map(Shard.add, name, stage)
    return shards


@beam.ptransform_fn
def ScoreShards(shards: Any, stage: AskElectra, gpu: str | None = None) -> Any:
    from .electra import RunElectra

    score = RunElectra(stage, lambda shard, compute: shard.add("electra", compute))
    if not gpu:
        return shards | score
    # Dataflow would otherwise fuse the phases on either side with this one, and run them all beside the GPU.
    return shards | "In" >> beam.Reshuffle() | score.with_resource_hints(accelerator=gpu) | "Out" >> beam.Reshuffle()


@beam.ptransform_fn
def DedupShards(shards: Any, threshold: float, groups: int) -> Any:
    """Each shard, with the pieces of its Verdicts."""
    return shards | JoinToShards(shards | beam.Map(numbered) | FindDuplicates(shard_candidates, threshold, groups))


@beam.ptransform_fn
def PublishShards(judged: Any) -> Any:
    return judged | beam.MapTuple(_publish)


@beam.ptransform_fn
def Commit(published: Any, tally: Any, job: Job, render: Callable[..., str]) -> Any:
    return published.pipeline | beam.Impulse() | beam.Map(_commit, AsList(published), AsSingleton(tally), job, render)


def count(**counts: int) -> None:
    for name, value in counts.items():
        Metrics.counter("crawlsift", name).inc(value)


def _fetch(dealt: tuple[str, Lane], fetch: Callable[[str], None]) -> None:
    url, lane = dealt
    with lane.in_use():
        fetch(url)


def _extract(shard: Shard, extract: Extract) -> Shard:
    shard = shard.extract(extract)
    ledger = shard.reading.ledger
    count(units=1, records=ledger.records, **{f"skipped_{cause}": found for cause, found in ledger.skipped.items()})
    return shard


def _publish(shard: Shard, pieces: Any) -> Any:
    if shard.failure:
        return shard
    published = publish(shard, Verdicts.joined(pieces))
    count(clean=published.ledger.clean, dirty=published.ledger.dirty, **published.ledger.reasons)
    return published


def _commit(_: bytes, outcomes: list, tally: Any, job: Job, render: Callable[..., str]) -> None:
    orders = job.orders()
    # The rest of a failed input took part in dedup, so the job has to run again without it.
    if failed := {shard.unit.input.path: shard.failure for shard in outcomes if isinstance(shard, Shard)}:
        write_text(job.folder.failures, json.dumps(failed))
        raise UnreadableInputError(next(iter(failed.values())))
    assert orders.build
    report = partial(render, job.folder, tally, orders.started)
    job.folder.commit(sorted(outcomes, key=lambda shard: shard.number), orders.build, orders.unreadable, report)
