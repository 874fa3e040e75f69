"""A cluster's workers cannot see the driver's disk, so models travel through the work folder."""

import shutil
import tarfile
import tempfile
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from ..corpus.files import atomically, name_for
from ..corpus.places import Place
from .stages import Stored


@dataclass(frozen=True)
class _Shipped:
    """Stands in for a Stored model."""

    archive: Place
    name: str
    digest: str

    @property
    def path(self) -> str:
        return str(_unpacked(self.archive) / self.name)


def shipped(value: Any, folder: Place) -> Any:
    """A copy of the stages, however they are nested, whose models are read from `folder`."""
    if isinstance(value, Stored):
        return _ship(Path(value.path), value.digest, folder)
    if isinstance(value, dict):
        return {key: shipped(each, folder) for key, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(shipped(each, folder) for each in value)
    if is_dataclass(value) and not isinstance(value, type):
        own = {each.name: shipped(getattr(value, each.name), folder) for each in fields(value) if each.init}
        return replace(value, **own)
    return value


def _ship(path: Path, digest: str, folder: Place) -> _Shipped:
    archive = folder / f"{name_for(digest, path.name)}.tar"
    if not archive.exists():
        with atomically(archive) as partial, tarfile.open(partial, "w", dereference=True) as tar:
            tar.add(path, path.name)
    return _Shipped(archive, path.name, digest)


@cache
def _unpacked(archive: Place) -> Path:
    """The workers of one machine share a copy."""
    copy = Path.home() / ".cache/crawlsift" / archive.name.removesuffix(".tar")
    if not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        partial = Path(tempfile.mkdtemp(dir=copy.parent))
        with archive.open("rb") as file, tarfile.open(fileobj=file, mode="r|", bufsize=32 << 20) as tar:
            tar.extractall(partial, filter="data")
        with suppress(OSError):  # another worker was first
            partial.rename(copy)
        shutil.rmtree(partial, ignore_errors=True)
    return copy
