"""CPU time and storage for each page, from which docs/clusters.md estimates a whole crawl."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from crawls import write_crawl
from flink import copied
from timing import bodies, building, cost, spread


def size(folder: Path, pattern: str) -> int:
    return sum(path.stat().st_size for path in folder.glob(pattern))


def measure(title: str, warcs: Path, copies: int, rounds: int, *flags: object) -> None:
    command = building(*flags, "--workers", 1)
    with tempfile.TemporaryDirectory() as scratch:
        corpus, crawl = Path(scratch, "corpus"), copied(warcs, Path(scratch, "crawl"), copies)
        subprocess.run(list(map(str, command(warcs, corpus))), check=True, capture_output=True)
        pages = json.loads((corpus / "manifest.json").read_text())["counts"]["records"]
        further = (cost(command, crawl).cpu - cost(command, warcs).cpu for _ in range(rounds))
        print(f"{title}: {pages:,} pages of {size(warcs, '*') / pages:,.0f} compressed bytes")
        print(f"  CPU: {spread(1000 * seconds / (pages * (copies - 1)) for seconds in further)} ms a page")
        published, staged = size(corpus, "*/*.parquet"), size(corpus, ".crawlsift/staged/*")
        print(f"  bytes a page: {published / pages:,.0f} published, {staged / pages:,.0f} staged", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warcs", type=Path, help="a folder of WARC files, with some pages of althingi.is")
    parser.add_argument("--models", type=Path, required=True, help="scorers for Icelandic")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    measure("every language", args.warcs, 4, args.rounds, "--language", "any")
    with tempfile.TemporaryDirectory() as scratch:
        pages = list(bodies(args.warcs))
        icelandic = write_crawl(Path(scratch, "is"), (page for page in pages if "althingi" in page[0]), [len(pages)])
        others = write_crawl(
            Path(scratch, "others"), (page for page in pages if "althingi" not in page[0]), [len(pages)]
        )
        measure("screened out", others, 12, args.rounds, "--language", "is")
        measure("scored", icelandic, 24, args.rounds, "--language", "is", "--models", args.models)


if __name__ == "__main__":
    main()
