"""Samples of training text that bound memory. Curated text is cut into passages the size of a short web page."""

import heapq
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import xxhash

from ..corpus.errors import UsageError
from ..corpus.training_text import Labelled

FEWEST_CHARACTERS = 10_000
_SHORTEST, _USUAL, _LONGEST = 400, 1200, 2000
_SENTENCE_END = re.compile(r"[.!?]\s|[。।\n]")
_LETTER = re.compile(r"[^\W\d_]")
_HELD_OUT_STRETCHES = 20
_MOST_HELD_OUT = 2000
_MOST_CRAWLED, _LONGEST_CRAWLED = 4000, 10_000


def sample_passages(texts: Iterable[str], max_characters: int) -> list[str]:
    """The distinct passages, in their order. Past the bound, those with the highest hashes are kept."""
    heap: list[tuple[int, int, str]] = []
    seen: set[int] = set()
    size = floor = 0
    for place, passage in enumerate(filter(_LETTER.search, _passages(texts))):
        key = text_hash(passage)
        if key > floor and key not in seen:
            heapq.heappush(heap, (key, place, passage))
            seen.add(key)
            size += len(passage)
        while size > max_characters:
            floor, _, dropped = heapq.heappop(heap)
            seen.remove(floor)
            size -= len(dropped)
    if size < FEWEST_CHARACTERS:
        raise UsageError(
            f"The curated text has {size:,} characters, repeats aside. Training needs at least "
            f"{FEWEST_CHARACTERS:,}, and good scorers need a few million. Give more text."
        )
    return [passage for _, _, passage in sorted(heap, key=lambda entry: entry[1])]


def sample_crawl(texts: Iterable[str]) -> list[str]:
    """The same sample for any order of the texts."""
    return sorted(set(heapq.nsmallest(_MOST_CRAWLED, (text[:_LONGEST_CRAWLED] for text in texts), text_hash)))


def text_hash(text: str) -> int:
    return xxhash.xxh3_64_intdigest(text.encode("utf-8", "replace"))


def digest_texts(texts: Iterable[str]) -> str:
    digest = xxhash.xxh3_128()
    for text in texts:
        digest.update(text.encode("utf-8", "replace") + b"\0")
    return digest.hexdigest()


def bad_characters(row: Labelled) -> np.ndarray:
    """Those in its spans. Without spans, a bad text is bad throughout."""
    is_bad = np.full(len(row.text), not row.label and not row.spans)
    for start, end, _ in row.spans:
        is_bad[start:end] = True
    return is_bad


def hold_out(passages: Sequence[str]) -> tuple[list[str], list[str]]:
    """The passages to learn from and those to calibrate on: an eighth, in stretches, since neighbours share names."""
    count = max(2, min(len(passages) // 8, _MOST_HELD_OUT))
    stretches = min(count, _HELD_OUT_STRETCHES)
    held = {at * len(passages) // stretches + step for at in range(stretches) for step in range(count // stretches)}
    return [text for at, text in enumerate(passages) if at not in held], [passages[at] for at in sorted(held)]


def _passages(texts: Iterable[str]) -> Iterator[str]:
    pending = ""
    for text in texts:
        pending, start = f"{pending}\n{text}".strip(), 0
        while len(pending) - start > _LONGEST:
            found = _SENTENCE_END.search(pending, start + _USUAL, start + _LONGEST - _SHORTEST)
            end = found.end() if found else start + _USUAL
            yield pending[start:end]
            start = end
        if len(pending) >= _SHORTEST:
            yield pending[start:]
            pending = ""
    if pending:
        yield pending
