"""Turns the paths, folders and globs that a user names into a list of files, and opens them."""

import glob
import hashlib
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import xxhash

from .errors import NoInputError, UnreadableInputError, UsageError

FORMATS = {
    ".warc": "warc",
    ".wet": "warc",
    ".arc": "arc",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".parquet": "parquet",
}
_COMPRESSION_SUFFIX = re.compile(r"\.(gz|gzip|zst|zstd)$")
_BESIDE_CLEAN = ("dirty", "copies", "models", "manifest.json", "README.md")  # a corpus as an input means its clean rows
_REMOTE = re.compile(r"[a-z][a-z0-9+]+://|cc:", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Input:
    """A file by its resolved path. It counts as changed when its size or stamp does."""

    path: str
    size: int
    stamp: str


def find_inputs(
    patterns: Sequence[str], exclude: Path | None = None, extensions: Collection[str] = FORMATS
) -> tuple[list[Input], list[str]]:
    """The files named, sorted and each once, and the files of other kinds that folders and globs held."""
    wanted: set[Path] = set()
    others: set[Path] = set()
    try:
        for pattern in patterns:
            files, passed_over = _expand(pattern, exclude.resolve() if exclude else None, extensions)
            wanted.update(file.resolve() for file in files)
            others.update(passed_over)
        inputs = [_describe(file) for file in sorted(wanted, key=str)]
    except OSError as error:
        raise UsageError(f"{error.filename}: {error.strerror}. Check the path and its permissions.") from error
    return inputs, sorted(str(file) for file in others if file.resolve() not in wanted)


@contextmanager
def open_input(input: Input) -> Iterator[BinaryIO]:
    """The one place where an input is opened. Readers need only `seek`, `tell` and `read`."""
    try:
        with Path(input.path).open("rb") as file:
            if file.seek(0, 2) != input.size:
                raise UnreadableInputError(f"{input.path} changed while it was read. Run again once it is complete.")
            yield file
    except OSError as error:
        cause = error.strerror or error
        raise UnreadableInputError(f"{input.path} cannot be read: {cause}. Check the file and run again.") from error


def input_checksum(input: Input) -> str:
    with open_input(input) as file:
        file.seek(0)
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()  # pyright: ignore[reportArgumentType]


def extension(path: str | Path) -> str:
    """The lower-case extension that names the format: `.warc` for `A.WARC.GZ`."""
    return Path(_COMPRESSION_SUFFIX.sub("", Path(path).name.lower())).suffix


def _expand(pattern: str, exclude: Path | None, extensions: Collection[str]) -> tuple[list[Path], list[Path]]:
    if _REMOTE.match(pattern) or extension(pattern) == ".paths":
        raise UsageError(f"{pattern}: URLs, crawl names and listings are not supported. Download the files first.")
    if not pattern:
        raise UsageError("An input is an empty string. Name a file, a folder or a glob.")
    path = Path(pattern).expanduser()
    if path.is_file():
        if exclude and path.resolve().is_relative_to(exclude):
            raise UsageError(f"{pattern} lies inside the output folder, which a build rewrites. Name another --output.")
        return [path], []
    matches = [path] if path.exists() else _glob(str(path))
    if not matches:
        raise NoInputError(f"{pattern}: no such file or folder, and no file matches it as a glob. Check the path.")
    seen: set[Path] = set()
    files = [file for match in matches for file in _walk(match, exclude, seen)]
    wanted = [file for file in files if extension(file) in extensions]
    if irregular := [file for file in wanted or files if not file.is_file()]:
        raise UsageError(f"{irregular[0]} is a broken link, a pipe or a device. Save the content to a regular file.")
    if not wanted:
        raise NoInputError(
            f"{pattern} holds no input. Files must end in {', '.join(extensions)} (then .gz or .zst, if compressed) "
            "and lie outside the output folder; name any other file directly."
        )
    return wanted, [file for file in files if extension(file) not in extensions]


def _glob(pattern: str) -> list[Path]:
    """Brackets are part of a name if that matches anything, and a character class otherwise."""
    for spelling in (pattern.replace("[", "[[]"), pattern):
        if matches := glob.glob(spelling, recursive=True):  # noqa: PTH207 (Path.glob matches hidden entries)
            return [Path(match) for match in sorted(matches)]
    return []


def _walk(path: Path, exclude: Path | None, seen_folders: set[Path]) -> Iterator[Path]:
    resolved = path.resolve()
    if resolved in seen_folders or (exclude and resolved.is_relative_to(exclude)):
        return
    if not path.is_dir():
        yield path
        return
    seen_folders.add(resolved)  # links can form a loop
    unwanted = _BESIDE_CLEAN if _is_corpus(path) else ()
    for child in sorted(path.iterdir()):
        if not child.name.startswith(".") and child.name not in unwanted:
            yield from _walk(child, exclude, seen_folders)


def _is_corpus(folder: Path) -> bool:
    return all((folder / name).is_dir() for name in ("clean", "dirty")) and any(folder.glob("dirty/part-*.parquet"))


def _describe(file: Path) -> Input:
    status = file.stat()
    return Input(str(file), status.st_size, str(status.st_mtime_ns))
