"""Run a function in a long-lived child process, so that no single item can hang or end the job."""

import atexit
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, BinaryIO

from ..corpus.errors import CrawlsiftError

PATIENCE = 30.0  # seconds for a batch that normally takes a hundredth of one
_children: set[subprocess.Popen] = set()


@atexit.register
def end_children() -> None:
    for process in list(_children):
        _end(process)


def _end(process: subprocess.Popen) -> None:
    process.kill()
    process.wait()
    _children.discard(process)


class Isolated:
    """`function` must be importable by name. `probe` is an item that it is known to handle."""

    def __init__(self, function: Callable[[Any], Any], probe: Any, patience: float = PATIENCE) -> None:
        self._function, self._probe, self._patience = function, probe, patience
        self._child: tuple[subprocess.Popen, Any] | None = None
        # Items wait in a shared file, since a socket would copy a megabyte of pages in many small steps.
        self._tray = _memory_file()

    def map(self, items: Sequence[Any]) -> list[Any]:
        """The function's results, with None for an item that ends or hangs the child twice when tried alone."""
        if not items:
            return []
        return self._try(items) or [(self._try([item]) or self._try([item]) or [None])[0] for item in items]

    def close(self) -> None:
        if self._child:
            process, connection = self._child
            self._child = None
            connection.close()
            _end(process)

    def _try(self, items: Sequence[Any]) -> list[Any] | None:
        connection = self._child[1] if self._child else self._start()
        self._tray.seek(0)
        pickle.dump(items, self._tray, pickle.HIGHEST_PROTOCOL)
        with suppress(EOFError, OSError):
            connection.send(None)
            if connection.poll(self._patience):
                return connection.recv()
        self.close()
        return None

    def _start(self) -> Any:
        ours, theirs = multiprocessing.Pipe()
        with theirs:
            shared = [theirs.fileno(), self._tray.fileno()]
            command = [sys.executable, "-P", "-m", __name__, *map(str, shared)]
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, pass_fds=shared)
        _children.add(process)
        self._child = process, ours
        try:
            ours.send((self._function, self._probe))
            ours.recv()
        except (EOFError, OSError):
            self.close()
            raise CrawlsiftError("The extraction process could not start. Check the installation.") from None
        return ours


def _memory_file() -> BinaryIO:
    if sys.platform == "linux":
        return os.fdopen(os.memfd_create("pages"), "wb", buffering=0)
    return tempfile.TemporaryFile(buffering=0)


def _serve(connection: Connection, tray: BinaryIO) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    function, probe = connection.recv()
    connection.send(function(probe))  # a broken installation fails here, where no page is blamed
    while True:
        connection.recv()
        tray.seek(0)
        connection.send([function(item) for item in pickle.load(tray)])


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        _serve(Connection(int(sys.argv[1])), os.fdopen(int(sys.argv[2]), "rb", buffering=0))
