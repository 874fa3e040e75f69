"""The memory of a command and of all that it starts. Linux only."""

import subprocess
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from timing import Command

ROLES = "driver", "workers' parent", "worker", "its parser"


def peak_megabytes(command: Command, source: Path, output: Path) -> dict[str, int]:
    """The highest resident size of a process in each role, and of them all with shared pages counted once."""
    peaks = Counter()
    arguments = list(map(str, command(source, output)))
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as build:
        while build.poll() is None:
            family, together = [(build.pid, 0)], 0
            for pid, depth in family:
                with suppress(OSError, IndexError):
                    for children in Path(f"/proc/{pid}/task").glob("*/children"):
                        family += [(int(child), depth + 1) for child in children.read_text().split()]
                    peaks |= Counter({ROLES[depth]: _megabytes(f"/proc/{pid}/status", "VmHWM:")})
                    together += _megabytes(f"/proc/{pid}/smaps_rollup", "Pss:")
            peaks |= Counter(together=together)
            time.sleep(0.1)
    if build.returncode:
        raise SystemExit(f"{' '.join(arguments)} failed")
    return dict(peaks)


def _megabytes(path: str, field: str) -> int:
    return round(int(Path(path).read_text().split(field)[1].split()[0]) * 1024 / 1e6)
