"""A place is a local path, or one on S3 or Google Cloud Storage that answers the same few calls."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import urlsplit

from .errors import UsageError

STORES = ("s3://", "gs://")
_SCHEMES = ("http://", "https://", *STORES)
_PATIENCE = 120  # seconds


class _Status(NamedTuple):
    st_size: int
    st_mtime_ns: int


@dataclass(frozen=True, order=True)
class StorePath:
    url: str

    def __str__(self) -> str:
        return self.url

    def __truediv__(self, name: str) -> "StorePath":
        return StorePath(f"{self.url}/{name}")

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def parent(self) -> "StorePath":
        return StorePath(self.url.rpartition("/")[0])

    @property
    def _key(self) -> str:
        return self.url[5:]

    @property
    def _store(self) -> Any:
        return _store(self.url[:5], self._key.partition("/")[0])

    def is_file(self) -> bool:
        return self._store.get_file_info(self._key).is_file

    exists = is_file  # a store has no folders

    def stat(self) -> _Status:
        found = self._store.get_file_info(self._key)
        if not found.is_file:
            raise FileNotFoundError(f"{self} does not exist")
        return _Status(found.size, found.mtime_ns)

    def files(self, recursive: bool = False) -> Iterator[tuple["StorePath", _Status]]:
        for found in self._entries(recursive):
            if found.is_file:
                yield StorePath(self.url[:5] + found.path), _Status(found.size, found.mtime_ns)

    def iterdir(self) -> Iterator["StorePath"]:
        return (StorePath(self.url[:5] + found.path.rstrip("/")) for found in self._entries(recursive=False))

    def _entries(self, recursive: bool) -> list[Any]:
        from pyarrow.fs import FileSelector

        return self._store.get_file_info(FileSelector(self._key, allow_not_found=True, recursive=recursive))

    def open(self, mode: str = "rb") -> Any:
        return self._store.open_input_file(self._key)

    def read_bytes(self) -> bytes:
        with self.open() as file:
            return file.read()

    def read_text(self, encoding: str = "utf-8") -> str:
        return self.read_bytes().decode(encoding)

    def upload(self, path: Path) -> None:
        """In one write, since a stream that is closed half-way would leave half an object."""
        import pyarrow as pa

        with pa.memory_map(str(path)) as file, self._store.open_output_stream(self._key, compression=None) as stream:
            stream.write(file.read_buffer())

    def replace(self, target: Any) -> None:
        self._store.move(self._key, target._key)

    def unlink(self, missing_ok: bool = True) -> None:
        with suppress(FileNotFoundError):
            self._store.delete_file(self._key)

    def mkdir(self, parents: bool = True, exist_ok: bool = True) -> None:
        """There is nothing to make."""


Place: TypeAlias = Path | StorePath


def is_url(text: str) -> bool:
    return "://" in text and not text.startswith("/")


def checked_url(given: str) -> str:
    scheme, _, rest = given.partition("://")
    scheme = f"{scheme.lower()}://"
    if scheme not in _SCHEMES:
        raise UsageError(f"{given} cannot be read. A URL must start with one of {', '.join(_SCHEMES)}.")
    url = scheme + (re.sub("/+", "/", rest) if scheme in STORES else rest)
    try:
        parts = urlsplit(url)
        is_sound = parts.hostname and parts.port != 0
    except ValueError:
        parts = is_sound = None
    if parts and parts.username:
        raise UsageError("A URL holds a password, which the corpus would publish. Put it in ~/.netrc instead.")
    if not is_sound:
        raise UsageError(f"{given} has no valid host. Check the address.")
    return url


def place(text: str) -> Place:
    if not is_url(text):
        return Path(text).resolve()
    if not text.lower().startswith(STORES):
        raise UsageError(f"{text} cannot be used here. Give a local path, or one that starts with s3:// or gs://.")
    return StorePath(checked_url(text).rstrip("/"))


def entries(folder: Place) -> list[Any]:
    """None if the folder does not exist."""
    with suppress(FileNotFoundError):
        return sorted(folder.iterdir())
    return []


def sizes(folder: Place) -> dict[str, int]:
    """Of the files in a folder, by name. One listing of a store costs less than a question about each file."""
    if isinstance(folder, StorePath):
        return {path.name: status.st_size for path, status in folder.files()}
    found = {}
    for path in entries(folder):
        with suppress(FileNotFoundError):
            found[path.name] = path.stat().st_size
    return found


@cache
def _store(scheme: str, bucket: str) -> Any:
    """Credentials, and the address of another server, come from the variables that each store's own tools read."""
    from datetime import timedelta

    from pyarrow import fs

    if scheme == "gs://":
        patience = timedelta(seconds=_PATIENCE)
        if emulator := os.getenv("STORAGE_EMULATOR_HOST"):
            protocol, _, host = emulator.rpartition("://")
            options = {"anonymous": True, "scheme": protocol or "http", "endpoint_override": host}
            return fs.GcsFileSystem(retry_time_limit=patience, **options)
        return fs.GcsFileSystem(retry_time_limit=patience)
    endpoint = os.getenv("AWS_ENDPOINT_URL_S3") or os.getenv("AWS_ENDPOINT_URL")
    return fs.S3FileSystem(
        endpoint_override=endpoint,
        region=os.getenv("AWS_REGION", "us-east-1") if endpoint else fs.resolve_s3_region(bucket),
        allow_delayed_open=True,  # a small file then takes one request
        request_timeout=_PATIENCE,
        retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=8),
    )
