"""The files that a URL, a listing or a crawl's name stands for."""

import fnmatch
import io
import json
import re
from dataclasses import dataclass, field
from pathlib import Path

import xxhash

from .compression import detect_codec
from .crawl_settings import COMMON_CRAWL, FetchSettings
from .errors import MissingInputError, NoInputError, UnreadableInputError, UsageError
from .fetching import Remote
from .inputs import FORMATS, LISTED, Input, crawl_name, extension, is_crawl
from .lines import read_lines
from .places import STORES, StorePath, checked_url, is_url
from .rows import line_text

_CRAWL = re.compile(r"CC-MAIN-\d{4}-\d\d")
_LIST_OF_CRAWLS = "https://index.commoncrawl.org/collinfo.json"
_LARGEST_LISTING = 256 << 20


@dataclass
class RemoteFinder:
    settings: FetchSettings = field(default_factory=FetchSettings)
    unreadable: dict[str, str] = field(default_factory=dict)  # URL -> cause

    def __call__(self, pattern: str) -> list[Input]:
        if is_crawl(pattern):
            return self.sampled([Input(url, 0, LISTED) for url in self.crawl_files(pattern, "warc")])
        if is_url(pattern):
            pattern = checked_url(pattern)
        if extension(pattern) == ".paths":
            return self.sampled([Input(url, 0, LISTED) for url in self._listed(pattern)])
        if pattern.startswith(STORES) and not StorePath(pattern.rstrip("/")).is_file():
            return _in_store(pattern)
        return self._one_file(pattern)

    def crawl_files(self, pattern: str, kind: str) -> list[str]:
        return self._listed(f"{self.settings.base_url}/crawl-data/{self._crawl_name(pattern)}/{kind}.paths.gz")

    def sampled(self, inputs: list[Input]) -> list[Input]:
        """A larger sample holds the smaller one."""
        shuffled = sorted(inputs, key=lambda input: xxhash.xxh3_64_intdigest(input.path.rpartition("/")[2].encode()))
        return shuffled[: self.settings.sample or None]

    def under_base(self, path: str) -> str:
        if ".." in path.split("/") or not path.isprintable():
            raise ValueError("it is neither a URL nor a path under fetch.base_url")
        return f"{self.settings.base_url}/{path.lstrip('/')}"

    def _one_file(self, url: str) -> list[Input]:
        try:
            remote = Remote(url).probe()
        except MissingInputError as error:
            raise NoInputError(str(error)) from None
        except UnreadableInputError as error:
            self.unreadable[url] = str(error)
            return []
        stamp = str(StorePath(url).stat().st_mtime_ns) if url.startswith(STORES) else remote.stamp
        return [Input(url, remote.size or 0, stamp)]

    def _crawl_name(self, pattern: str) -> str:
        if (name := crawl_name(pattern)) != "LATEST":
            if not re.fullmatch(r"CC-MAIN-[\d-]+", name):
                raise UsageError(f"{pattern} is not a crawl's name. Write cc:CC-MAIN-2026-30, say, or cc:latest.")
            return name
        is_official = self.settings.base_url in (COMMON_CRAWL, "s3://commoncrawl")
        url = _LIST_OF_CRAWLS if is_official else f"{self.settings.base_url}/collinfo.json"
        try:
            return max(crawl["id"] for crawl in json.loads(_whole(url)) if _CRAWL.fullmatch(crawl["id"]))
        except (ValueError, KeyError, TypeError):
            raise UnreadableInputError(f"{url} is not a list of crawls. Name the crawl instead.") from None

    def _listed(self, listing: str) -> list[str]:
        file, urls, size = io.BytesIO(_whole(listing)), set(), 0
        for number, line in enumerate(read_lines(file, detect_codec(file)), 1):
            try:
                if (size := size + len(line.data) + 1) > _LARGEST_LISTING:
                    raise ValueError(f"the listing is over {_LARGEST_LISTING >> 20} MiB")
                if (entry := line_text(line).strip()) and not entry.startswith("#"):
                    urls.add(checked_url(entry) if is_url(entry) else self.under_base(entry))
            except (ValueError, UsageError) as error:
                raise UsageError(f"{listing}, line {number}: {str(error).rstrip('.')}.") from None
        if not urls:
            raise NoInputError(f"{listing} lists no file. Give one URL, or one path under fetch.base_url, a line.")
        return sorted(urls)


def _whole(where: str) -> bytes:
    try:
        if not is_url(where):
            return Path(where).expanduser().read_bytes()
        data = bytearray()
        for piece in Remote(where).pieces():
            data += piece
            if len(data) > _LARGEST_LISTING:
                raise UsageError(f"{where} is over {_LARGEST_LISTING >> 20} MiB, so it is no listing.")
        return bytes(data)
    except (MissingInputError, FileNotFoundError):
        raise NoInputError(f"{where} does not exist. Check the name.") from None


def _in_store(pattern: str) -> list[Input]:
    """A folder or a glob, in which * also matches a slash."""
    literal = re.split(r"[*?\[]", pattern)[0]
    folder = StorePath(pattern.rstrip("/") if literal == pattern else literal.rpartition("/")[0])
    if (folder / "manifest.json").is_file() and literal == pattern:
        folder /= "clean"
    found = [
        Input(path.url, status.st_size, str(status.st_mtime_ns))
        for path, status in folder.files(recursive=True)
        if extension(path.name) in FORMATS and "/." not in path.url.removeprefix(folder.url)
        if literal == pattern or fnmatch.fnmatchcase(path.url, pattern)
    ]
    if not found:
        raise NoInputError(f"{pattern} holds no input. Files must end in {', '.join(FORMATS)} (then .gz or .zst).")
    return found
