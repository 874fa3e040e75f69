"""Brings what the keyed groups found back to the shards that it concerns."""

from typing import Any

import apache_beam as beam

from .shards import Shard


def numbered(shard: Shard) -> tuple[int, Any]:
    return shard.number, shard


@beam.ptransform_fn
def JoinToShards(shards: Any, findings: Any) -> Any:
    """`findings` are keyed by shard number. Gives each shard once, with its findings."""
    joined = (shards | beam.Map(numbered), findings) | beam.CoGroupByKey()
    return joined | beam.MapTuple(lambda _, found: (found[0][0], found[1])).with_output_types(tuple[Any, Any])
