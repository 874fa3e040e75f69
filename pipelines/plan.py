"""Which units a build covers: those of the inputs named now, and those already in the corpus."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..corpus.errors import CrawlsiftError, UnreadableInputError, UsageError
from ..corpus.folder import CorpusFolder
from ..corpus.inputs import Input, find_inputs
from ..corpus.manifest import Manifest
from ..corpus.units import Unit, plan_units
from ..transforms.shards import Shard
from .chain import Chain


@dataclass
class Plan:
    units: list[Unit] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)  # input -> cause
    passed_over: list[str] = field(default_factory=list)  # files of other kinds
    gone: set[str] = field(default_factory=set)  # in the corpus, but no longer there to be read

    def shards(self, chain: Chain, folder: CorpusFolder, previous: Manifest | None = None) -> list[Shard]:
        released = {shard.unit: shard for shard in previous.shards} if previous else {}
        shards = [
            Shard(number, unit, folder, chain.staged_names(unit), released.get(unit))
            for number, unit in enumerate(self.units)
        ]
        for shard in shards:
            if shard.unit.input.path in self.gone and not shard.path("extract").exists():
                raise CrawlsiftError(
                    f"This build has to read {shard.unit.input.path} again, and it is gone or unreadable. "
                    "The corpus is unchanged. Restore the file, or take its rows out with --remove."
                )
        return shards


def plan_build(
    patterns: Sequence[str], output: Path, previous: Manifest | None = None, removed: Sequence[str] = ()
) -> Plan:
    """With no patterns, the corpus's stored ones are searched again for new files."""
    plan, earlier = Plan(), defaultdict(list)
    found, plan.passed_over = find_inputs(patterns, output) if patterns else ([], [])
    if previous:
        for shard in previous.shards:
            earlier[shard.unit.input.path].append(shard.unit)
        stored = [*earlier, *previous.unreadable, *([] if patterns else previous.build.recipe["inputs"])]
        found += _still_there(stored, output)
    present = {source.path: source for source in found}
    paths = {*present, *earlier}
    for path in sorted(paths - _removed(paths, removed)):
        plan.units += _units(plan, present.get(path), earlier[path])
    return plan


def _still_there(patterns: Sequence[str], output: Path) -> list[Input]:
    found = []
    for pattern in dict.fromkeys(patterns):
        with suppress(UsageError):
            found += find_inputs([pattern], output)[0]
    return found


def _removed(paths: set[str], removed: Sequence[str]) -> set[str]:
    matched = set()
    for given in removed:
        gone = Path(given).resolve()
        own = {path for path in paths if Path(path).is_relative_to(gone)}
        if not own:
            raise UsageError(f"--remove {given} names no input of this corpus. They are listed in its manifest.json.")
        matched |= own
    return matched


def _units(plan: Plan, source: Input | None, earlier: list[Unit]) -> list[Unit]:
    """A file that changed replaces its earlier units. One that is gone or has become unreadable keeps them."""
    if source:
        try:
            return plan_units(source)
        except UnreadableInputError as error:
            plan.unreadable[source.path] = str(error)
    plan.gone.update(unit.input.path for unit in earlier)
    return earlier
