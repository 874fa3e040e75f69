"""The local runner's workers. One process imports what they need, and forks a worker for each line of its input."""

import gc
import logging
import os
import signal
import sys
import threading
import traceback
import warnings
from contextlib import suppress
from typing import NoReturn

from ..transforms.isolation import end_children
from .worker_parent import GC_THRESHOLD


def _work(control_address: str, worker_id: str, lifeline: int) -> NoReturn:
    from apache_beam.runners.worker.sdk_worker import SdkHarness

    def exit_with_parent() -> NoReturn:
        """So that an orphan cannot go on writing to the corpus."""
        os.read(lifeline, 1)
        end_children()
        os._exit(0)

    threading.Thread(target=exit_with_parent).start()
    try:
        SdkHarness(control_address, worker_id=worker_id).run()
    except Exception:
        traceback.print_exc()
        os._exit(1)
    exit_with_parent()


def _exit_as_worker_did(*_: object) -> None:
    """The driver watches only this process."""
    status = os.waitstatus_to_exitcode(os.wait()[1])
    os._exit(128 - status if status < 0 else status or 1)


def main() -> None:
    gc.set_threshold(GC_THRESHOLD)
    logging.disable(logging.CRITICAL)  # a failure travels to the driver, which reports it once
    import apache_beam.runners.worker.sdk_worker  # noqa: F401

    from . import graph  # noqa: F401

    gc.freeze()  # the workers share these pages as long as no collection touches them
    warnings.simplefilter("ignore", DeprecationWarning)  # the one other thread is Arrow's allocator's, safe to fork
    lifeline, held = os.pipe()
    signal.signal(signal.SIGCHLD, _exit_as_worker_did)
    for line in sys.stdin:
        if not os.fork():
            os.close(held)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            control_address, worker_id = line.split()
            _work(control_address, worker_id, lifeline)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.close(held)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    os._exit(0)


if __name__ == "__main__":
    main()
