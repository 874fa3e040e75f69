"""The whole job as a Beam graph."""

import math
from collections.abc import Sequence
from typing import Any

import apache_beam as beam

from ..corpus.folder import CorpusFolder
from ..corpus.manifest import Provenance
from ..transforms.phases import Commit, Deal, DedupShards, ExtractShards, MeasureShards, PublishShards, ScoreShards
from ..transforms.shards import Shard
from .chain import Chain
from .recipe import Recipe

_MOST_GROUPS = 8192


def stage_shards(pipeline: beam.Pipeline, shards: Sequence[Shard], chain: Chain) -> Any:
    by_work_left = sorted(shards, key=lambda shard: (shard.path("extract").exists(), -shard.unit.size))
    staged = (
        pipeline
        | "Deal" >> Deal(by_work_left)
        | "Extract" >> ExtractShards(chain.extract)
        | "Measure" >> MeasureShards(chain.stages)
    )
    # Loading TensorFlow takes seconds, so it is left out when every score is staged already.
    if chain.electra and not all(shard.is_staged("electra") for shard in shards):
        staged |= "Score" >> ScoreShards(chain.electra)
    return staged


def build_corpus(
    pipeline: beam.Pipeline,
    shards: Sequence[Shard],
    chain: Chain,
    recipe: Recipe,
    folder: CorpusFolder,
    build: Provenance,
    unreadable: dict[str, str],
) -> None:
    staged = stage_shards(pipeline, shards, chain)
    if recipe.dedup.enabled:
        duplicates = staged | "Dedup" >> DedupShards(chain.policy, recipe.dedup.threshold, _groups(shards))
    else:
        duplicates = pipeline | "NoDedup" >> beam.Create([]).with_output_types(tuple[int, Any])
    published = staged | "Publish" >> PublishShards(duplicates, chain.policy)
    _ = published | "Commit" >> Commit(folder, build, unreadable, recipe.tolerate_unreadable)


def _groups(shards: Sequence[Shard]) -> int:
    """The square root keeps both a group, and the pieces that a shard sends to the groups, at a useful size."""
    megabytes = sum(shard.unit.size for shard in shards) >> 20
    return min(math.isqrt(megabytes) + 1, _MOST_GROUPS)
