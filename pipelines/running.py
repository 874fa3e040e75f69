"""Run a graph on the runner that the user chose."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from ..corpus.crawl_settings import FetchSettings
from ..corpus.errors import UsageError
from ..corpus.folder import CorpusFolder
from ..corpus.lanes import CLUSTER_LANES, Lane
from ..corpus.places import sizes
from ..transforms.job import Job, Orders
from ..transforms.shards import Shard
from ..transforms.shipping import shipped
from . import terminal, worker_parent
from .beam_options import is_local
from .chain import Chain
from .worker_errors import our_error

if TYPE_CHECKING:
    from .clusters import Cluster

Graph = Callable[..., object]  # of a pipeline, a Job and a Chain

_WORTH_A_WORKER = 4 << 20  # bytes of input that take about as long as starting one
_STAGED_COST = 0.1  # of a unit that has been through the stages, beside a new one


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

    @cached_property
    def _cluster(self) -> "Cluster | None":
        if self.is_local:
            return None
        from .clusters import Cluster

        return Cluster(self.beam_flags, self.workers)

    @property
    def is_local(self) -> bool:
        return is_local(self._options.get("runner"))

    @property
    def only_submits(self) -> bool:
        """Whether the job runs later, with no driver."""
        return bool(self._cluster and self._cluster.only_submits)

    def check(self, folder: CorpusFolder | None = None) -> None:
        """Refuses wrong options before any work."""
        if self._cluster:
            self._cluster.check(folder and folder.root)
        elif self.beam_flags:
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
        # Loading TensorFlow takes seconds, so it is left out when every score is staged already.
        if chain.electra and (not orders.build or all(shard.is_staged("electra") for shard in shards)):
            chain = replace(chain, electra=None)
        if self._cluster:
            self._cluster.check_places(folder.root, (shard.unit.input for shard in unread))
            chain = shipped(chain, folder.job)
        steps = self._steps(graph, chain)
        job = Job.write(folder, shards, self._lanes(workers, sum(s.unit.input.is_remote for s in unread)), orders)
        with terminal.reading_progress({s.staged["extract"]: s.unit for s in unread}, folder.staged, finishing):
            for step, tpu in steps:
                pipeline = self._pipeline(workers, tpu)
                step(pipeline, job)
                self._execute(pipeline)

    def _steps(self, graph: Graph, chain: Chain) -> list[tuple[Graph, str | None]]:
        """The jobs to run in turn, each with the TPU that all of its workers have."""
        accelerator = self._cluster and chain.electra and self._cluster.accelerator(chain.electra.device)
        if not (chain.electra and accelerator):
            return [(partial(graph, chain=chain), None)]
        if chain.electra.device == "gpu":
            return [(partial(graph, chain=chain, gpu=accelerator), None)]
        self._needs_a_driver()
        unscored = partial(graph, chain=replace(chain, electra=None))
        scored = partial(graph, chain=chain, publish=False)
        return [(partial(unscored, publish=False), None), (scored, accelerator), (unscored, None)]

    def fetch_each(self, fetch: Callable[[str], None], urls: Sequence[str]) -> None:
        from ..transforms.phases import FetchEach

        self._needs_a_driver()
        workers = self._workers(len(urls), len(urls))
        pipeline = self._pipeline(workers)
        _ = pipeline | FetchEach(urls, self._lanes(workers, len(urls)), fetch)
        terminal.say(f"Selecting pages from {len(urls):,} index files.")
        self._execute(pipeline)

    def run_on_files(self, graph: Callable[[Any], object], sizes: Sequence[int]) -> None:
        """A graph with no shards, whose work is one task for each file."""
        pipeline = self._pipeline(self._workers(len(sizes), sum(sizes) // _WORTH_A_WORKER))
        graph(pipeline)
        self._execute(pipeline)

    def _needs_a_driver(self) -> None:
        if self.only_submits:
            raise UsageError(
                "With --curated, index mode or a TPU a build is several jobs in turn, so the command has to wait for "
                "each. Run it without a template or --no_wait_until_finish."
            )

    def _pipeline(self, workers: int, tpu: str | None = None) -> Any:
        if self._cluster:
            return self._cluster.pipeline(tpu)
        import apache_beam as beam
        from apache_beam.options.pipeline_options import PipelineOptions

        from .local_runner import LocalRunner

        return beam.Pipeline(LocalRunner(workers), PipelineOptions(list(self.beam_flags)))

    def _execute(self, pipeline: Any) -> None:
        if self._cluster:
            return self._cluster.execute(pipeline)
        try:
            pipeline.run().wait_until_finish()
        except Exception as error:
            if ours := our_error(error):
                raise ours from None
            raise

    def _workers_for(self, folder: CorpusFolder, shards: Sequence[Shard]) -> int:
        staged = sizes(folder.staged)
        return self._workers(len(shards), int(sum(_work_left(shard, staged) for shard in shards) / _WORTH_A_WORKER))

    def _workers(self, most: int, useful: int) -> int:
        asked = self.workers or self._options.get("direct_num_workers")
        return max(1, min(asked or min(worker_parent.all_cores(), useful), most))

    def _lanes(self, workers: int, files: int) -> Lane:
        count = self.fetch.lanes or (workers if self.is_local else CLUSTER_LANES)
        return Lane(0, max(1, min(count, files)), self.fetch.requests_per_second, self.fetch.retries)


def _work_left(shard: Shard, staged: Collection[str]) -> float:
    is_measured = all(name in staged for stage, name in shard.staged.items() if stage != "judge")
    return shard.unit.size * (_STAGED_COST if is_measured else 1)
