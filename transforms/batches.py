"""Documents in batches, beside the columns that the stages work on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import apache_beam as beam
import pyarrow as pa

from ..corpus.document import Document
from ..corpus.schema import SCHEMA
from .electra_stage import AskElectra
from .stages import Columns, Stage, typed
from .verdicts import shown_text

_BATCH = 256
_READ = ("id", "url", "text", "language")
_REFUSALS = ("extraction/", "blocked/")


@dataclass(frozen=True)
class Batch:
    documents: Sequence[Document]
    columns: Columns

    @classmethod
    def of(cls, documents: Sequence[Document]) -> "Batch":
        columns = typed({name: [getattr(each, name) for each in documents] for name in _READ})
        refusals = [next((why for why in each.reasons if why.startswith(_REFUSALS)), None) for each in documents]
        return cls(documents, {**columns, "refusal": pa.array(refusals, pa.string())})

    def add(self, stage: Stage) -> "Batch":
        return Batch(self.documents, {**self.columns, **stage(self.columns)})

    def updated_documents(self) -> list[Document]:
        rows = pa.table({name: self.columns[name] for name in SCHEMA.names if name in self.columns}).to_pylist()
        return [document.updated(row) for document, row in zip(self.documents, rows, strict=True)]


@beam.ptransform_fn
def RunStages(
    documents: Any, stages: Iterable[Stage], electra: AskElectra | None = None, judge: Stage | None = None
) -> Any:
    batches = documents | beam.BatchElements(_BATCH, _BATCH) | beam.Map(Batch.of)
    for number, stage in enumerate(stages):
        batches |= f"Stage{number}" >> beam.Map(Batch.add, stage)
    if electra:
        from .electra import RunElectra

        batches |= RunElectra(electra, Batch.add)
    if judge:
        batches |= "Judge" >> beam.Map(lambda batch: batch.add(judge).add(shown_text))
    return batches | beam.FlatMap(Batch.updated_documents).with_output_types(Document)
