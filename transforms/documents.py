"""The public transforms. They take and give Documents, and run the same stages as a build.

None of them drops a document: a rejected one goes on with its reasons.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import apache_beam as beam
import numpy as np
import pyarrow as pa
import xxhash
from apache_beam.io.parquetio import WriteToParquet
from apache_beam.metrics.metric import Metrics

from ..corpus.document import Document
from ..corpus.errors import UsageError
from ..corpus.folder import PARTITIONS
from ..corpus.inputs import find_inputs
from ..corpus.ledger import Ledger
from ..corpus.schema import SCHEMA
from ..corpus.units import Unit, plan_units
from ..models.language import fetch_model
from ..models.language_codes import language_code
from ..text.profile import shipped_profiles
from .batches import Batch, RunStages
from .dedup import FindDuplicates
from .electra_stage import AskElectra
from .extraction import Extract
from .phases import Deal
from .stages import Identify, Measure, Score, Stored, typed
from .survivors import Candidates, candidates, duplicate_columns, merit_of


@beam.ptransform_fn
def ReadDocuments(
    pipeline: Any,
    inputs: str | Sequence[str],
    screen_for: str | None = None,
    extractor: Literal["builtin", "trafilatura"] = "builtin",
) -> Any:
    """The text of archives and tables. Skipped records are counted in the Beam metrics `crawlsift/skipped_<cause>`."""
    files, _ = find_inputs([inputs] if isinstance(inputs, str) else inputs)
    units = sorted((unit for file in files for unit in plan_units(file)), key=lambda unit: -unit.size)
    extract = Extract(extractor, language_code(screen_for) if screen_for else None)
    return pipeline | Deal(units) | beam.FlatMap(_read, extract).with_output_types(Document)


def _read(unit: Unit, extract: Extract) -> Iterator[Document]:
    ledger = Ledger()
    for batch in extract.batches(unit, ledger):
        for row in batch.to_pylist():
            refusal = row.pop("refusal")
            yield Document(**row, reasons=(refusal,) if refusal else ())
    for cause, count in ledger.skipped.items():
        Metrics.counter("crawlsift", f"skipped_{cause}").inc(count)


@beam.ptransform_fn
def DetectLanguage(documents: Any, model: str | None = None) -> Any:
    """Sets `language`, `language_score` and `foreign_share`, by the built-in detector or a fastText model."""
    return documents | RunStages([Identify(Stored(fetch_model(model)) if model else None)])


@beam.ptransform_fn
def MeasureText(documents: Any) -> Any:
    """Sets every rule measure. Stop words are counted for a document whose `language` has a profile."""
    return documents | RunStages([Measure(shipped_profiles())])


@beam.ptransform_fn
def ScoreText(documents: Any, models: str | Path) -> Any:
    """Sets `perplexity`, `perplexity_bucket`, `quality_score` and `bad_spans`."""
    return documents | RunStages([Score(Stored(str(Path(models).resolve())))])


@beam.ptransform_fn
def ScoreWithElectra(documents: Any, models: str | Path) -> Any:
    """Sets `electra_score`, through RunInference."""
    return documents | RunStages([], AskElectra(Stored(str(Path(models).resolve() / "electra"))))


@beam.ptransform_fn
def MarkDuplicates(documents: Any, threshold: float = 0.8, ngram: int = 5, shards: int = 32) -> Any:
    """Rejects copies among the documents that are still clean. A worker holds one of `shards` parts at a time."""
    parts = documents | beam.Map(_to_part, shards) | beam.GroupByKey() | beam.MapTuple(_in_order)
    found = parts | beam.Map(_candidates, ngram) | FindDuplicates(Candidates._make, threshold, shards // 8 + 1)
    return (parts, found) | beam.CoGroupByKey() | beam.FlatMapTuple(_marked).with_output_types(Document)


def _to_part(document: Document, shards: int) -> tuple[int, Document]:
    return xxhash.xxh3_64_intdigest(f"{document.offset} {document.id}".encode()) % shards, document


def _in_order(number: int, documents: Any) -> tuple[int, list[Document]]:
    return number, sorted(documents, key=lambda each: (each.source, each.offset, each.id, each.text))


def _candidates(part: tuple[int, list[Document]], ngram: int) -> tuple[int, Any]:
    number, documents = part
    columns = typed({name: [getattr(each, name) for each in documents] for name in ("id", "source", "offset")})
    columns |= typed({"quality_score": [each.measures.get("quality_score") for each in documents]})
    columns |= Measure({}, ngram)(Batch.of(documents).columns)
    clean = np.flatnonzero([not each.reasons for each in documents])
    return number, candidates(number, clean, merit_of(columns), pa.table(columns))


def _marked(_: int, joined: Any) -> Iterator[Document]:
    (documents,), found = joined
    by_row = {duplicate[0]: duplicate for duplicate in chain.from_iterable(found)}
    for row, document in enumerate(documents):
        if row in by_row:
            columns = duplicate_columns([()], [by_row[row]])
            document = document.updated({name: values[0] for name, values in columns.items()})
        yield document


@beam.ptransform_fn
def WriteDocuments(documents: Any, folder: str | Path) -> Any:
    """Writes `clean/` and `dirty/` with the corpus schema, and no manifest."""
    if any(any(Path(folder, partition).glob("*.parquet")) for partition in PARTITIONS):
        raise UsageError(f"{folder} holds a corpus already, and the two would mix. Name a new folder.")
    return [
        documents
        | f"Choose {name}" >> beam.Filter(lambda document, dirty: bool(document.reasons) == dirty, name == "dirty")
        | f"Rows of {name}" >> beam.Map(Document.row)
        | name >> WriteToParquet(f"{folder}/{name}/part", SCHEMA, codec="zstd", file_name_suffix=".parquet")
        for name in PARTITIONS
    ]
