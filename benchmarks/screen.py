"""What the language screen costs beside a bare FastWARC read, and how many pages it loses.

    python benchmarks/screen.py PAGES.parquet WARC_FOLDER CRAWL_FOLDER

PAGES has `url`, `html` and `gold` (the main text); the WARC files hold the same pages; CRAWL_FOLDER has
web text as is.jsonl.gz and so on. Settings were chosen on the even rows, and the odd rows are reported.
"""

import argparse
import gzip
import json
import random
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator
from html import escape
from html.entities import codepoint2name
from pathlib import Path

import pyarrow.parquet as pq
from fastwarc.warc import ArchiveIterator, WarcRecordType
from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

from crawlsift.corpus.records import Origin, Page
from crawlsift.models.language import load_detector
from crawlsift.models.screen import Screen
from crawlsift.text.extract import PageRefusedError, main_text

SLOT = "ARTICLE-GOES-HERE"
HUGE_SCRIPT = "<script>" + "if (a < b) { say('<p>the quick brown fox</p>'); }\n" * 10_000 + "</script>"
LENGTHS = (150, 300, 600, 2000)


def entities(text: str, spell: Callable[[int], str]) -> str:
    return "".join(each if each.isascii() else f"&{spell(ord(each))};" for each in text)


FORMS: dict[str, Callable[[str, str], tuple[str, str]]] = {
    "plain": lambda page, article: (page.replace(SLOT, article), "utf-8"),
    "named": lambda page, article: (
        page.replace(SLOT, entities(article, lambda code: codepoint2name.get(code, f"#{code}"))),
        "utf-8",
    ),
    "numeric": lambda page, article: (page.replace(SLOT, entities(article, lambda code: f"#x{code:X}")), "utf-8"),
    "capitals": lambda page, article: (page.replace(SLOT, article.upper()), "utf-8"),
    "script": lambda page, article: (page.replace(SLOT, HUGE_SCRIPT + article), "utf-8"),
    "latin-1": lambda page, article: (page.replace(SLOT, article), "windows-1252"),
    "utf-16": lambda page, article: (page.replace(SLOT, article), "utf-16"),
}


def as_page(body: bytes, content_type: str = "text/html") -> Page:
    return Page(Origin("", "", 0), body, content_type)


def full_path_keeps(page: Page, language: str) -> bool:
    try:
        return is_kept(main_text(html_to_unicode(page.content_type, page.body)[1]), language)
    except PageRefusedError:
        return False


def is_kept(text: str, language: str) -> bool:
    detector = load_detector(None)
    found = detector.detect(text)
    return found.language == language and found.score >= detector.min_score(language)


def furniture(row: dict, chance: random.Random) -> str | None:
    """The page without its main text, with a slot where that was or, half the time, before any block."""
    page, gold = LexborHTMLParser(html_to_unicode(None, row["html"])[1]), " ".join(row["gold"].split())
    blocks = page.css("body :is(p, li, h1, h2, h3, h4, td, pre)")
    main = [block for block in blocks if len(text := " ".join(block.text().split())) > 20 and text in gold]
    if not main:
        return None
    (main[0] if chance.random() < 0.5 else chance.choice(blocks)).insert_before(SLOT)
    for block in reversed(main):
        block.decompose(recursive=False)
    return page.html if SLOT in (page.html or "") else None


def planted(rows: list[dict], texts: list[str], language: str) -> Iterator[tuple[str, int, Page]]:
    """Each page's furniture around one article of each length, in one of the forms."""
    chance = random.Random(0)
    for frame in filter(None, (furniture(row, chance) for row in rows if row["gold"])):
        for length in LENGTHS:
            text = chance.choice(texts)[:length]
            if not is_kept(text, language):
                continue
            lines = escape(text, quote=False).split("\n")
            form = chance.choice(list(FORMS))
            html, charset = FORMS[form](frame, f"<article><p>{'</p><p>'.join(lines)}</p></article>")
            yield form, length, as_page(html.encode(charset, "xmlcharrefreplace"), f"text/html; charset={charset}")


def report_losses(language: str, pages: Iterator[tuple[str, int | str, Page]]) -> None:
    screen, kept, lost = Screen(language), Counter(), Counter()
    verdicts = []
    for form, length, page in pages:
        verdicts.append(screen.might_hold(page))
        if full_path_keeps(page, language):
            kept.update(["all", form, length])
            lost.update([] if verdicts[-1] else ["all", form, length])
    losses = ", ".join(f"{key} {lost[key]}/{kept[key]}" for key in sorted(kept, key=str))
    print(f"{language}: no to {verdicts.count(False)}/{len(verdicts)}; lost of what the full path keeps: {losses}")


def bare_read(files: list[Path]) -> Iterator[bytes]:
    for path in files:
        with path.open("rb") as file:
            yield from (each.reader.read() for each in ArchiveIterator(file, record_types=WarcRecordType.response))


def report_cost(language: str, files: list[Path]) -> None:
    screen, pages = Screen(language), [as_page(body) for body in bare_read(files)]
    others = [page for page in pages if language == "en" or not full_path_keeps(page, language)]
    passed = [page for page in others if screen.might_hold(page)]
    rounds = []
    for _ in range(5):
        read = seconds(lambda: sum(map(len, bare_read(files)))) / len(pages)
        looking = seconds(lambda: [screen.might_hold(page) for page in others]) / len(others)
        wasted = seconds(lambda: [full_path_keeps(page, language) for page in passed if language != "en"]) / len(others)
        rounds.append((read * 1000, looking / read, wasted / read))
    read, looking, wasted = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"{language} cost: a bare read takes {read:.2f} ms a page; the screen {looking:.2f} of that; "
        f"{len(passed)} of {len(others)} pages pass, and the full path for wrong ones takes {wasted:.2f}"
    )


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("pages", "warcs", "crawl"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--languages", nargs="+", default=["is", "fo", "et", "eu"])
    arguments = parser.parse_args()
    rows = pq.read_table(arguments.pages).to_pylist()[1::2]
    for language in ("is", "eu", "en"):
        report_cost(language, sorted(arguments.warcs.glob("*.warc.gz")))
    for language in ("is", "en", "de"):
        report_losses(language, ((row["set"], "saved", as_page(row["html"])) for row in rows))
    for language in arguments.languages:
        with gzip.open(arguments.crawl / f"{language}.jsonl.gz") as file:
            report_losses(language, planted(rows, [json.loads(line)["text"] for line in file][1::2], language))


if __name__ == "__main__":
    main()
