"""A shard is a reference to one unit's staged files. It is what flows between the phases, in place of text."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..corpus.errors import UnreadableInputError
from ..corpus.files import name_for
from ..corpus.folder import CorpusFolder
from ..corpus.inputs import input_checksum
from ..corpus.lanes import Lane
from ..corpus.ledger import Ledger
from ..corpus.manifest import PublishedFile, PublishedShard
from ..corpus.origins import without_surrogates
from ..corpus.places import Place
from ..corpus.staging import Reading, is_whole, read_columns, read_reading, write_columns, write_extracted
from ..corpus.units import Unit
from .extraction import EXTRACTED, Extract
from .stages import Columns
from .survivors import Duplicate


@dataclass(frozen=True)
class Part:
    """A unit, with what the corpus knows of it."""

    unit: Unit
    key: str
    released: PublishedShard | None = None  # by the build before
    replaced: Sequence[PublishedFile] = ()  # the clean files of its input, from before that changed


@dataclass(frozen=True)
class Shard:
    number: int
    part: Part
    folder: CorpusFolder
    staged: dict[str, str]  # stage -> file name, in the order of the stages
    lane: Lane = field(default_factory=Lane)
    failure: str | None = None  # why the unit could not be read
    repeated_urls: Sequence[Duplicate] = ()

    @property
    def unit(self) -> Unit:
        return self.part.unit

    def path(self, stage: str) -> Place:
        return self.folder.staged / self.staged[stage]

    def has(self, stage: str) -> bool:
        return is_whole(self.path(stage))

    @cached_property
    def reading(self) -> Reading:
        return Reading(ledger=Ledger()) if self.failure else read_reading(self.path("extract"))

    def is_staged(self, stage: str) -> bool:
        """A unit without documents needs no stage after the first."""
        return self.has("extract") and (self.has(stage) or not self.reading.ledger.documents)

    def batches(self, before: str | None = None, only: Collection[str] | None = None) -> Iterator[Columns]:
        """The columns of all stages, or of those before one."""
        if not self.reading.ledger.documents:
            return
        stages, source = list(self.staged), without_surrogates(self.unit.input.path)
        earlier = stages[: stages.index(before)] if before else stages
        for batch in read_columns([self.path(stage) for stage in earlier], only):
            # The input may have moved since it was read.
            yield batch | {"source": pa.repeat(source, len(batch["source"]))} if "source" in batch else batch

    def table(self, *names: str) -> pa.Table | None:
        """Those of these columns that the shard has, or None if it has no documents."""
        batches = [pa.record_batch(batch) for batch in self.batches(only=names)]
        return pa.Table.from_batches(batches) if batches else None

    def seniority(self, table: pa.Table) -> np.ndarray:
        """For each row, 2 if it is clean in the corpus, 1 if its id was before its input changed, and else 0."""
        released = self.part.released
        key, files, level = ("offset", [released.clean], 2) if released else ("id", self.part.replaced, 1)
        clean = np.zeros(len(table), bool)
        for file in files:
            if file and self.folder.holds(file):
                with (self.folder.root / file.path).open("rb") as stored:
                    known = pq.ParquetFile(stored, pre_buffer=False).read([key], use_threads=False)[key]
                clean |= pc.call_function("is_in", [table[key]], pc.SetLookupOptions(known)).to_numpy()
        return level * clean

    def extract(self, extract: Extract) -> "Shard":
        if not self.has("extract"):
            reading = Reading(ledger=Ledger())
            try:
                reading.input_checksum = input_checksum(self.unit.input) if self.unit.start == 0 else None
                with self.lane.in_use():
                    batches = extract.batches(self.unit, reading.ledger)
                    write_extracted(self.path("extract"), EXTRACTED, batches, reading)
            except UnreadableInputError as error:
                return replace(self, failure=str(error))
        return self

    def add(self, stage: str, compute: Callable[[Columns], Columns]) -> "Shard":
        """Run a stage, unless its file is there from an earlier build or attempt."""
        if self.reading.ledger.documents and not self.has(stage):
            # The verdicts' checksum names the published files.
            write_columns(self.path(stage), map(compute, self.batches(before=stage)), timed=stage != "judge")
        return self

    def depending(self, stage: str, on: object) -> "Shard":
        """With new names for a stage and those after it, whose results also depend on what other shards hold."""
        later = list(self.staged)[list(self.staged).index(stage) :]
        return replace(self, staged=self.staged | {name: staged_name(name, self.staged[name], on) for name in later})


def staged_name(stage: str, *causes: object) -> str:
    return f"{name_for(*causes)}.{stage}.arrow"
