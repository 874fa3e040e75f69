"""Finds a build's remote inputs. In index mode that is a job of its own, whose results are kept for the next build."""

from dataclasses import dataclass, field
from functools import partial

import pyarrow as pa

from ..corpus.crawl_index import SELECTED, Selection, open_index, records_by_file
from ..corpus.crawl_settings import IndexSettings
from ..corpus.errors import NoInputError, UsageError
from ..corpus.files import atomically, name_for
from ..corpus.folder import CorpusFolder
from ..corpus.inputs import LISTED, Input, crawl_path, extension, is_crawl
from ..corpus.lanes import Lane
from ..corpus.listings import RemoteFinder
from ..corpus.places import Place, sizes
from ..models.language_codes import label_code, language_code
from .recipe import Recipe
from .running import Runner

MOST_SELECTED = 10_000_000  # pages of one crawl; each takes about 400 bytes in the driver


@dataclass
class Sources:
    """Call it with a pattern. It asks about each only once, so that one build sees one `cc:latest`."""

    recipe: Recipe
    folder: CorpusFolder
    runner: Runner
    _found: dict[str, list[Input]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.finder = RemoteFinder(self.recipe.fetch)
        self.index = self.recipe.index.model_copy(
            update={"languages": tuple(sorted(set(map(language_code, self.recipe.index.languages))))}
        )
        self.lane = Lane(rate=self.recipe.fetch.requests_per_second, retries=self.recipe.fetch.retries)

    def __call__(self, pattern: str) -> list[Input]:
        if pattern not in self._found:
            with self.lane.in_use():
                self._found[pattern] = self._selected(pattern) if self.is_indexed(pattern) else self.finder(pattern)
        return self._found[pattern]

    def is_indexed(self, pattern: str) -> bool:
        if self.index and pattern in self.recipe.inputs and extension(pattern) == ".paths":
            raise UsageError(f"The index settings select from crawls, not from the listing {pattern}. Write cc:NAME.")
        return bool(self.index) and is_crawl(pattern)

    def index_files(self, pattern: str) -> list[str]:
        return [url for url in self.finder.crawl_files(pattern, "cc-index-table") if "/subset=warc/" in url]

    def _selected(self, pattern: str) -> list[Input]:
        kept = self.folder.work / "index"
        results = {url: _result(kept, self.index, url) for url in self.index_files(pattern)}
        done = sizes(kept)
        if unread := [url for url, result in results.items() if result.name not in done]:
            kept.mkdir(parents=True, exist_ok=True)
            self.runner.fetch_each(partial(_select, kept, self.index), unread)
        tables, pages = [], 0
        for result in results.values():
            tables.append(pa.ipc.open_file(result.read_bytes()).read_all())
            if (pages := pages + len(tables[-1])) > MOST_SELECTED:
                raise UsageError(f"Over {MOST_SELECTED:,} pages of {pattern} match. Read it whole, or select fewer.")
        if not pages:
            raise NoInputError(f"No page in the index of {pattern} matches the index settings.")
        files = records_by_file(tables).items()
        return self.finder.sampled([Input(self.finder.under_base(name), 0, LISTED, records) for name, records in files])


def selection(settings: IndexSettings) -> Selection:
    return Selection(settings, label_code)


def _result(kept: Place, settings: IndexSettings, url: str) -> Place:
    return kept / f"{name_for(crawl_path(url), settings)}.arrow"


def _select(kept: Place, settings: IndexSettings, url: str) -> None:
    chosen = selection(settings)
    with (
        open_index(url) as index,
        atomically(_result(kept, settings, url)) as partial,
        pa.ipc.new_file(str(partial), SELECTED, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer,
    ):
        for group in chosen.row_groups(index):
            writer.write_table(chosen.pages(index, group))
