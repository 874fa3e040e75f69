"""The cost of saying no to other languages, the gain from a second worker, memory, and start-up. Linux only."""

import argparse
import tempfile
import time
from pathlib import Path

from crawls import distinct_pages, write_crawl
from memory import peak_megabytes
from timing import CRAWLSIFT, bodies, building, cost, spread

ENGLISH = "--recipe", "fineweb", "--language", "en"


def rare_language(warcs: Path, scratch: Path, rounds: int) -> None:
    others = write_crawl(scratch / "others", distinct_pages(warcs, without="althingi"), [3000] * 4)
    # Its one page is Icelandic, so that the parser and the compiled code start here too.
    few = write_crawl(scratch / "few", (page for page in bodies(warcs) if "althingi" in page[0]), [1])
    command, ratios = building("--language", "is", "--workers", 1), []
    for _ in range(rounds):
        ours = (cost(command, others).cpu - cost(command, few).cpu) / 12_000
        started = time.process_time()
        pages = sum(1 for _ in bodies(others))
        ratios.append(ours / ((time.process_time() - started) / pages))
    print(f"--language is on 12,000 pages in other languages: {spread(ratios)} times a bare FastWARC read")


def second_worker(warcs: Path, scratch: Path, rounds: int) -> None:
    for name, sizes in {"one file": [20_000], "unequal files": [15_000, 4000, 800, 150, 40, 10]}.items():
        crawl = write_crawl(scratch / name, distinct_pages(warcs), sizes)
        walls = [[cost(building(*ENGLISH, "--workers", n), crawl).wall for n in (1, 2)] for _ in range(rounds)]
        gain = spread(one / two for one, two in walls)
        print(f"20,000 pages, {name}: two workers are {gain} times as fast as one, in {spread(w[1] for w in walls)} s")


def memory(warcs: Path, scratch: Path, rounds: int) -> None:
    for pages in (2000, 20_000):
        crawl = write_crawl(scratch / str(pages), distinct_pages(warcs), [pages])
        peaks = peak_megabytes(building(*ENGLISH, "--workers", 2), crawl, scratch / f"out{pages}")
        print(f"{pages:,} pages: peak MB {peaks}")


def start_up(warcs: Path, scratch: Path, rounds: int) -> None:
    one = write_crawl(scratch / "one", distinct_pages(warcs), [1])
    commands = {"one page": building("--language", "en"), "--help": lambda *_: [CRAWLSIFT, "--help"]}
    for name, command in commands.items():
        cost(command, one)
        print(f"{name}: {spread(cost(command, one).wall for _ in range(rounds))} s")


def main() -> None:
    checks = {check.__name__: check for check in (rare_language, second_worker, memory, start_up)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warcs", type=Path, help="a folder of WARC files, whose pages are repeated with small changes")
    parser.add_argument("--only", choices=checks, nargs="+", default=list(checks))
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    for name in args.only:
        with tempfile.TemporaryDirectory() as scratch:
            checks[name](args.warcs, Path(scratch), args.rounds)


if __name__ == "__main__":
    main()
