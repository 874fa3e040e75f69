"""A runner other than the local one: its options, and how a job on it starts, fails and is interrupted."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions

from ..corpus.errors import CrawlsiftError, UsageError
from ..corpus.inputs import Input
from ..corpus.places import Place
from . import dataflow, flink, terminal
from .beam_options import runner_name
from .worker_errors import our_error

_LONGEST_CAUSE = 600  # characters


class Cluster:
    def __init__(self, flags: Sequence[str], workers: int | None) -> None:
        self._flags, self._workers = list(flags), workers
        self._given = PipelineOptions(self._flags).get_all_options(drop_default=True)
        name = runner_name(self._given.get("runner"))
        self._is_flink, self._is_dataflow = name == "flink", name == "dataflow"
        if self._is_flink:
            self._flags = flink.default_flags(self._given, workers) + self._flags  # of two, the later one counts

    @property
    def only_submits(self) -> bool:
        return self._is_dataflow and any(map(self._given.get, ("template_location", "no_wait_until_finish")))

    def check(self, output: Place | None) -> None:
        if self._is_dataflow:
            dataflow.check(self._given)
        if output:
            self.check_places(output)
        self.pipeline()
        if self._is_flink:
            flink.check(self._given)

    def check_places(self, output: Place, inputs: Iterable[Input] = ()) -> None:
        if self._is_dataflow:
            dataflow.check_places(output, inputs)

    def accelerator(self, device: str) -> str | None:
        """Only Dataflow can give one phase other machines."""
        return dataflow.accelerator(self._given, device) if self._is_dataflow else None

    def pipeline(self, tpu: str | None = None) -> beam.Pipeline:
        options = PipelineOptions(self._flags)
        if self._is_dataflow:
            dataflow.adjust(options, self._workers)
        if tpu:
            dataflow.move_to_tpu(options, tpu)
        try:
            return beam.Pipeline(options=options)
        except (ValueError, ImportError) as error:
            raise UsageError(f"Beam refuses these options: {error}") from None

    def execute(self, pipeline: beam.Pipeline) -> None:
        result = None
        try:
            result = pipeline.run()
            if self._is_dataflow:
                dataflow.announce(result)
            if not self.only_submits:
                result.wait_until_finish()
        except KeyboardInterrupt:
            if result:
                self._cancel(result)
            raise
        except Exception as error:
            what = "failed. Finished work is saved, and the runner's logs say more" if result else "was not accepted"
            raise our_error(error) or CrawlsiftError(f"The job {what}. {_cause(error)}") from None

    def _cancel(self, result: Any) -> None:
        """Beam's job server for Flink answers that it has cancelled a job, and leaves it running."""
        with suppress(Exception):
            if not self._is_flink:
                result.cancel()
                return
        terminal.say("The job is still running on the cluster. Cancel it there, or let it finish the corpus.")


def _cause(error: Exception) -> str:
    """A runner reports a whole stack trace, in which the last unindented line says most."""
    lines = [line for line in str(error).splitlines() if line[:1].strip()]
    return lines[-1][:_LONGEST_CAUSE] if lines else type(error).__name__
