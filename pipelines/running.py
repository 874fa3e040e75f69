"""Run a graph on the runner that the user chose, and bring a worker's error back as what it was."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..corpus.crawl_settings import FetchSettings
from ..corpus.errors import CrawlsiftError, UsageError
from ..corpus.folder import CorpusFolder
from ..corpus.lanes import CLUSTER_LANES, Lane
from ..corpus.places import sizes
from ..transforms.job import Job, Orders
from ..transforms.shards import Shard
from ..transforms.shipping import shipped
from . import terminal, worker_parent
from .beam_options import is_local
from .chain import Chain

Graph = Callable[[Any, Job, Chain], object]

_WORTH_A_WORKER = 4 << 20  # bytes of input that take about as long as starting one
_STAGED_COST = 0.1  # of a unit that has been through the stages, beside a new one
# Beam passes a worker's exception on as text.
_OUR_ERROR = re.compile(
    r"\b(Usage|Crawlsift|UnreadableInput|MissingInput|OS|Permission|FileNotFound)Error: (.*?)(?: \[while run|\Z)", re.S
)


@dataclass(frozen=True)
class Runner:
    workers: int | None = None
    beam_flags: Sequence[str] = ()
    fetch: FetchSettings = field(default_factory=FetchSettings)

    @cached_property
    def _options(self) -> dict[str, Any]:
        if not self.beam_flags:
            return {}  # without importing Beam
        from apache_beam.options.pipeline_options import PipelineOptions

        return PipelineOptions(list(self.beam_flags)).get_all_options(drop_default=True)

    @property
    def is_local(self) -> bool:
        return is_local(self._options.get("runner"))

    @property
    def only_submits(self) -> bool:
        """Whether the job runs later, with no driver."""
        return "template_location" in self._options

    def check(self) -> None:
        """Let Beam refuse its options before any work."""
        if self.beam_flags:
            self._pipeline(1)

    def prepare(self, folder: CorpusFolder, shards: Sequence[Shard]) -> None:
        """Lets the workers start while this process imports Beam."""
        if self.is_local and self._workers_for(folder, shards) > 1:
            worker_parent.running()

    def stage_text(self, folder: CorpusFolder, shards: Sequence[Shard], chain: Chain) -> None:
        from .graph import stage_text

        self._needs_a_driver()
        self.run(stage_text, folder, shards, chain, Orders(), "Reading")

    def run(
        self, graph: Graph, folder: CorpusFolder, shards: Sequence[Shard], chain: Chain, orders: Orders, finishing: str
    ) -> None:
        workers, staged = self._workers_for(folder, shards), sizes(folder.staged)
        unread = [shard for shard in shards if shard.staged["extract"] not in staged]
        job = Job.write(folder, shards, self._lanes(workers, sum(s.unit.input.is_remote for s in unread)), orders)
        pipeline = self._pipeline(workers)
        graph(pipeline, job, chain if self.is_local else shipped(chain, folder.job))
        with terminal.reading_progress({s.staged["extract"]: s.unit for s in unread}, folder.staged, finishing):
            _execute(pipeline)

    def fetch_each(self, fetch: Callable[[str], None], urls: Sequence[str]) -> None:
        from ..transforms.phases import FetchEach

        self._needs_a_driver()
        workers = self._workers(len(urls), len(urls))
        pipeline = self._pipeline(workers)
        _ = pipeline | FetchEach(urls, self._lanes(workers, len(urls)), fetch)
        terminal.say(f"Selecting pages from {len(urls):,} index files.")
        _execute(pipeline)

    def run_on_files(self, graph: Callable[[Any], object], sizes: Sequence[int]) -> None:
        """A graph with no shards, whose work is one task for each file."""
        pipeline = self._pipeline(self._workers(len(sizes), sum(sizes) // _WORTH_A_WORKER))
        graph(pipeline)
        _execute(pipeline)

    def _needs_a_driver(self) -> None:
        if self.only_submits:
            raise UsageError("A template holds one job, but training, index mode and unreadable inputs need another.")

    def _pipeline(self, workers: int) -> Any:
        import apache_beam as beam
        from apache_beam.options.pipeline_options import PipelineOptions

        from .local_runner import LocalRunner

        options = PipelineOptions(list(self.beam_flags))
        if self.is_local:
            return beam.Pipeline(LocalRunner(workers), options)
        try:
            return beam.Pipeline(options=options)
        except (ValueError, ImportError) as error:
            raise UsageError(f"Beam refuses these options: {error}") from None

    def _workers_for(self, folder: CorpusFolder, shards: Sequence[Shard]) -> int:
        staged = sizes(folder.staged)
        return self._workers(len(shards), int(sum(_work_left(shard, staged) for shard in shards) / _WORTH_A_WORKER))

    def _workers(self, most: int, useful: int) -> int:
        asked = self.workers or self._options.get("direct_num_workers")
        return max(1, min(asked or min(worker_parent.all_cores(), useful), most))

    def _lanes(self, workers: int, files: int) -> Lane:
        count = self.fetch.lanes or (workers if self.is_local else CLUSTER_LANES)
        return Lane(0, max(1, min(count, files)), self.fetch.requests_per_second, self.fetch.retries)


def _execute(pipeline: Any) -> None:
    try:
        pipeline.run().wait_until_finish()
    except Exception as error:
        found = _OUR_ERROR.search(f"{type(error).__name__}: {error}")
        if not found:
            raise
        raise (UsageError if found[1] == "Usage" else CrawlsiftError)(found[2].strip()) from None


def _work_left(shard: Shard, staged: Collection[str]) -> float:
    is_measured = all(name in staged for stage, name in shard.staged.items() if stage != "judge")
    return shard.unit.size * (_STAGED_COST if is_measured else 1)
