"""A worker process of the local runner."""

import logging
import os
import sys
import threading

from ..transforms.isolation import end_children


def _exit_with_driver() -> None:
    """The driver holds the other end of stdin, so an orphan cannot go on writing to the corpus."""
    os.read(0, 1)
    end_children()
    os._exit(0)


def main(control_address: str, worker_id: str) -> None:
    threading.Thread(target=_exit_with_driver, daemon=True).start()
    logging.disable(logging.CRITICAL)  # a failure travels to the driver, which reports it once
    from apache_beam.runners.worker.sdk_worker import SdkHarness

    SdkHarness(control_address, worker_id=worker_id).run()


if __name__ == "__main__":
    main(*sys.argv[1:])
