"""Run commands in turn and compare their cost. Machines drift, so only ratios within a round mean much."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from fastwarc.warc import ArchiveIterator, WarcRecordType

CRAWLSIFT = shutil.which("crawlsift", path=Path(sys.executable).parent) or "crawlsift"
_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
_ENVIRONMENT |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

Command = Callable[[Path, Path], Sequence[object]]  # of an input and a new output folder


class Cost(NamedTuple):
    cpu: float  # of the process and all that it started
    wall: float


def cost(command: Command, source: Path) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        arguments = list(map(str, command(source, Path(scratch, "out"))))
        before, started = os.times(), time.perf_counter()
        done = subprocess.run(arguments, capture_output=True, text=True, env=_ENVIRONMENT)
        after, wall = os.times(), time.perf_counter() - started
    if done.returncode:
        sys.exit(f"{' '.join(arguments)} failed:\n{done.stderr[-2000:]}")
    return Cost(sum(after[2:4]) - sum(before[2:4]), wall)


def building(*flags: object) -> Command:
    return lambda source, output: [CRAWLSIFT, "build", source, "--output", output, *flags]


def spread(values: Iterable[float]) -> str:
    ordered = sorted(values)
    return f"{median(ordered):.2f} ({ordered[0]:.2f} to {ordered[-1]:.2f})"


def bodies(folder: Path) -> Iterable[tuple[str, bytes]]:
    """The URL and body of each response in a folder of WARC files. This is also the bare FastWARC read."""
    for path in sorted(folder.glob("*.warc*")):
        for record in ArchiveIterator(str(path), record_types=WarcRecordType.response):
            yield record.headers["WARC-Target-URI"], record.reader.read()
