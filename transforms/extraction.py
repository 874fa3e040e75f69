"""The first stage: from a unit of an input to batches of text, and a ledger of what was passed over."""

import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal, TypeVar

import pyarrow as pa

from ..corpus.ledger import Ledger
from ..corpus.records import Origin, Oversized, Page, Skipped, Text
from ..corpus.schema import ORIGIN
from ..corpus.units import Unit, read_unit
from ..models import screen
from ..text import extract, mojibake, query_syntax
from ..text.extractors import OPTED_OUT, Job, page_text
from .isolation import Isolated
from .scrubbing import Scrub

EXTRACTED = ORIGIN.append(pa.field("text", pa.string())).append(pa.field("refusal", pa.string()))
_BYTES_TO_PARSE, _CHARACTERS_TO_STAGE = 1 << 20, 4 << 20  # at a time
_ROW_WEIGHT = 500  # bounds a batch of tiny documents too
_PROBE = b"<title>Probe</title><p>A page that every extractor can read.</p>"

T = TypeVar("T")


@dataclass(frozen=True)
class Extract:
    """Pages that are very unlikely to be in `screen_for` are skipped before they are parsed."""

    extractor: Literal["builtin", "trafilatura"] = "builtin"
    screen_for: str | None = None
    opt_outs: bool = False
    scrub: Scrub = field(default_factory=Scrub)
    with_code: bool = False
    version: tuple[int, ...] = field(default=(1, extract.VERSION, screen.VERSION, query_syntax.VERSION), init=False)

    def batches(self, unit: Unit, ledger: Ledger) -> Iterator[pa.RecordBatch]:
        chunks = _chunks(self._screened(unit, ledger), _record_size, _BYTES_TO_PARSE)
        rows = (row for chunk in chunks for row in self._rows(chunk))
        for batch in _chunks(rows, lambda row: len(row[1]), _CHARACTERS_TO_STAGE):
            origins, texts, refusals = zip(*batch, strict=True)
            columns = dict(zip(Origin._fields, zip(*origins, strict=True), strict=True))
            columns |= {"text": list(map(self.scrub.text, texts)), "url": list(map(self.scrub.url, columns["url"]))}
            yield pa.RecordBatch.from_pydict(columns | {"refusal": refusals}, EXTRACTED)

    def _screened(self, unit: Unit, ledger: Ledger) -> Iterator[Page | Text | Oversized]:
        language_screen = _screen(self.screen_for) if self.screen_for else None
        records = 0
        for record in read_unit(unit):
            records += 1
            if isinstance(record, Skipped):
                ledger.skip(record)
            elif isinstance(record, Page) and language_screen and not self._might_hold(record, language_screen):
                ledger.skip(Skipped("other_language", record.origin.offset))
            else:
                yield record
        ledger.records += records

    def _might_hold(self, page: Page, language_screen: screen.Screen) -> bool:
        if language_screen.might_hold(page):
            return True
        mended = self.scrub.repair_mojibake and mojibake.repaired_utf8(page.body)
        return bool(mended) and language_screen.might_hold(replace(page, body=mended))

    def _rows(self, records: list[Page | Text | Oversized]) -> Iterator[tuple[Origin, str, str | None]]:
        pages = (record for record in records if isinstance(record, Page))
        options = self.opt_outs, self.with_code, self.scrub.repair_mojibake
        jobs = [Job(self.extractor, page.body, page.content_type, page.origin.url, *options) for page in pages]
        parsed = iter(_parser(self.extractor, threading.get_ident()).map(jobs))
        for record in records:
            if isinstance(record, Page):
                text, refusal = next(parsed) or ("", "extraction/crashed")
                text, refusal = ("", OPTED_OUT) if self.opt_outs and record.opts_out else (text, refusal)
            else:
                text, refusal = (record.text, None) if isinstance(record, Text) else ("", "extraction/too_large")
            yield record.origin, text, refusal


_screen = cache(screen.Screen)


@cache
def _parser(extractor: str, thread: int) -> Isolated:
    """One child for each thread, since a cluster's worker runs several bundles at once."""
    return Isolated(page_text, Job(extractor, _PROBE))


def _record_size(record: Page | Text | Oversized) -> int:
    return len(record.body) if isinstance(record, Page) else len(record.text) if isinstance(record, Text) else 0


def _chunks(items: Iterable[T], size: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    chunk, total = [], 0
    for item in items:
        chunk.append(item)
        total += size(item) + _ROW_WEIGHT
        if total >= limit:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk
