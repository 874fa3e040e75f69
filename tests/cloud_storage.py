"""An emulator of Google Cloud Storage on loopback."""

import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from http.server import ThreadingHTTPServer

BUCKET = "gs://bucket"


@contextmanager
def cloud_storage():
    """Gives the value for STORAGE_EMULATOR_HOST. It runs apart, since pyarrow holds the GIL while it opens a file."""
    with subprocess.Popen([sys.executable, __file__], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def _serve():
    """The emulator's own server takes one request at a time, and pyarrow keeps several open."""
    from gcp_storage_emulator.handlers.buckets import create_bucket
    from gcp_storage_emulator.server import RequestHandler
    from gcp_storage_emulator.storage import Storage

    storage = Storage(use_memory_fs=True)
    create_bucket(BUCKET.removeprefix("gs://"), storage)
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(RequestHandler, storage))
    server.handle_error = lambda *_: None  # a client may hang up
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    _serve()
