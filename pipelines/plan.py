"""Which units a build covers: those of the inputs named now, and those already in the corpus."""

import fnmatch
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from ..corpus.errors import CrawlsiftError, NoInputError, UnreadableInputError, UsageError
from ..corpus.files import name_for
from ..corpus.folder import CorpusFolder
from ..corpus.inputs import Input, crawl_name, crawl_path, find_inputs, input_checksum, is_crawl
from ..corpus.manifest import Manifest, PublishedShard
from ..corpus.places import Place, is_url
from ..corpus.units import plan_units
from ..transforms.shards import Part, Shard
from .chain import Chain

Earlier = Mapping[str, Sequence[PublishedShard]]  # by input
FindRemote = Callable[[str], list[Input]]
T = TypeVar("T")


@dataclass
class Plan:
    parts: list[Part] = field(default_factory=list)
    patterns: list[str] = field(default_factory=list)  # what a later build searches again
    removed: set[str] = field(default_factory=set)
    unreadable: dict[str, str] = field(default_factory=dict)  # input -> cause
    passed_over: list[str] = field(default_factory=list)  # files of other kinds
    gone: set[str] = field(default_factory=set)  # in the corpus, but no longer there to be read

    def shards(self, chain: Chain, folder: CorpusFolder) -> list[Shard]:
        shards = [Shard(number, part, folder, chain.staged_names(part.key)) for number, part in enumerate(self.parts)]
        for shard in shards:
            if shard.unit.input.path in self.gone and not shard.has("extract"):
                raise CrawlsiftError(
                    f"This build has to read {shard.unit.input.path} again, and it is gone or unreadable. "
                    "The corpus is unchanged. Restore the file, or take its rows out with --remove."
                )
        return shards


def plan_build(
    patterns: Sequence[str],
    output: Place,
    find_remote: FindRemote,
    previous: Manifest | None = None,
    remove: Sequence[str] = (),
    failed: Mapping[str, str] | None = None,
) -> Plan:
    """With no patterns, the stored ones are searched again. `failed` has the inputs that this build could not read."""
    plan, earlier = Plan(unreadable=dict(failed or {})), defaultdict(list)
    for shard in previous.shards if previous else ():
        earlier[shard.unit.input.path].append(shard)
    present = _find(plan, patterns, partial(find_inputs, exclude=output, find_remote=find_remote), previous, remove)
    plan.removed |= _named(remove, {*present, *earlier, *plan.removed}, plan.patterns)
    everywhere = set(map(crawl_path, plan.removed))
    plan.removed |= {path for path in present if is_url(path) and crawl_path(path) in everywhere}
    plan.patterns = [pattern for pattern in plan.patterns if not _is_within(pattern, remove)]
    earlier = _without(earlier, plan.removed)
    present = _without(present, {*plan.removed, *plan.unreadable})
    known = _recognised(present, earlier)
    plan.parts = [part for input, shards in known for part in _known_parts(shards, input)]
    present = _without(present, {input.path for input, _ in known})
    earlier = _without(earlier, {path for input, shards in known for path in (input.path, shards[0].unit.input.path)})
    for path in sorted({*present, *earlier}):
        plan.parts += _parts(plan, present.get(path), earlier.get(path, []))
    # The corpus's order holds, wherever a file has moved, and new files follow in the order of their paths.
    plan.parts.sort(key=lambda part: part.released.number if part.released else math.inf)
    return plan


def _without(by_path: Mapping[str, T], paths: set[str]) -> dict[str, T]:
    return {path: value for path, value in by_path.items() if path not in paths}


def _find(
    plan: Plan, patterns: Sequence[str], search: Callable, previous: Manifest | None, remove: Sequence[str]
) -> dict[str, Input]:
    stored = previous.build.recipe["inputs"] if previous else []
    plan.patterns = sorted({*stored, *patterns})
    found, plan.passed_over = search(patterns)
    if not previous:
        return {input.path: input for input in found}
    plan.removed = set(previous.build.removed)
    if plan.removed:  # only a pattern that is new to the corpus brings a removed file back
        named = {crawl_path(input.path) for input in search(sorted({*patterns} - {*stored}))[0]}
        plan.removed = {path for path in plan.removed if crawl_path(path) not in named}

    def search_again(pattern: str) -> list[Input]:
        try:
            return search([pattern])[0]
        except UnreadableInputError as error:
            plan.unreadable[pattern] = str(error)
        except NoInputError:
            pass
        return []

    files = [path for path in {*previous.inputs, *previous.unreadable} if not is_url(path) and Path(path).is_file()]
    failed = {crawl_path(path) for path in previous.unreadable if is_url(path) or is_crawl(path)}
    again = [pattern for pattern in (stored if failed or not patterns else []) if not _is_within(pattern, remove)]
    found += [input for pattern in (*files, *again) for input in search_again(pattern)]
    # `cc:latest` may have moved on from the crawl whose files failed.
    crawls = {f"cc:{name[1]}" for path in failed if (name := re.match("crawl-data/(CC-MAIN-.*?)/", path))}
    missing = failed - {crawl_path(input.path) for input in found}
    for crawl in sorted(crawls) if missing else ():
        found += [input for input in search_again(crawl) if crawl_path(input.path) in missing]
    return {input.path: input for input in _with_earlier_remote(found, previous)}


