"""Run a graph on the runner that the user chose, and bring a worker's error back as what it was."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ..corpus.errors import CrawlsiftError, UsageError
from ..transforms.shards import Shard
from . import terminal, worker_parent
from .beam_options import is_local

_WORTH_A_WORKER = 4 << 20  # bytes of input that take about as long as starting one
_STAGED_COST = 0.1  # of a unit that has been through the stages, beside a new one
# Beam passes a worker's exception on as text.
_OUR_ERROR = re.compile(
    r"\b(Usage|Crawlsift|UnreadableInput|OS|Permission|FileNotFound)Error: (.*?)(?: \[while run|\Z)", re.S
)


@dataclass(frozen=True)
class Runner:
    workers: int | None = None
    beam_flags: Sequence[str] = ()

    def check(self) -> None:
        """Let Beam refuse its options before any work."""
        if self.beam_flags:
            self._pipeline([])

    def prepare(self, shards: Sequence[Shard]) -> None:
        """Lets the workers start while this process imports Beam."""
        if not self.beam_flags and self._workers(shards) > 1:
            worker_parent.running()

    def run(self, graph: Callable[[Any], object], shards: Sequence[Shard], finishing: str) -> None:
        pipeline = self._pipeline(shards)
        graph(pipeline)
        try:
            with terminal.reading_progress([(shard.path("extract"), shard.unit.size) for shard in shards], finishing):
                pipeline.run().wait_until_finish()
        except Exception as error:
            found = _OUR_ERROR.search(f"{type(error).__name__}: {error}")
            if not found:
                raise
            raise (UsageError if found[1] == "Usage" else CrawlsiftError)(found[2].strip()) from None

    def _pipeline(self, shards: Sequence[Shard]) -> Any:
        import apache_beam as beam
        from apache_beam.options.pipeline_options import PipelineOptions

        from .local_runner import LocalRunner

        options = PipelineOptions(list(self.beam_flags))
        given = options.get_all_options(drop_default=True)
        if not is_local(given.get("runner")):
            try:
                return beam.Pipeline(options=options)
            except (ValueError, ImportError) as error:
                raise UsageError(f"Beam refuses these options: {error}") from None
        return beam.Pipeline(LocalRunner(self._workers(shards, given.get("direct_num_workers"))), options)

    def _workers(self, shards: Sequence[Shard], asked_of_beam: int | None = None) -> int:
        useful = min(worker_parent.all_cores(), int(sum(map(_work_left, shards)) / _WORTH_A_WORKER))
        return max(1, min(self.workers or asked_of_beam or useful, len(shards)))


def _work_left(shard: Shard) -> float:
    is_measured = all(shard.path(stage).exists() for stage in shard.staged if stage != "judge")
    return shard.unit.size * (_STAGED_COST if is_measured else 1)
