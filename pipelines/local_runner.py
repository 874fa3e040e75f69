"""Beam's batch engine on this machine: no download, loopback only, and no hang when a worker dies."""

import threading
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, ExitStack
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import grpc
from apache_beam.options.pipeline_options import DirectOptions, PipelineOptions
from apache_beam.runners.portability.fn_api_runner import worker_handlers
from apache_beam.runners.portability.fn_api_runner.fn_runner import FnApiRunner
from apache_beam.transforms.environments import Environment

from ..corpus.errors import CrawlsiftError
from . import worker_parent

_URN = "crawlsift:env:process:v1"
_one_pipeline_at_a_time = threading.Lock()
_report_thread_error = threading.excepthook


def _unless_a_worker_hung_up(failure: threading.ExceptHookArgs) -> None:
    """Beam's reader threads raise when a worker ends, which the runner reports once."""
    if not issubclass(failure.exc_type, grpc.RpcError):
        _report_thread_error(failure)


class LocalRunner(FnApiRunner):
    """Use it where you would use DirectRunner. One worker runs in this process, and more run in their own."""

    def __init__(self, workers: int | None = None) -> None:
        self._workers = workers or worker_parent.all_cores()
        super().__init__(default_environment=_ProcessEnvironment() if self._workers > 1 else None)

    def run_pipeline(self, pipeline: Any, options: PipelineOptions) -> Any:
        run = super().run_pipeline
        if self._workers == 1:
            return run(pipeline, options)
        self._num_workers = self._workers
        options.view_as(DirectOptions).direct_num_workers = None
        threading.excepthook = _unless_a_worker_hung_up
        result: Future = Future()

        def run_into_result() -> None:
            try:
                result.set_result(run(pipeline, options))
            except Exception as error:
                result.set_exception(error)

        with _one_pipeline_at_a_time, _on_loopback(), ExitStack() as stack:
            parent = worker_parent.running()
            stack.callback(worker_parent.end)
            threading.Thread(target=run_into_result, daemon=True).start()
            while not wait([result], timeout=0.2).done:
                if status := parent.poll():
                    raise CrawlsiftError(
                        f"A worker died (status {status}), perhaps for lack of memory. "
                        "Finished work is saved: run the same command again, with fewer --workers if it recurs."
                    )
            return result.result()


def _on_loopback() -> AbstractContextManager:
    """Beam binds its unauthenticated ports to every interface, and has no option for it."""

    def server(*args: Any, **kwargs: Any) -> grpc.Server:
        made = grpc.server(*args, **kwargs)
        add_port = made.add_insecure_port
        made.add_insecure_port = lambda address: add_port("127.0.0.1:0")
        return made

    return patch.object(worker_handlers, "grpc", SimpleNamespace(server=server))


class _ProcessEnvironment(Environment):
    def to_runner_api_parameter(self, context: Any) -> tuple[str, bytes]:
        return _URN, b""


@worker_handlers.WorkerHandler.register_environment(_URN, bytes)
class _ProcessHandler(worker_handlers.GrpcWorkerHandler):
    """Beam's own goes through a shell, which a space in a path breaks, and opens one more port."""

    def __init__(self, payload: bytes, state: Any, provision_info: Any, grpc_server: Any) -> None:
        super().__init__(state, provision_info, grpc_server)

    def host_from_worker(self) -> str:
        return "127.0.0.1"

    def start_worker(self) -> None:
        worker_parent.add_worker(self.control_address, self.worker_id)

    def stop_worker(self) -> None:
        """They end together when the pipeline ends."""
