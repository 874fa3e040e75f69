"""A corpus folder, and the commit that swaps one whole corpus for the next."""

import fcntl
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq

from .errors import CrawlsiftError, UsageError
from .files import atomically, checksum
from .ledger import total
from .manifest import Manifest, Provenance, PublishedFile, PublishedShard, read_manifest
from .schema import TABLES

PARTITIONS = ("clean", "dirty")
_OUR_FILE = re.compile(r"part-([0-9a-f]{32}|empty)\.parquet")
# Without it, `datasets.load_dataset(folder)` would mix the partitions.
_CARD = """---
configs:
- config_name: clean
  default: true
  data_files: clean/*.parquet
- config_name: dirty
  data_files: dirty/*.parquet
---
A text corpus built by crawlsift. `clean/` is the corpus, `dirty/` holds what was rejected and why,
and `manifest.json` records the inputs, the recipe and the counts.
"""


def refuse_foreign_folder(output: Path, kind: str) -> None:
    """An output that is not ours already must be new or empty."""
    if output.is_file():
        raise UsageError(f"The output {output} is a file. Name a folder.")
    for entry in sorted(output.glob("[!.]*")):
        raise UsageError(f"{output} holds {entry.name} and is not {kind}. Name a new or empty folder.")


@dataclass(frozen=True)
class CorpusFolder:
    root: Path

    @property
    def work(self) -> Path:
        return self.root / ".crawlsift"

    @property
    def staged(self) -> Path:
        return self.work / "staged"

    @property
    def models(self) -> Path:
        return self.root / "models"

    @property
    def failures(self) -> Path:
        """Where a commit that could not go ahead leaves the inputs that failed, for the driver."""
        return self.staged / "failures.json"

    def unpublished(self, path: str) -> Path:
        """Where a file of the corpus waits for the commit."""
        return self.staged / path.replace("/", "-")

    def manifest(self) -> Manifest | None:
        path = self.root / "manifest.json"
        return read_manifest(path) if path.exists() else None

    def holds(self, *files: PublishedFile) -> bool:
        return all((path := self.root / file.path).exists() and path.stat().st_size == file.size for file in files)

    def describe(self, path: str, rows: int) -> PublishedFile:
        """A file that waits for the commit."""
        waiting = self.unpublished(path)
        return PublishedFile(path=path, rows=rows, size=waiting.stat().st_size, sha256=checksum(waiting))

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder for one build. The lock goes with the process, however that ends."""
        if not self.work.is_dir() and not self.manifest():
            refuse_foreign_folder(self.root, "a corpus")
        for path in self._table_files():
            if not _OUR_FILE.fullmatch(path.name):
                raise UsageError(f"{path} is not part of the corpus, and readers would take it for one. Move it away.")
        self.staged.mkdir(parents=True, exist_ok=True)
        with (self.work / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise CrawlsiftError(f"Another build is writing to {self.root}. Wait for it to finish.") from None
            yield

    def commit(self, shards: list[PublishedShard], build: Provenance, unreadable: dict[str, str]) -> None:
        """Add the new files, swap the manifest, then delete the old ones. Safe to repeat."""
        counts = total(shard.ledger for shard in shards)
        if not counts.balances:
            raise CrawlsiftError(f"The ledger does not balance ({counts}), so nothing was published. Please report it.")
        files = [file for shard in shards for file in shard.files]
        files += [self._empty_file(table) for table in TABLES if not any(getattr(shard, table) for shard in shards)]
        for table in TABLES:
            (self.root / table).mkdir(exist_ok=True)
        for file in files:
            if self.unpublished(file.path).exists():
                self.unpublished(file.path).replace(self.root / file.path)
        if not (self.root / "README.md").exists():
            self._write("README.md", _CARD)
        inputs = {shard.unit.input.path: shard.input_checksum for shard in shards if shard.input_checksum}
        manifest = Manifest(
            counts=counts, files=files, inputs=inputs, unreadable=unreadable, build=build, shards=shards
        )
        self._write("manifest.json", manifest.as_json())
        self.tidy(manifest)

    def tidy(self, manifest: Manifest) -> None:
        """Delete the files of ours that the manifest does not refer to."""
        wanted = {self.root / file.path for file in manifest.files}
        wanted |= {self.staged / name for shard in manifest.shards for name in shard.staged.values()}
        published = (path for path in self._table_files() if _OUR_FILE.fullmatch(path.name))
        for path in {*published, *self.staged.iterdir()} - wanted:
            path.unlink(missing_ok=True)

    def _table_files(self) -> list[Path]:
        return [path for table in TABLES for path in (self.root / table).glob("[!.]*.parquet")]

    def _empty_file(self, table: str) -> PublishedFile:
        path = f"{table}/part-empty.parquet"
        with atomically(self.unpublished(path)) as partial:
            pq.write_table(TABLES[table].empty_table(), partial)
        return self.describe(path, rows=0)

    def _write(self, name: str, content: str) -> None:
        with atomically(self.root / name, scratch=self.staged) as partial:
            partial.write_text(content, "utf-8")
