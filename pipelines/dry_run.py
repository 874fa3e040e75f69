"""`--dry-run`: what a build would read, from listings and small samples. It writes nothing."""

from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

from rich.filesize import decimal

from ..corpus.crawl_index import open_index, records_by_file
from ..corpus.fetching import Remote
from ..corpus.inputs import LISTED, Input
from ..corpus.lanes import HTTP_RATE
from ..corpus.remote_files import near_ranges, run_end
from .call import BuildCall
from .plan import plan_build
from .running import Runner
from .sources import Sources, selection

_SAMPLE = 10
T = TypeVar("T")


def dry_run(call: BuildCall, runner: Runner, remove: Sequence[str]) -> None:
    sources, indexed = Sources(call.recipe, call.folder, runner), set()

    def without_the_index(pattern: str) -> list[Input]:
        if not sources.is_indexed(pattern):
            return sources(pattern)
        indexed.add(pattern)
        return []

    plan = plan_build(call.recipe.inputs, call.folder.root, without_the_index, call.previous, remove)
    new = list(dict.fromkeys(part.unit.input for part in plan.parts if not part.released))
    with sources.lane.in_use():
        cost = sum((_cost_of_index(sources, pattern) for pattern in sorted(indexed)), _cost_of_files(new))
    about = "about " if cost["estimates"] else ""
    if indexed:
        print(f"index     at most {decimal(cost['index_bytes'])}, in {cost['row_groups']:,} row groups")
        print(f"pages     {about}{cost['pages']:,}")
    print(f"files     {about if indexed else ''}{cost['files']:,}")
    print(f"bytes     {about}{cost['bytes']:,} ({decimal(cost['bytes'])})")
    rate = call.recipe.fetch.requests_per_second or HTTP_RATE
    hours = cost["requests"] / rate / 3600
    pace = f", which take {hours:.1f} hours at {rate:g} a second" if hours > 0.1 else ""
    print(f"requests  {about if indexed else ''}{cost['requests']:,}{pace}")
    for cause in (plan.unreadable | sources.finder.unreadable).values():
        print(f"unreadable: {cause!a}")


def _spread_out(items: Sequence[T]) -> list[T]:
    count = min(_SAMPLE, len(items))
    return [items[number * len(items) // count] for number in range(count)]


def _cost_of_files(inputs: Sequence[Input]) -> Counter:
    listed = [input for input in inputs if input.stamp == LISTED]
    asked = [Remote(input.path).probe().size or 0 for input in _spread_out(listed)]
    size = sum(input.size for input in inputs) + sum(asked) * len(listed) // max(len(asked), 1)
    requests = sum(input.is_remote for input in inputs)
    return Counter(files=len(inputs), bytes=size, requests=requests, estimates=len(listed) > len(asked))


def _cost_of_index(sources: Sources, pattern: str) -> Counter:
    """From every index file's footer, and the pages of a few row groups."""
    chosen, groups, index_bytes = selection(sources.index), [], 0
    for url in sources.index_files(pattern):
        with open_index(url) as index:
            own = chosen.row_groups(index)
            groups += [(url, number) for number in own]
            index_bytes += sum(chosen.most_bytes(index, number) for number in own)
    tables = []
    for url, number in _spread_out(groups):
        with open_index(url) as index:
            tables.append(chosen.pages(index, number))
    found, scale = records_by_file(tables), len(groups) / max(len(tables), 1)
    files = len(found) if scale == 1 else min(len(found) * scale, len(sources.finder.crawl_files(pattern, "warc")))
    wanted = min(files, sources.recipe.fetch.sample or files)
    runs, scale = [run for records in found.values() for run in near_ranges(records)], scale * wanted / max(files, 1)
    return Counter(
        index_bytes=index_bytes,
        row_groups=len(groups),
        files=round(wanted),
        pages=round(scale * sum(map(len, runs))),
        bytes=round(scale * sum(run_end(run) - run[0][0] for run in runs)),
        requests=round(scale * len(runs)),
        estimates=scale != 1,
    )
