"""What every search of a text gives."""

from collections.abc import Callable
from typing import NamedTuple

MOST_MATCHES = 12  # that one search reports of one text


class Match(NamedTuple):
    """`rule` becomes a reason, and `name` says what matched. The span counts characters."""

    rule: str
    name: str
    start: int
    end: int


Finder = Callable[[str], list[Match]]
