"""What `query-syntax` and `query-free` find, and how fast. Each set is halved by a hash: half 0 was tuned on."""

import argparse
import gzip
import json
import random
import re
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pyarrow.parquet as pq
import xxhash

from crawlsift.text.extractors import Job, page_text
from crawlsift.text.query_protocol import find_by_protocol
from crawlsift.text.query_syntax import find_query

_FENCE_TAG = re.compile(r"(?<=```)\w+|^\[source.*]$", re.MULTILINE)
_FORMS = {
    "as written": str,
    "lower case": str.lower,
    "upper case": str.upper,
    "one line": lambda x: " ".join(x.split()),
}
_SOUP = ["select", "from", "where", "a", "b_c", "match", "as", "create", "table", "return", *",()\"'\n:{}?*.=1-[]"]


def speed(texts: Sequence[str]) -> float:
    """MB a CPU-second."""
    started = time.process_time()
    for text in texts:
        find_query(text)
    return sum(len(text.encode()) for text in texts) / 1e6 / (time.process_time() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", type=Path, help="gzipped JSON Lines with `text` and `lang`")
    parser.add_argument("pages", type=Path, help="Parquet with `html`")
    parser.add_argument("--half", type=int, default=1)
    args = parser.parse_args()

    def is_ours(text: str) -> bool:
        return xxhash.xxh3_64_intdigest(text.encode()) % 2 == args.half

    rows = [row for row in map(json.loads, gzip.open(args.posts)) if is_ours(row["text"])]  # noqa: SIM115
    posts = [(row["lang"], _FENCE_TAG.sub("", row["text"])) for row in rows]
    bodies = pq.read_table(args.pages)["html"].to_pylist()
    ours = [body for body in bodies if (text := page_text(Job("builtin", body))[0]) and is_ours(text)]
    pages = [page_text(Job("builtin", body, with_code=True))[0] for body in ours]
    sizes = Counter(language for language, _ in posts)
    for name, form in _FORMS.items():
        found = [(language, each.name) for language, text in posts for each in find_query(form(text))]
        hits, named = Counter(language for language, _ in found), sum(one == other for one, other in found)
        recall = (hits.total() - hits["none"]) / (sizes.total() - sizes["none"])
        print(f"{name}: {recall:.2%}, {named} named rightly;", *(f"{x} {hits[x]}/{sizes[x]}" for x in sorted(sizes)))
    flagged = [text[each.start : each.end] for text in pages for each in find_query(text)]
    print(f"{len(flagged)} of {len(pages)} pages:", *(repr(query[:100]) for query in flagged), sep="\n  ")
    print(f"the protocol rejects {sum(bool(find_by_protocol(text)) for text in pages)} of them")
    print(f"MB/s: pages {speed(pages):.0f}, posts {speed([text for _, text in posts]):.0f}")
    rng = random.Random(0)
    for piece in ("select ", "select a, ", "select (( ", "match (a) ", "unwind [ "):
        print(
            f"{piece!r} repeated, at 1 and 8 MB:",
            *(f"{speed([piece * (x // len(piece))]):.0f}" for x in (1_000_000, 8_000_000)),
        )
    print(f"random keywords and brackets: {speed([' '.join(rng.choices(_SOUP, k=300)) for _ in range(5000)]):.0f}")


if __name__ == "__main__":
    main()
