"""A shard is a reference to one unit's staged files. It is what flows between the phases, in place of text."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ..corpus.errors import UnreadableInputError
from ..corpus.folder import CorpusFolder
from ..corpus.ledger import Ledger
from ..corpus.manifest import PublishedShard
from ..corpus.staging import read_columns, read_ledger, write_columns, write_extracted
from ..corpus.units import Unit
from .extraction import EXTRACTED, Extract
from .stages import Columns


@dataclass(frozen=True)
class Shard:
    number: int
    unit: Unit
    folder: CorpusFolder
    staged: dict[str, str]  # stage -> file name, in the order of the stages
    released: PublishedShard | None = None  # by the build before
    failure: str | None = None  # why the unit could not be read

    def path(self, stage: str) -> Path:
        return self.folder.staged / self.staged[stage]

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger() if self.failure else read_ledger(self.path("extract"))

    def is_staged(self, stage: str) -> bool:
        """A unit without documents needs no stage after the first."""
        return self.path("extract").exists() and (self.path(stage).exists() or not self.ledger.documents)

    def batches(self, before: str | None = None) -> Iterator[Columns]:
        """The columns of all stages, or of those before one."""
        stages = list(self.staged)
        earlier = stages[: stages.index(before)] if before else stages
        return read_columns([self.path(stage) for stage in earlier]) if self.ledger.documents else iter(())

    def extract(self, extract: Extract) -> "Shard":
        if not self.path("extract").exists():
            ledger = Ledger()
            try:
                write_extracted(self.path("extract"), EXTRACTED, extract.batches(self.unit, ledger), ledger)
            except UnreadableInputError as error:
                return replace(self, failure=str(error))
        return self

    def add(self, stage: str, compute: Callable[[Columns], Columns]) -> "Shard":
        """Run a stage, unless its file is there from an earlier build or attempt."""
        if self.ledger.documents and not self.path(stage).exists():
            write_columns(self.path(stage), map(compute, self.batches(before=stage)))
        return self
