"""`crawlsift explain`: a document's verdict, each measure beside its limit, and its twin."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..corpus.errors import CrawlsiftError, UsageError
from ..corpus.folder import CorpusFolder
from ..corpus.lookup import rows_at, rows_where
from ..corpus.manifest import Manifest
from ..corpus.origins import without_surrogates
from ..corpus.places import place
from ..corpus.schema import NUMBERS
from ..text.keys import url_key
from ..text.rules import OTHERS, RULES
from . import terminal

Row = dict[str, Any]
_MOST_DOCUMENTS, _MOST_SPANS, _EXCERPT = 10, 5, 300


def explain(corpus: str, wanted: str) -> None:
    folder = CorpusFolder(place(corpus))
    if not (manifest := folder.manifest()):
        raise UsageError(f"{corpus} has no manifest.json. Name the --output folder of a finished build.")
    wanted = without_surrogates(wanted.strip())
    rows = _find(folder, manifest, wanted) or _find_masked(folder, manifest, wanted)
    if not rows:
        skipped = ", ".join(f"{count:,} as {cause}" for cause, count in manifest.counts.skipped.items())
        hint = f" Records that were skipped leave no row: {skipped}." if skipped else ""
        raise CrawlsiftError(f"No document in {corpus} has the URL or id {wanted}.{hint}")
    accounts = ["\n".join(_account(row, folder, manifest)) for row in rows[:_MOST_DOCUMENTS]]
    more = [f"and {len(rows) - _MOST_DOCUMENTS:,} more documents"] if len(rows) > _MOST_DOCUMENTS else []
    terminal.show("\n\n".join(accounts + more))


def _find(folder: CorpusFolder, manifest: Manifest, wanted: str) -> list[Row]:
    """A URL can be typed without its scheme, `www.` or last slash, and a record's id without `<urn:uuid:`."""
    key, bare = url_key(wanted) or url_key(f"http://{wanted}"), wanted.strip("<>").removeprefix("urn:uuid:")
    ids = pc.SetLookupOptions(pa.array([wanted, bare, f"urn:uuid:{bare}", f"<urn:uuid:{bare}>"]))
    host = pc.MatchSubstringOptions((key or wanted).partition("/")[0], ignore_case=True)

    def chosen(keys: pa.Table) -> np.ndarray:
        found = pc.call_function("is_in", [keys["id"]], ids).to_numpy().copy()
        near = np.flatnonzero(pc.call_function("match_substring", [keys["url"]], host).fill_null(False).to_numpy())
        found[near] |= np.array(
            [url == wanted or url_key(url) == key for url in keys["url"].take(near).to_pylist()], bool
        )
        return found

    paths = [folder.root / file.path for shard in manifest.shards for file in (shard.clean, shard.dirty) if file]
    with ThreadPoolExecutor(8) as threads:
        found = threads.map(lambda path: list(rows_where(path, ["id", "url"], chosen)), paths)
        rows = [row for own in found for row in own]
    return [row for row in rows if wanted in (row["id"], row["url"])] or rows


def _find_masked(folder: CorpusFolder, manifest: Manifest, url: str) -> list[Row]:
    from ..corpus.masking import masked_url  # and with it numba

    return _find(folder, manifest, masked) if (masked := masked_url(url)) != url else []


def _account(row: Row, folder: CorpusFolder, manifest: Manifest) -> Iterator[str]:
    yield f"dirty: {', '.join(row['reasons'])}" if row["reasons"] else "clean"
    facts = {name: row[name] for name in ("id", "url", "date", "language", "blocked_by")}
    facts |= {"source": f"{row['source']}, at {row['offset']}", "text": _excerpt(row["text"])}
    yield from (_line(name, value) for name, value in facts.items() if value)
    if row["duplicate_of"] is not None:
        similarity = f"similarity {row['similarity']:.2f}" if row["similarity"] else "the same URL"
        yield _line("twin", f"{row['duplicate_of']}, with {similarity}")
        for twin in _twin(row, folder, manifest):
            yield from (_line("", each) for each in (twin["url"], _excerpt(twin["text"])) if each)
    for match in (row["matches"] or [])[:_MOST_SPANS]:
        yield _line(
            "match", f"{match['rule']}, {match['name']}: {_excerpt(row['text'][match['start'] : match['end']])}"
        )
    limits = manifest.build.limits
    yield from _measures(row, limits.get(row["language"], limits[OTHERS]))


def _twin(row: Row, folder: CorpusFolder, manifest: Manifest) -> Iterator[Row]:
    for shard in manifest.shards:
        if without_surrogates(shard.unit.input.path) == row["duplicate_source"]:
            for file in filter(None, (shard.clean, shard.dirty)):
                yield from rows_at(folder.root / file.path, [row["duplicate_offset"]])


def _measures(row: Row, limits: Mapping[str, float]) -> Iterator[str]:
    for measure in (name for name in NUMBERS if row[name] is not None and row["text"]):
        rules = [rule for rule in RULES if rule.measure == measure and rule.name in limits]
        bounds = ", ".join(f"{rule.keeps.replace('_', ' ')} {limits[rule.name]:g}" for rule in rules)
        broken = [rule.name for rule in RULES if rule.measure == measure and rule.name in row["reasons"]]
        yield f"  {measure:36}{row[measure]:>10.6g}  {bounds:18}{'  FAILS ' + broken[0] if broken else ''}".rstrip()


def _line(name: str, value: str) -> str:
    return f"  {name:11}{' '.join(value.split())}"


def _excerpt(text: str) -> str:
    return text[:_EXCERPT] + "…" * (len(text) > _EXCERPT)
