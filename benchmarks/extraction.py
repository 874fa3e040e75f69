"""Accuracy and CPU time of main-text extraction, beside trafilatura and resiliparse.

    python benchmarks/extraction.py PAGES.parquet [--weights FILE --held-out]

PAGES has the columns `set`, `url`, `html` (bytes), and either `gold` or the snippets `must_have` and `must_lack`.
"""

import argparse
import hashlib
import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean, harmonic_mean
from typing import Any
from urllib.parse import urlsplit

import pyarrow.parquet as pq
from w3lib.encoding import html_to_unicode

from crawlsift.text.extract import choose_text, read_page
from crawlsift.text.html_model import WEIGHTS, load_model

Row = dict[str, Any]
SETS = ("zyte", "wcxb", "trafilatura")
_SECOND_LEVELS = {"co", "com", "org", "net", "ac", "gov", "edu", "or", "ne"}


def read_rows(path: Path) -> list[Row]:
    rows = pq.read_table(path).to_pylist()
    return [row | {"html": html_to_unicode(None, row["html"])[1], "site": site_of(row["url"])} for row in rows]


def site_of(url: str) -> str:
    labels = (urlsplit(url).hostname or url).split(".")
    is_under_second_level = len(labels) > 2 and len(labels[-1]) == 2 and labels[-2] in _SECOND_LEVELS
    return ".".join(labels[-3:] if is_under_second_level else labels[-2:])


def percentile_of(row: Row) -> int:
    """A number from 0 to 99 that all pages of a site share."""
    return int.from_bytes(hashlib.sha256(row["site"].encode()).digest()[:8]) % 100


def is_held_out(row: Row) -> bool:
    return percentile_of(row) < 30


def runs_of_four(words: Sequence[str]) -> list[tuple[str, ...]]:
    """A shorter text is one run."""
    return list(zip(words, words[1:], words[2:], words[3:], strict=False)) or ([tuple(words)] if words else [])


def squeezed(text: str) -> str:
    return " ".join(text.split())


def _overlap_f1(results: list[tuple[Row, str]]) -> float:
    """Zyte's measure: precision and recall of four-word runs, each averaged over the pages where it is defined."""
    sizes = []
    for row, text in results:
        ours, gold = (Counter(runs_of_four(re.findall(r"\w+", side))) for side in (text, row["gold"] or ""))
        sizes.append(((ours & gold).total(), ours.total(), gold.total()))
    precision = fmean(both / ours for both, ours, _ in sizes if ours)
    return harmonic_mean([precision, fmean(both / gold for both, _, gold in sizes if gold)])


def _snippet_f1(results: list[tuple[Row, str]]) -> float:
    squeezed_results = [(row, squeezed(text)) for row, text in results]
    wanted, unwanted = (
        [squeezed(snippet) in text for row, text in squeezed_results for snippet in row[column]]
        for column in ("must_have", "must_lack")
    )
    return 2 * sum(wanted) / (sum(wanted) + len(wanted) + sum(unwanted))


def f1_line(rows: list[Row], texts: list[str]) -> str:
    """F1 on each set, and the mean."""
    scores = {}
    for name in SETS:
        results = [(row, text) for row, text in zip(rows, texts, strict=True) if row["set"] == name]
        scores[name] = _snippet_f1(results) if name == "trafilatura" else _overlap_f1(results)
    return "  ".join(f"{name} {score:.3f}" for name, score in (scores | {"mean": fmean(scores.values())}).items())


def _extractors(weights: Path) -> dict[str, Callable[[str], str]]:
    import trafilatura
    from resiliparse.extract.html2text import extract_plain_text

    model = load_model(weights)
    return {
        "crawlsift": lambda html: choose_text(read_page(html), model),
        "resiliparse": lambda html: extract_plain_text(html, main_content=True),
        "trafilatura": lambda html: trafilatura.extract(html, include_comments=False) or "",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pages", type=Path)
    parser.add_argument("--weights", type=Path, default=WEIGHTS)
    parser.add_argument("--held-out", action="store_true", help="only the sites that fit_extractor.py can hold out")
    arguments = parser.parse_args()
    rows = [row for row in read_rows(arguments.pages) if is_held_out(row) or not arguments.held_out]
    extractors = _extractors(arguments.weights)
    for extract in extractors.values():
        extract(rows[0]["html"])

    texts: dict[str, list[str]] = {name: [] for name in extractors}
    seconds = dict.fromkeys(extractors, 0.0)
    for row in rows:
        for name, extract in extractors.items():
            start = time.process_time()
            texts[name].append(extract(row["html"]))
            seconds[name] += time.process_time() - start

    print(dict(Counter(row["set"] for row in rows)))
    if arguments.weights == WEIGHTS:
        print("The shipped weights were fitted on the published pages: on those, only the times mean anything.")
    for name in extractors:
        cost = f"{1000 * seconds[name] / len(rows):.2f} ms a page, {seconds[name] / seconds['resiliparse']:.2f} x"
        print(f"{name:12} {f1_line(rows, texts[name])}  {cost}")


if __name__ == "__main__":
    main()
