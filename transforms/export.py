"""Writes a corpus's files out as training sets. Each is read once to choose its rows, and once to copy them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import xxhash
from apache_beam.pvalue import AsDict

from ..corpus.exports import COPIED, EXPORTED, Format, set_writer
from ..corpus.places import Place
from ..models.token_counts import load_counter
from .balancing import TICKET, Cut, FindCuts, within
from .phases import Deal
from .stages import Stored
from .survivors import ROW_BITS

_BATCH_ROWS = 512


@dataclass(frozen=True)
class Choice:
    """Which documents go into which set."""

    tokenizer: Stored | None = None
    everything: bool = False  # dirty is drawn from all documents, and not only from the rejects
    reasons: tuple[str, ...] = ()  # each a reason, or a stage for all its reasons
    validation: float = 0
    seed: int = 0

    @property
    def pairs(self) -> dict[str, str]:
        """The sets that are balanced with each other."""
        return {f"clean{split}": f"dirty{split}" for split in ("", "_validation")[: 1 + bool(self.validation)]}

    @property
    def names(self) -> list[str]:
        return [name for pair in self.pairs.items() for name in pair]

    def sets(self, text: str, reasons: Sequence[str]) -> list[str]:
        """The split is by the text alone, so that equal texts never lie on both sides, whatever the seed."""
        is_asked = not self.reasons or any(is_among(reason, self.reasons) for reason in reasons)
        is_dirty = (self.everything or bool(reasons)) and (is_asked or not reasons)
        is_held = self.validation and xxhash.xxh3_64_intdigest(text.encode(), seed=5) < self.validation * 2**64
        belongs = {"clean": not reasons, "dirty": is_dirty} if text.strip() else {}
        return [f"{name}_validation" if is_held else name for name, chosen in belongs.items() if chosen]


def is_among(reason: str, asked: Sequence[str]) -> bool:
    return reason in asked or reason.partition("/")[0] in asked


class Drawn(NamedTuple):
    """The rows of one file of the corpus that may go into one set."""

    set: str
    number: int
    source: Place
    tickets: np.ndarray


class Written(NamedTuple):
    set: str
    file: str
    documents: int
    tokens: int


@beam.ptransform_fn
def ExportSets(pipeline: Any, files: Sequence[Place], choice: Choice, folder: Place, format: Format) -> Any:
    """Gives a `Written` for each file that it writes."""
    numbered = [(number, (number, file)) for number, file in enumerate(files)]
    drawn = pipeline | beam.Create(numbered, reshuffle=False) | Deal() | "Count" >> beam.FlatMap(_draw, choice)
    cuts: Any = {}
    if choice.tokenizer:
        cuts = AsDict(drawn | beam.Map(lambda each: (each.set, each.tickets)) | FindCuts(choice.pairs))
    return drawn | "Write" >> beam.FlatMap(_write, cuts, choice, folder, format)


def _batches(source: Place, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
    with source.open("rb") as file:
        yield from pq.ParquetFile(file).iter_batches(_BATCH_ROWS, columns=columns, use_threads=False)


def _draw(numbered: tuple[int, Place], choice: Choice) -> Iterator[Any]:
    (number, source), tickets, place = numbered, {}, numbered[0] << ROW_BITS
    for batch in _batches(source, ("id", "offset", "text", "reasons")):
        rows = enumerate(batch.to_pylist(), place)
        rows = [(at, row, sets) for at, row in rows if (sets := choice.sets(row["text"], row["reasons"]))]
        texts, place = [row["text"] for _, row, _ in rows], place + len(batch)
        counts = load_counter(choice.tokenizer.path)(texts) if choice.tokenizer else [0] * len(texts)
        for (at, row, sets), tokens in zip(rows, counts, strict=True):
            rank = xxhash.xxh3_64_intdigest(f"{choice.seed} {row['offset']} {row['id']}".encode())
            for name in sets:
                tickets.setdefault(name, []).append((rank, at, tokens))
    return (Drawn(name, number, source, np.array(own, TICKET)) for name, own in tickets.items())


def _write(drawn: Any, cuts: Mapping[str, Cut], choice: Choice, folder: Place, format: Format) -> Iterator[Any]:
    tickets = within(drawn.tickets, cuts[drawn.set]) if drawn.set in cuts else drawn.tickets
    if not len(tickets):
        return
    name, rows = f"part-{drawn.number:05}.{format}", tickets["place"] - (drawn.number << ROW_BITS)
    with set_writer(folder / drawn.set / name, format) as write:
        for batch in _batches(drawn.source, COPIED):
            inside = (rows >= 0) & (rows < len(batch))
            if inside.any():
                tokens = pa.array(tickets["tokens"][inside]) if choice.tokenizer else pa.nulls(inside.sum(), pa.int64())
                write(pa.table([*batch.take(rows[inside]).select(COPIED).columns, tokens], schema=EXPORTED))
            rows = rows - len(batch)
    yield Written(drawn.set, name, len(tickets), int(tickets["tokens"].sum()))
