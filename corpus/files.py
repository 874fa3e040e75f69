"""Content hashes, and files that appear whole or not at all."""

import hashlib
import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import xxhash

from .places import Place, StorePath


def name_for(*parts: object) -> str:
    """A name that changes when the repr of any part does."""
    return xxhash.xxh3_128_hexdigest(repr(parts).encode())


def checksum(path: Place) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def folder_checksum(folder: Path) -> str:
    files = sorted(path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))
    return name_for(*((path.relative_to(folder).as_posix(), checksum(path)) for path in files))


@contextmanager
def atomically(path: Place, scratch: Place | None = None) -> Iterator[Path]:
    """A temporary path, in `scratch` or beside `path`, that replaces `path` when the block ends well."""
    if isinstance(path, StorePath):
        with tempfile.NamedTemporaryFile(prefix="crawlsift-") as local:
            yield Path(local.name)
            path.upload(Path(local.name))
        return
    partial = Path(str(scratch or path.parent), f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Place, content: str, scratch: Place | None = None) -> None:
    with atomically(path, scratch) as partial:
        partial.write_text(content, "utf-8")
