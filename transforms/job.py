"""A job's plan is a file in the work folder, so that its graph is the same size for any number of inputs."""

import json
import time
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pydantic import BaseModel, Field

from ..corpus.errors import CrawlsiftError
from ..corpus.files import write_text
from ..corpus.folder import CorpusFolder
from ..corpus.lanes import Lane
from ..corpus.manifest import Provenance
from ..corpus.places import Place, sizes
from .shards import Part, Shard


class Orders(BaseModel):
    """What the last step needs in order to publish."""

    build: Provenance | None = None
    unreadable: dict[str, str] = Field(default_factory=dict)
    started: float = Field(default_factory=time.time)


class _Plan(BaseModel):
    shards: list[tuple[int, Part, dict[str, str]]]  # number, part and staged names, those with most work first
    lanes: Lane


@dataclass(frozen=True)
class Job:
    folder: CorpusFolder
    name: str

    @classmethod
    def write(cls, folder: CorpusFolder, shards: Sequence[Shard], lanes: Lane, orders: Orders) -> "Job":
        job, staged = cls(folder, uuid.uuid4().hex), sizes(folder.staged)
        by_work = sorted(shards, key=lambda shard: (shard.staged["extract"] in staged, -shard.unit.size))
        plan = _Plan(shards=[(shard.number, shard.part, shard.staged) for shard in by_work], lanes=lanes)
        for kind, content in {"plan": plan, "orders": orders}.items():
            write_text(job._file(kind), json.dumps(content.model_dump()))
        return job

    def keyed_shards(self) -> Iterator[tuple[int, Shard]]:
        """The shards of one key meet on one worker, which takes them in turn. That makes a key a lane."""
        plan, fetched = _Plan.model_validate(self._read("plan")), 0
        staged = sizes(self.folder.staged)
        for position, (number, part, names) in enumerate(plan.shards):
            key, lane = plan.lanes.count + position, plan.lanes
            if part.unit.input.is_remote and names["extract"] not in staged:
                key, fetched = fetched % lane.count, fetched + 1
                lane = replace(lane, number=key)
            yield key, Shard(number, part, self.folder, names, lane)

    def orders(self) -> Orders:
        return Orders.model_validate(self._read("orders"))

    def _file(self, kind: str) -> Place:
        return self.folder.job / f"{self.name}.{kind}.json"

    def _read(self, kind: str) -> object:
        """A later build deletes these files, so a job that has outlived its driver cannot publish over it."""
        try:
            return json.loads(self._file(kind).read_bytes())
        except FileNotFoundError:
            raise CrawlsiftError(
                f"This job's plan is not in {self.folder.root}. Either a later build has taken over, "
                "or the workers cannot see that folder: put the corpus on shared storage."
            ) from None
