"""The public transforms. They take and give Documents, and run the same stages as a build.

None of them drops a document: a rejected one goes on with its reasons.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import apache_beam as beam
import numpy as np
import pyarrow as pa
import xxhash
from apache_beam.io.parquetio import WriteToParquet

from ..corpus.document import Document
from ..corpus.errors import UnreadableInputError, UsageError
from ..corpus.folder import PARTITIONS
from ..corpus.inputs import find_inputs
from ..corpus.lanes import CLUSTER_LANES, Lane
from ..corpus.ledger import Ledger
from ..corpus.listings import RemoteFinder
from ..corpus.schema import SCHEMA
from ..corpus.units import Unit, plan_units
from ..models.electra_settings import Device, Precision
from ..models.language import fetch_model
from ..models.language_codes import language_code
from ..text.keys import LOWEST_THRESHOLD
from ..text.profile import shipped_profiles
from .batches import Batch, RunStages
from .dedup import FindDuplicates
from .electra_stage import AskElectra
from .extraction import Extract
from .phases import DealToLanes, count
from .stages import Identify, Measure, Score, Stored, typed
from .survivors import Candidates, Verdicts, candidates, duplicate_columns


@beam.ptransform_fn
def ReadDocuments(
    pipeline: Any,
    inputs: str | Path | Sequence[str | Path],
    screen_for: str | None = None,
    extractor: Literal["builtin", "trafilatura"] = "builtin",
    opt_outs: bool = True,
) -> Any:
    """The text of archives and tables. Skipped records are counted in the Beam metrics `crawlsift/skipped_<cause>`."""
    _require(
        extractor in ("builtin", "trafilatura"), f"extractor cannot be {extractor!r}. Give builtin or trafilatura."
    )
    patterns, finder = [str(inputs)] if isinstance(inputs, str | Path) else list(map(str, inputs)), RemoteFinder()
    files, _ = find_inputs(patterns, find_remote=finder)
    if finder.unreadable:
        raise UnreadableInputError("\n".join(finder.unreadable.values()))
    units = sorted((unit for file in files for unit in plan_units(file)), key=lambda unit: -unit.size)
    extract = Extract(extractor, language_code(screen_for) if screen_for else None, opt_outs)
    lanes = Lane(count=min(len(units), CLUSTER_LANES) if any(file.is_remote for file in files) else len(units))
    return pipeline | DealToLanes(units, lanes) | beam.FlatMap(_read, extract).with_output_types(Document)


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise UsageError(message)


def _read(dealt: tuple[Unit, Lane], extract: Extract) -> Iterator[Document]:
    (unit, lane), ledger = dealt, Ledger()
    with lane.in_use():
        for batch in extract.batches(unit, ledger):
            for row in batch.to_pylist():
                refusal = row.pop("refusal")
                yield Document(**row, reasons=(refusal,) if refusal else ())
    count(**{f"skipped_{cause}": found for cause, found in ledger.skipped.items()})


@beam.ptransform_fn
def DetectLanguage(documents: Any, model: str | Path | None = None) -> Any:
    """Sets `language`, `language_score` and `foreign_share`, by the built-in detector or a fastText model."""
    return documents | RunStages([Identify(Stored(fetch_model(str(model))) if model else None)])


@beam.ptransform_fn
def MeasureText(documents: Any) -> Any:
    """Sets every rule measure. Stop words are counted for a document whose `language` has a profile."""
    return documents | RunStages([Measure(shipped_profiles())])


@beam.ptransform_fn
def ScoreText(documents: Any, models: str | Path) -> Any:
    """Sets `perplexity`, `perplexity_bucket`, `quality_score` and `bad_spans`."""
    return documents | RunStages([Score(Stored(str(Path(models).resolve())))])


@beam.ptransform_fn
def ScoreWithElectra(documents: Any, models: str | Path, device: Device = "cpu", precision: Precision = "auto") -> Any:
    """Sets `electra_score`, through RunInference."""
    return documents | RunStages(
        [], AskElectra(Stored(str(Path(models).resolve() / "electra")), None, device, precision)
    )


@beam.ptransform_fn
def MarkDuplicates(documents: Any, threshold: float = 0.8, ngram: int = 5, shards: int = 32) -> Any:
    """Rejects copies among the documents that are still clean. A worker holds one of `shards` parts at a time."""
    _require(LOWEST_THRESHOLD <= threshold <= 1, f"threshold cannot be {threshold}. Give {LOWEST_THRESHOLD} to 1.")
    _require(ngram >= 1 and shards >= 1, "ngram and shards must be at least 1.")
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
    columns |= Measure(None, ngram)(Batch.of(documents).columns)
    clean = np.flatnonzero([not each.reasons for each in documents])
    return number, candidates(number, clean, pa.table(columns))


def _marked(_: int, joined: Any) -> Iterator[Document]:
    (documents,), found = joined
    by_row = {duplicate[0]: duplicate for duplicate in Verdicts.joined(found).duplicates}
    for row, document in enumerate(documents):
        if row in by_row:
            columns = duplicate_columns([()], [by_row[row]])
            document = document.updated({name: values[0] for name, values in columns.items()})
        yield document


@beam.ptransform_fn
def WriteDocuments(documents: Any, folder: str | Path, own_columns: Mapping[str, pa.DataType] | None = None) -> Any:
    """Writes `clean/` and `dirty/` with the corpus schema and the measures that `own_columns` names. No manifest."""
    own = {name: kind for name, kind in (own_columns or {}).items() if name not in SCHEMA.names}
    schema = pa.schema([*SCHEMA, *own.items()])
    if any(any(Path(folder, partition).glob("*.parquet")) for partition in PARTITIONS):
        raise UsageError(f"{folder} holds a corpus already, and the two would mix. Name a new folder.")
    return [
        documents
        | f"Choose {name}" >> beam.Filter(lambda document, dirty: bool(document.reasons) == dirty, name == "dirty")
        | f"Rows of {name}" >> beam.Map(Document.row, tuple(own))
        | name >> WriteToParquet(f"{folder}/{name}/part", schema, codec="zstd", file_name_suffix=".parquet")
        for name in PARTITIONS
    ]
