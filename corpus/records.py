"""What a reader finds in an input: a page to extract, a finished text, or a record to count and pass."""

import re
from dataclasses import dataclass
from typing import NamedTuple

MAX_BODY_BYTES = 16 << 20  # of a page, stored or inflated, a text, or a JSON line
NOAI = re.compile(r"(?<![\w-])noai(?![\w-])", re.IGNORECASE)  # among the directives of a robots tag or header


class Origin(NamedTuple):
    """Where a record came from. `(source, offset)` is unique, which `id` need not be."""

    id: str
    source: str
    offset: int
    url: str | None = None
    date: str | None = None
    truncated: bool = False


@dataclass(frozen=True, slots=True)
class Page:
    """An HTML body with its transfer and content encodings undone, but not yet its charset."""

    origin: Origin
    body: bytes
    content_type: str | None = None
    language_hint: tuple[str, ...] = ()  # ISO 639-3, from Common Crawl's metadata record
    opts_out: bool = False  # by its X-Robots-Tag header


@dataclass(frozen=True, slots=True)
class Text:
    """A WET record or a table row, which needs no extraction."""

    origin: Origin
    text: str


@dataclass(frozen=True, slots=True)
class Oversized:
    """A page whose body is past the size limit and was not read."""

    origin: Origin


@dataclass(frozen=True, slots=True)
class Skipped:
    """A record that yields no document."""

    cause: str
    offset: int
    detail: str = ""


Record = Page | Text | Oversized | Skipped
