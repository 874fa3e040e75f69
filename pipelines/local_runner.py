"""Beam's batch engine on this machine: no download, loopback only, and no hang when a worker dies."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, contextmanager, suppress
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import grpc
from apache_beam.options.pipeline_options import DirectOptions, PipelineOptions
from apache_beam.runners.portability.fn_api_runner import worker_handlers
from apache_beam.runners.portability.fn_api_runner.fn_runner import FnApiRunner
from apache_beam.transforms.environments import Environment

from ..corpus.errors import CrawlsiftError

_URN = "crawlsift:env:process:v1"
# The workers fill the cores, so a library's own threads would only fight them.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_processes: list[subprocess.Popen] = []
_one_pipeline_at_a_time = threading.Lock()
_report_thread_error = threading.excepthook


def _unless_a_worker_hung_up(failure: threading.ExceptHookArgs) -> None:
    """Beam's reader threads raise when a worker ends, which the runner reports once."""
    if not issubclass(failure.exc_type, grpc.RpcError):
        _report_thread_error(failure)


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class LocalRunner(FnApiRunner):
    """Use it where you would use DirectRunner. One worker runs in this process, and more run in their own."""

    def __init__(self, workers: int | None = None) -> None:
        self._workers = workers or all_cores()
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

        with _one_pipeline_at_a_time, _on_loopback(), _ending_workers():
            threading.Thread(target=run_into_result, daemon=True).start()
            while not wait([result], timeout=0.2).done:
                if status := next((process.returncode for process in _processes if process.poll()), None):
                    raise CrawlsiftError(
                        f"A worker died (status {status}), perhaps for lack of memory. "
                        "Finished work is saved: run the same command again, with fewer --workers if it recurs."
                    )
            return result.result()


@contextmanager
def _ending_workers() -> Iterator[None]:
    try:
        yield
    finally:
        for process in _processes:
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=5)  # closing its stdin asks it to end
            process.kill()
            process.wait()
        _processes.clear()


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
        command = [sys.executable, "-P", "-m", f"{__package__}.local_worker", self.control_address, self.worker_id]
        # A user's transforms may live in modules beside their script.
        environment = _ONE_THREAD | os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        # In a session of its own, Ctrl-C reaches the driver alone.
        process = subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, start_new_session=True)
        _processes.append(process)

    def stop_worker(self) -> None:
        """They end together when the pipeline ends."""
