"""The driver's handle on the process that forks the workers. It can start while the driver still imports Beam."""

import os
import subprocess
import sys
from contextlib import suppress
from functools import cache

# The workers fill the cores, so a library's own threads would only fight them.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
GC_THRESHOLD = 50_000  # at Python's usual one, walking Beam's objects takes a fifth of a short build


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@cache
def running() -> subprocess.Popen:
    command = [sys.executable, "-P", "-m", f"{__package__}.local_worker"]
    # A user's transforms may live in modules beside their script.
    environment = ONE_THREAD | os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    # In a session of its own, Ctrl-C reaches the driver alone.
    return subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, env=environment, start_new_session=True)


def add_worker(control_address: str, worker_id: str) -> None:
    orders = running().stdin
    assert orders
    with suppress(BrokenPipeError):  # the runner reports its death
        orders.write(f"{control_address} {worker_id}\n".encode())


def end() -> None:
    process = running()
    running.cache_clear()
    with suppress(subprocess.TimeoutExpired):
        process.communicate(timeout=5)  # closing its stdin asks it to end
    process.kill()
    process.wait()
