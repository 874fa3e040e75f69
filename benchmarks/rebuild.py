"""The time of a rebuild beside that of the first build: unchanged, with a tenth more input, and with a new limit."""

import argparse
import shutil
import tempfile
from pathlib import Path

from crawls import distinct_pages, write_crawl
from timing import CRAWLSIFT, cost, spread


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warcs", type=Path, help="a folder of WARC files, whose pages are repeated with small changes")
    parser.add_argument("--pages", type=int, default=30_000)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        pages, corpus = distinct_pages(args.warcs), Path(scratch, "corpus")
        first = write_crawl(Path(scratch, "first"), pages, [args.pages // 10] * 10)
        more = write_crawl(Path(scratch, "more"), pages, [args.pages // 10])
        steps = {
            "first build": [first, "--language", "en"],
            "unchanged": [],
            "a new rule limit": ["--set", "rules.length.few_words=100"],
            "a new dedup threshold": ["--set", "dedup.threshold=0.9"],
            "a tenth more": [more],
        }

        def seconds(flags: list) -> float:
            return cost(lambda *_: [CRAWLSIFT, "build", "--output", corpus, *flags], first).wall

        rounds = []
        for _ in range(args.rounds):
            rounds.append({name: seconds(flags) for name, flags in steps.items()})
            shutil.rmtree(corpus)
    for name in steps:
        shares = spread(each[name] / each["first build"] for each in rounds)
        print(f"{name}: {spread(each[name] for each in rounds)} s, {shares} of the first build")


if __name__ == "__main__":
    main()
