"""The stages that look for something in a document's text or URL, and name what they find."""

from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Literal

import pyarrow as pa

from ..corpus.lists import read_entries, read_items, read_listing
from ..corpus.masking import Kind, masked, masked_url
from ..text import block_list, phrases, query_syntax
from ..text.matches import Finder
from ..text.patterns import Patterns
from ..text.query_protocol import find_by_protocol
from .stages import Columns, Stored, typed

_QUERY_FINDERS: dict[str, Finder] = {"protocol": find_by_protocol, "syntax": query_syntax.find_query}
_LISTS_HELD = 4096


@dataclass(frozen=True)
class TextList:
    """`mask` is what the documents have masked, and so what an evaluation set must have."""

    kind: Literal["keywords", "bad_words", "patterns", "evaluation_sets"]
    name: str
    file: Stored
    ngram: int | None = None
    mask: tuple[Kind, ...] = ()


@dataclass(frozen=True)
class Search:
    queries: Literal["protocol", "syntax"] | None = None
    lists: tuple[TextList, ...] = ()
    version: tuple[int, ...] = field(default=(1, query_syntax.VERSION, phrases.VERSION), init=False)

    def __call__(self, batch: Columns) -> Columns:
        finders = [*([_QUERY_FINDERS[self.queries]] if self.queries else []), *map(load_finder, self.lists)]
        texts = batch["text"].to_pylist()
        return typed({"matches": [[match for find in finders for match in find(text)] for text in texts]})


@lru_cache(_LISTS_HELD)
def load_finder(listed: TextList) -> Finder:
    """Raises ValueError with the cause."""
    if listed.kind == "patterns":
        return Patterns("match/pattern", read_entries(listed.file.path))
    if listed.kind != "evaluation_sets":
        rule = "match/keyword" if listed.kind == "keywords" else "match/bad_word"
        return phrases.keywords(rule, read_entries(listed.file.path))
    items = ((name, masked(text, listed.mask)) for name, text in read_items(listed.file.path, listed.name))
    if not (finder := phrases.overlaps("match/overlap", items, listed.ngram or 0)):
        raise ValueError(f"it has no text of {phrases.FEWEST_WORDS} words or more (for shorter ones, use keywords)")
    return finder


@dataclass(frozen=True)
class Block:
    """It reads only the URL and edits nothing, so a new list repeats no other stage."""

    lists: tuple[Stored, ...]
    mask: tuple[Kind, ...] = ()
    version: int = field(default=block_list.VERSION, init=False)

    def __call__(self, batch: Columns) -> Columns:
        lists = [load_block_list(file, self.mask) for file in self.lists]
        urls = batch["url"].to_pylist()
        found = [next(filter(None, (each.find(url or "") for each in lists)), (None, None)) for url in urls]
        rules, entries = zip(*found, strict=True)
        return {"blocked": pa.array(rules, pa.string()), **typed({"blocked_by": entries})}


@lru_cache(_LISTS_HELD)
def load_block_list(file: Stored, mask: tuple[Kind, ...]) -> block_list.BlockList:
    return block_list.BlockList(read_listing(file.path), partial(masked_url, kinds=mask))
