"""What masking, mojibake repair, opt-outs and a block list of a million entries add to a `default` build.

Two builds differ by more than that from noise alone, so each record is handled with and without them in turn, and
the difference is set against a whole build without them.
"""

import argparse
import random
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from timing import building, cost

from crawlsift.corpus.inputs import find_inputs
from crawlsift.corpus.masking import KINDS
from crawlsift.corpus.records import Page, Text
from crawlsift.corpus.units import plan_units, read_unit
from crawlsift.text.block_list import BlockList
from crawlsift.text.extractors import Job, page_text
from crawlsift.transforms.scrubbing import Scrub


def block_list() -> str:
    """Nine hosts to one URL."""
    rng = random.Random(0)
    hosts = (f"{rng.getrandbits(48):x}.{rng.choice(['com', 'is', 'co.uk'])}" for _ in range(1_000_000))
    return "".join(f"{host}\n" if at % 10 else f"https://{host}/page/{at}\n" for at, host in enumerate(hosts))


def seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def handle(record: Page | Text, safely: bool) -> None:
    options, scrub = {"opt_outs": safely, "repair_mojibake": safely}, Scrub(KINDS if safely else (), safely)
    is_text = isinstance(record, Text)
    scrub.text(record.text if is_text else page_text(Job("builtin", record.body, record.content_type, **options))[0])
    scrub.url(record.origin.url)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path, help="anything that a build reads")
    args = parser.parse_args()
    units = [unit for input in find_inputs([str(args.input)])[0] for unit in plan_units(input)]
    records = [each for unit in units for each in read_unit(unit) if isinstance(each, Page | Text)]
    without = [f"--set={key}=false" for key in ("edit.mask", "edit.repair_mojibake", "extract.opt_outs")]
    build = min(cost(building("--language", "any", "--workers", 1, *without), args.input).cpu for _ in range(2))
    handle(records[0], safely=True)
    added = 0.0
    for number, record in enumerate(records):
        for safely in (True, False) if number % 2 else (False, True):
            added += seconds(partial(handle, record, safely)) * (1 if safely else -1)
    print(f"{len(records)} records; a build without them takes {build:.1f} CPU seconds")
    print(f"masking, repair and opt-outs: {added:.2f} s, {added / build:.1%}")
    listed = BlockList(listing := block_list())
    print(f"loading the block list: {seconds(partial(BlockList, listing)):.2f} s")
    listed.find("https://example.is/")
    looking = seconds(lambda: [listed.find(each.origin.url or "") for each in records])
    print(f"looking URLs up in it: {looking:.2f} s, {looking / build:.1%}")


if __name__ == "__main__":
    main()
