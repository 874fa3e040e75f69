"""Turns the paths, folders and globs that a user names into a list of files, and opens them."""

import glob
import hashlib
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast

import xxhash

from .errors import NoInputError, UnreadableInputError, UsageError
from .files import name_for
from .places import Place, is_url
from .remote_files import RangeFile, Selected, StreamFile

FORMATS = {
    ".warc": "warc",
    ".wet": "warc",
    ".arc": "arc",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".parquet": "parquet",
    ".tar": "tar",
}
_COMPRESSION_SUFFIX = re.compile(r"\.(gz|gzip|zst|zstd)$")
_OTHER_TAR_ENDINGS = re.compile(r"(\.(tgz|txz|tar\.xz|tar\.bz2)|_data\.xz)$")  # the last is OpenWebText's
_BESIDE_CLEAN = (
    "dirty",
    "copies",
    "models",
    "manifest.json",
    "README.md",
    "report.html",
)  # a corpus as an input means its clean rows
LISTED = "listed"  # the stamp of a file that a listing names, whose size is not asked for and which never changes


@dataclass(frozen=True, slots=True)
class Input:
    """A file by its resolved path or its URL. It counts as changed when its size or stamp does."""

    path: str
    size: int
    stamp: str
    records: tuple[Selected, ...] = ()  # if only these are read

    @property
    def is_remote(self) -> bool:
        return is_url(self.path)


def is_crawl(pattern: str) -> bool:
    return pattern[:3].lower() == "cc:"


def crawl_name(pattern: str) -> str:
    """CC-MAIN-2026-30, however it was typed, or LATEST."""
    name = pattern[3:].strip().upper()
    return name if name == "LATEST" or name.startswith("CC-") else f"CC-MAIN-{name}"


def crawl_path(url: str) -> str:
    """What a crawl's file is called on every mirror."""
    return re.sub(r"^.*?/(?=crawl-data/CC-|cc-index/table/cc-main/)", "", url)


def find_inputs(
    patterns: Sequence[str],
    exclude: Place | None = None,
    extensions: Collection[str] = FORMATS,
    find_remote: Callable[[str], list[Input]] | None = None,
) -> tuple[list[Input], list[str]]:
    """The files named, sorted and each once, and the files of other kinds that folders and globs held."""
    wanted: set[Path] = set()
    others: set[Path] = set()
    remote: dict[str, Input] = {}
    pattern = ""
    try:
        for pattern in patterns:
            if is_url(pattern) or is_crawl(pattern) or extension(pattern) == ".paths":
                if not find_remote:
                    raise UsageError(f"{pattern}: only a build's inputs can be remote. Download it first.")
                remote |= {each.path: each for each in find_remote(pattern) if not each.path.startswith(f"{exclude}/")}
                continue
            files, passed_over = _expand(pattern, exclude.resolve() if isinstance(exclude, Path) else None, extensions)
            wanted.update(file.resolve() for file in files)
            others.update(passed_over)
        inputs = [*map(_describe, sorted(wanted, key=str)), *(remote[url] for url in sorted(remote))]
    except OSError as error:
        raise UsageError(
            f"{error.filename or pattern}: {error.strerror or error}. Check the path and its permissions."
        ) from error
    return inputs, sorted(str(file) for file in others if file.resolve() not in wanted)


@contextmanager
def open_input(input: Input) -> Iterator[BinaryIO]:
    """The one place where an input is opened. Readers need only `seek`, `tell` and `read`."""
    if input.is_remote:
        with (RangeFile if extension(input.path) == ".parquet" else StreamFile)(input.path) as remote:
            yield cast(BinaryIO, remote)
        return
    try:
        with Path(input.path).open("rb") as file:
            if file.seek(0, 2) != input.size:
                raise UnreadableInputError(f"{input.path} changed while it was read. Run again once it is complete.")
            yield file
    except OSError as error:
        cause = error.strerror or error
        raise UnreadableInputError(f"{input.path} cannot be read: {cause}. Check the file and run again.") from error


def input_checksum(input: Input) -> str:
    """Of its bytes, or for a remote file of what is known without fetching it."""
    if input.is_remote:
        return name_for(crawl_path(input.path), input.stamp, input.records)
    with open_input(input) as file:
        file.seek(0)
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()  # pyright: ignore[reportArgumentType]


def extension(path: str | Path) -> str:
    """The lower-case extension that names the format: `.warc` for `A.WARC.GZ`."""
    path = str(path).partition("?")[0] if str(path).startswith(("http://", "https://")) else path
    return Path(_OTHER_TAR_ENDINGS.sub(".tar", _COMPRESSION_SUFFIX.sub("", Path(path).name.lower()))).suffix


def _expand(pattern: str, exclude: Path | None, extensions: Collection[str]) -> tuple[list[Path], list[Path]]:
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