def _with_earlier_remote(found: Sequence[Input], previous: Manifest) -> list[Input]:
    """A remote file is taken to be where it was, unless it is found on another mirror. A new selection adds pages."""
    inputs = {crawl_path(shard.unit.input.path): shard.unit.input for shard in previous.shards}
    inputs = {name: input for name, input in inputs.items() if input.is_remote}
    for input in filter(lambda input: input.is_remote, found):
        if (old := inputs.get(name := crawl_path(input.path))) and input.records:
            both = {record[0]: record for record in (*old.records, *input.records)}
            input = replace(input, records=tuple(sorted(both.values())) if old.records else ())
        inputs[name] = input
    return [*inputs.values(), *(input for input in found if not input.is_remote)]


def _is_within(path: str, names: Iterable[str]) -> bool:
    """Whether it is one of these files, lies in one of these folders or crawls, or matches one of these globs."""
    if is_crawl(path):
        return crawl_name(path) in map(crawl_name, filter(is_crawl, names))
    if is_url(path):
        globs = [f"*/crawl-data/{crawl_name(name)}" if is_crawl(name) else name.rstrip("/") for name in names]
        return path in names or any(fnmatch.fnmatchcase(path, glob + end) for glob in globs for end in ("", "/*"))
    file, places = Path(path).resolve(), (Path(name).expanduser().resolve() for name in names)
    return any(file.is_relative_to(place) or file.match(str(place)) for place in places)


def _named(remove: Sequence[str], paths: set[str], patterns: Sequence[str]) -> set[str]:
    matched = set()
    for given in remove:
        own = {path for path in paths if _is_within(path, [given])}
        if not own and not any(_is_within(pattern, [given]) for pattern in patterns):
            raise UsageError(f"--remove {given} names no input of this corpus. They are listed in its manifest.json.")
        matched |= own
    return matched


def _recognised(present: Mapping[str, Input], earlier: Earlier) -> list[tuple[Input, Sequence[PublishedShard]]]:
    """The files that the corpus holds already: unchanged, or with the bytes of one that was touched or has gone."""
    same, lost = {}, defaultdict(list)
    for path, shards in earlier.items():
        if present.get(path) == shards[0].unit.input:
            same[path] = shards
        else:
            lost[shards[0].unit.input.size, shards[0].input_checksum].append(shards)
    sizes = {size for size, _ in lost}
    for path in sorted(present.keys() - same, key=lambda path: (path not in earlier, path)):
        if (input := present[path]).size in sizes:
            with suppress(UnreadableInputError):
                if equal := lost[input.size, input_checksum(input)]:
                    equal.sort(key=lambda shards: shards[0].unit.input.path != input.path)
                    same[path] = equal.pop(0)
    return [(present[path], shards) for path, shards in same.items()]


def _known_parts(shards: Sequence[PublishedShard], input: Input) -> list[Part]:
    return [Part(replace(shard.unit, input=input), shard.key, shard) for shard in shards]


def _parts(plan: Plan, input: Input | None, earlier: Sequence[PublishedShard]) -> list[Part]:
    """A file that changed replaces its earlier units. One that is gone or has become unreadable keeps them."""
    if input:
        replaced = [shard.clean for shard in earlier if shard.clean]
        try:
            return [Part(unit, name_for(unit), replaced=replaced) for unit in plan_units(input)]
        except UnreadableInputError as error:
            plan.unreadable[input.path] = str(error)
    plan.gone.update(shard.unit.input.path for shard in earlier)
    return _known_parts(earlier, earlier[0].unit.input) if earlier else []
