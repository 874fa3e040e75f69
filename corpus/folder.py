"""A corpus folder, and the commit that swaps one whole corpus for the next."""

import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow.parquet as pq

from .card import card
from .errors import CrawlsiftError, UsageError
from .files import atomically, checksum, write_text
from .ledger import total
from .locks import locked, release_unattended
from .manifest import Manifest, Provenance, PublishedFile, PublishedShard, read_manifest
from .places import Place, entries, sizes
from .schema import TABLES

PARTITIONS = ("clean", "dirty")
_OUR_FILE = re.compile(r"\w+/part-([0-9a-f]{32}|empty)\.parquet")


def refuse_foreign_folder(output: Place, kind: str) -> None:
    """An output that is not ours already must be new or empty."""
    if output.is_file():
        raise UsageError(f"The output {output} is a file. Name a folder.")
    for entry in (entry for entry in entries(output) if entry.name[0] != "."):
        raise UsageError(f"{output} holds {entry.name} and is not {kind}. Name a new or empty folder.")


@dataclass(frozen=True)
class CorpusFolder:
    root: Place

    @property
    def work(self) -> Place:
        return self.root / ".crawlsift"

    @property
    def staged(self) -> Place:
        return self.work / "staged"

    @property
    def job(self) -> Place:
        """What the driver and the workers of the latest build tell each other."""
        return self.work / "job"

    @property
    def models(self) -> Any:
        return self.root / "models"

    @property
    def report(self) -> Place:
        return self.root / "report.html"

    @property
    def card(self) -> Place:
        return self.root / "README.md"

    @property
    def failures(self) -> Place:
        """Where a commit that could not go ahead leaves the inputs that failed, for the driver."""
        return self.job / "failures.json"

    def unpublished(self, path: str) -> Place:
        """Where a file of the corpus waits for the commit."""
        return self.staged / path.replace("/", "-")

    def manifest(self) -> Manifest | None:
        path = self.root / "manifest.json"
        return read_manifest(path) if path.exists() else None

    def holds(self, *files: PublishedFile) -> bool:
        return all((path := self.root / file.path).exists() and path.stat().st_size == file.size for file in files)

    def is_current(self, manifest: Manifest, build: Provenance) -> bool:
        """Whether that build would change nothing."""
        return manifest.build == build and self._is_complete(manifest) and self.report.exists() and self.card.exists()

    def _is_complete(self, manifest: Manifest) -> bool:
        return self._table_files().items() >= {(file.path, file.size) for file in manifest.files}

    def describe(self, path: str, rows: int) -> PublishedFile:
        """A file that waits for the commit."""
        waiting = self.unpublished(path)
        return PublishedFile(path=path, rows=rows, size=waiting.stat().st_size, sha256=checksum(waiting))

    def check(self) -> None:
        """Refuses a folder that holds someone else's files."""
        if self.root.is_file() or not (entries(self.work) or self.manifest()):
            refuse_foreign_folder(self.root, "a corpus")
        self._read_card()
        for path in self._table_files():
            if not _OUR_FILE.fullmatch(path):
                raise UsageError(
                    f"{self.root / path} is not part of the corpus, and readers would take it for one. Move it away."
                )

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder for one build."""
        self.check()
        for folder in (self.staged, self.job):
            folder.mkdir(parents=True, exist_ok=True)
        with locked(self.work):
            self.forget_job()
            yield

    def forget_job(self) -> None:
        _for_each(_delete, entries(self.job))

    def commit(
        self,
        shards: list[PublishedShard],
        build: Provenance,
        unreadable: dict[str, str],
        report: Callable[[Manifest], str],
    ) -> None:
        """Add the new files, swap the manifest, then delete the old ones. Safe to repeat."""
        manifest = self.manifest()
        if not (manifest and self.is_current(manifest, build)):
            manifest = self._move_in_all(shards, build, unreadable)
            write_text(self.report, report(manifest), scratch=self.staged)
            write_text(self.card, card(manifest, self._read_card()), scratch=self.staged)
            write_text(self.root / "manifest.json", manifest.as_json(), scratch=self.staged)
        self.tidy(manifest)
        release_unattended(self.work)

    def tidy(self, manifest: Manifest) -> None:
        """Delete the files of ours that the manifest does not refer to."""
        published = set(filter(_OUR_FILE.fullmatch, self._table_files())) - {file.path for file in manifest.files}
        staged = sizes(self.staged).keys() - {name for shard in manifest.shards for name in shard.staged.values()}
        _for_each(_delete, [*(self.root / path for path in published), *(self.staged / name for name in staged)])

    def _move_in_all(self, shards: list[PublishedShard], build: Provenance, unreadable: dict[str, str]) -> Manifest:
        counts = total(shard.ledger for shard in shards)
        if not counts.balances:
            raise CrawlsiftError(f"The ledger does not balance ({counts}), so nothing was published. Please report it.")
        files = [file for shard in shards for file in shard.files]
        files += [self._empty_file(table) for table in TABLES if not any(getattr(shard, table) for shard in shards)]
        for table in TABLES:
            (self.root / table).mkdir(exist_ok=True)
        staged = sizes(self.staged)
        _for_each(self._move_in, {file.path for file in files if self.unpublished(file.path).name in staged})
        inputs = {shard.unit.input.path: shard.input_checksum for shard in shards if shard.input_checksum}
        manifest = Manifest(
            counts=counts, files=files, inputs=inputs, unreadable=unreadable, build=build, shards=shards
        )
        if not self._is_complete(manifest):
            raise CrawlsiftError(f"Files went missing from {self.root} during the build. Run it again.")
        return manifest

    def _read_card(self) -> str | None:
        try:
            return self.card.read_text("utf-8-sig") if self.card.exists() else None
        except UnicodeDecodeError:
            raise UsageError(f"{self.card} is not UTF-8, and a build has to update it. Save it as UTF-8.") from None

    def _move_in(self, path: str) -> None:
        target: Any = self.root / path
        self.unpublished(path).replace(target)

    def _table_files(self) -> dict[str, int]:
        """Their sizes, by path within the corpus."""
        found = ((table, name, size) for table in TABLES for name, size in sizes(self.root / table).items())
        return {f"{table}/{name}": size for table, name, size in found if name[0] != "." and name.endswith(".parquet")}

    def _empty_file(self, table: str) -> PublishedFile:
        path = f"{table}/part-empty.parquet"
        with atomically(self.unpublished(path)) as partial:
            pq.write_table(TABLES[table].empty_table(), partial)
        return self.describe(path, rows=0)


def _delete(path: Place) -> None:
    path.unlink(missing_ok=True)


def _for_each(action: Callable[[Any], None], items: Iterable[Any]) -> None:
    """On an object store each takes a few round trips."""
    with ThreadPoolExecutor(32) as threads:
        list(threads.map(action, items))
