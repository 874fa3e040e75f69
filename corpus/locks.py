"""One build at a time in a folder: a lock on a disk, and a lease in an object store. Neither outlasts a dead build."""

import fcntl
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from .errors import CrawlsiftError
from .files import write_text
from .places import Place, StorePath, entries

LEASE_SECONDS = 60.0
_UNATTENDED_SECONDS = 12 * 3600


def locked(work: Place) -> AbstractContextManager:
    return _flock(work) if isinstance(work, Path) else _lease(work)


def hold_unattended(work: Place) -> None:
    """For a job that runs on after its driver, so that nothing renews its lease."""
    if isinstance(work, StorePath):
        write_text(work / "leases" / "unattended", str(time.time() + _UNATTENDED_SECONDS))


def release_unattended(work: Place) -> None:
    (work / "leases" / "unattended").unlink(missing_ok=True)


@contextmanager
def _flock(work: Path) -> Iterator[None]:
    with (work / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CrawlsiftError(f"Another build is writing to {work.parent}. Wait for it to finish.") from None
        yield


@contextmanager
def _lease(work: StorePath) -> Iterator[None]:
    """Each build writes its own lease and then looks for others, so two cannot both go ahead."""
    own, ended = work / "leases" / uuid.uuid4().hex, threading.Event()

    def renew() -> None:
        write_text(own, str(time.time() + LEASE_SECONDS))

    def keep_renewing() -> None:
        while not ended.wait(LEASE_SECONDS / 6):
            with suppress(OSError):
                renew()

    renew()
    renewing = threading.Thread(target=keep_renewing, daemon=True)
    renewing.start()
    try:
        for other in set(entries(own.parent)) - {own}:
            _remove_if_expired(other, work.parent)
        yield
    finally:
        ended.set()
        renewing.join()
        own.unlink()


def _remove_if_expired(lease: StorePath, root: StorePath) -> None:
    with suppress(FileNotFoundError):
        if (left := float(lease.read_text()) - time.time()) > 0:
            raise CrawlsiftError(
                f"Another build is writing to {root}. Wait for it to finish. "
                f"If it has died, wait {left:.0f} seconds more, or delete {lease}."
            )
    lease.unlink()
