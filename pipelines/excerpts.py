"""The documents that a report shows, cut to fit it and with their offending spans marked."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from markupsafe import Markup

from ..corpus.folder import CorpusFolder
from ..corpus.lookup import rows_at
from ..corpus.manifest import Manifest
from ..text.highlights import Span, marked_pieces, offending_spans

_LONGEST, _LONGEST_NAME, _BEFORE_A_SPAN = 6000, 200, 200  # characters
_ALL_BYTES = 2_400_000


@dataclass(frozen=True)
class Excerpt:
    name: str
    reasons: list[str]
    html: Markup
    is_cut: bool
    note: str


class Excerpts:
    """Of the rows of `picks` that `shown` lists, each as often as it is shown."""

    def __init__(self, folder: CorpusFolder, manifest: Manifest, picks: pa.Table, shown: Iterable[int]) -> None:
        shown, by_file = list(shown), defaultdict(dict)
        shards, columns = {shard.number: shard for shard in manifest.shards}, ["shard", "offset", "reasons"]
        for row, pick in zip(shown, picks.select(columns).take(pa.array(shown, pa.int64())).to_pylist(), strict=True):
            file = shards[pick["shard"]].dirty if pick["reasons"] else shards[pick["shard"]].clean
            by_file[file.path if file else ""][pick["offset"]] = row
        self._rows = {
            rows[found["offset"]]: found
            for path, rows in by_file.items()
            for found in rows_at(folder.root / path, [*rows])
        }
        self._allowance = _ALL_BYTES // max(len(shown), 1)
        # A rejected row shows the text from before these edits, which the scorer's spans do not point into.
        self._is_edited = manifest.build.recipe["edit.c4_lines"] or manifest.build.recipe["dedup.lines"]

    def of(self, row: int, reason: str = "", note: str = "", from_the_start: bool = False) -> Excerpt:
        found = self._rows[row]
        text, spans = found["text"], self._spans(found, reason)
        start = 0 if from_the_start or not spans or spans[0][1] < _LONGEST else max(0, spans[0][0] - _BEFORE_A_SPAN)
        size = _LONGEST
        while len((html := _marked(text, start, size, spans)).encode()) > self._allowance:
            size //= 2
        if found["duplicate_of"] is not None and not note:
            note = f"a copy of {found['duplicate_of'][:_LONGEST_NAME]}"
        name = (found["url"] or found["id"])[:_LONGEST_NAME]
        return Excerpt(name, found["reasons"], html, is_cut=size < len(text), note=note)

    def _spans(self, row: dict[str, Any], reason: str) -> list[Span]:
        stored = [match for match in row["matches"] or [] if match["rule"] == reason]
        if reason.startswith("quality/") and not self._is_edited:
            stored = row["bad_spans"] or []
        return sorted((span["start"], span["end"]) for span in stored) or offending_spans(reason, row["text"][:50_000])


def _marked(text: str, start: int, size: int, spans: list[Span]) -> Markup:
    pieces = marked_pieces(text[start : start + size], ((first - start, last - start) for first, last in spans))
    return Markup().join(Markup("<mark>{}</mark>").format(piece) if marked else piece for piece, marked in pieces)
