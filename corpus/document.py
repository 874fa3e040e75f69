"""A document as the public transforms pass it around."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from .schema import SCHEMA


@dataclass(frozen=True)
class Document:
    """One row of a corpus. It is clean exactly when it has no reasons."""

    id: str
    text: str
    url: str | None = None
    date: str | None = None
    source: str = ""
    offset: int = 0
    truncated: bool = False
    language: str | None = None
    reasons: tuple[str, ...] = ()
    duplicate_of: str | None = None
    similarity: float | None = None
    duplicate_source: str | None = None
    duplicate_offset: int | None = None
    measures: Mapping[str, Any] = field(default_factory=dict)  # every measure and score so far, by column name

    def rejected(self, *reasons: str) -> "Document":
        """A copy with these reasons added."""
        return replace(self, reasons=tuple(dict.fromkeys((*self.reasons, *reasons))))

    def updated(self, columns: Mapping[str, Any]) -> "Document":
        """A copy with these columns set. Reasons are added to its own."""
        own = {name: value for name, value in columns.items() if name in _FIELDS and name != "reasons"}
        measures = {name: value for name, value in columns.items() if name not in _FIELDS}
        return replace(self, **own, measures={**self.measures, **measures}).rejected(*columns.get("reasons", ()))

    def row(self, own: Sequence[str] = ()) -> dict[str, Any]:
        """Every column of the corpus schema, and these measures of the caller's own."""
        return {name: getattr(self, name) if name in _FIELDS else self.measures.get(name) for name in (*_COLUMNS, *own)}


_FIELDS = {each.name for each in fields(Document)}
_COLUMNS = SCHEMA.names
