"""Local copies of models and other files in an object store, for the libraries that read only a disk."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path

from .errors import UsageError
from .files import atomically
from .places import Place, StorePath


def local_copy(source: Place) -> Path:
    """Of a file or a folder. It lasts as long as the process."""
    if isinstance(source, Path):
        return source
    copy = Path(tempfile.mkdtemp(dir=_scratch()), source.name)
    files = [source] if source.is_file() else [path for path, _ in source.files(recursive=True)]
    if not files:
        raise UsageError(f"{source} does not exist. Check the path.")
    for file in files:
        target = Path(str(copy) + file.url.removeprefix(source.url))
        if ".." in target.parts:
            raise UsageError(f"{file} has a name that leads out of its folder. Delete it.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with file.open() as stored, target.open("wb") as out:
            shutil.copyfileobj(stored, out, 32 << 20)
    return copy


def mirror(folder: Path, target: StorePath) -> None:
    """Makes the target equal to the folder. Hidden files say that it is whole, so they go first and come last."""
    for path in sorted((path for path, _ in target.files(recursive=True)), key=lambda path: path.name[0] != "."):
        path.unlink()
    for path in sorted(filter(Path.is_file, folder.rglob("*")), key=lambda path: path.name[0] == "."):
        with atomically(target / path.relative_to(folder).as_posix()) as partial:
            shutil.copyfile(path, partial)


@cache
def _scratch() -> str:
    folder = tempfile.mkdtemp(prefix="crawlsift-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
