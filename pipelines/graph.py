"""The whole job as a Beam graph."""

import math
from collections.abc import Sequence
from typing import Any

import apache_beam as beam

from ..transforms.job import Job
from ..transforms.phases import (
    Commit,
    DealShards,
    DedupShards,
    ExtractShards,
    PublishShards,
    RunShardStages,
    ScoreShards,
)
from ..transforms.repeats import DropRepeatedLines, MarkRepeatedUrls
from ..transforms.shards import Shard
from ..transforms.tally import TallyShards
from .chain import Chain
from .recipe import Dedup
from .report import render

_MOST_GROUPS = 8192


def stage_text(pipeline: beam.Pipeline, job: Job, chain: Chain) -> Any:
    return (
        pipeline
        | "Deal" >> DealShards(job)
        | "Extract" >> ExtractShards(chain.extract)
        | "Edit" >> RunShardStages(chain.edits)
    )


def build_corpus(
    pipeline: beam.Pipeline,
    job: Job,
    chain: Chain,
    shards: Sequence[Shard],
    dedup: Dedup,
    gpu: str | None = None,
    publish: bool = True,
) -> None:
    staged, groups = stage_text(pipeline, job, chain), _groups(shards)
    if dedup.urls:
        staged |= "Urls" >> MarkRepeatedUrls(chain.policy.language, groups)
    if chain.line_windows:
        staged |= "Lines" >> DropRepeatedLines(chain.line_windows, chain.policy.language, groups)
    staged |= "Measure" >> RunShardStages(chain.measures)
    if chain.electra:
        staged |= "Score" >> ScoreShards(chain.electra, gpu)
    if not publish:
        return
    staged |= "Judge" >> RunShardStages({"judge": chain.judge})
    if dedup.enabled:
        judged = staged | "Dedup" >> DedupShards(dedup.threshold, groups)
    else:
        judged = staged | "NoDedup" >> beam.Map(lambda shard: (shard, ()))
    tally = judged | "Tally" >> beam.CombineGlobally(TallyShards(chain.policy.limits))
    _ = judged | "Publish" >> PublishShards() | "Commit" >> Commit(tally, job, render)


def _groups(shards: Sequence[Shard]) -> int:
    """The square root keeps both a group, and the pieces that a shard sends to the groups, at a useful size."""
    megabytes = sum(shard.unit.size for shard in shards) >> 20
    return min(math.isqrt(megabytes) + 1, _MOST_GROUPS)
