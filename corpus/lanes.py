"""One request budget for a whole job. Each of N lanes owns every N-th tick of the clock, so none need talk."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

HTTP_RATE = 20.0  # requests a second; an object store has no limit unless one is set
CLUSTER_LANES = 64
_last_turn: dict["Lane", float] = {}


@dataclass(frozen=True)
class Lane:
    """A lane is used by one worker at a time."""

    number: int = 0
    count: int = 1
    rate: float | None = None  # of all the lanes together
    retries: int = 12

    def wait_for_turn(self, url: str) -> None:
        rate = self.rate or (HTTP_RATE if url.startswith("http") else None)
        if rate:
            earliest = max(time.time(), _last_turn.get(self, 0) + 0.5 / rate)
            lap = math.ceil((earliest * rate - self.number) / self.count)
            _last_turn[self] = turn = (lap * self.count + self.number) / rate
            time.sleep(max(0, turn - time.time()))

    @contextmanager
    def in_use(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[Lane] = ContextVar("lane")


def current_lane() -> Lane:
    return _current.get(Lane())
