"""Throughput and shuffled bytes on the Flink cluster of deploy/flink, beside the local runner's. Linux only."""

import argparse
import os
import shutil
import subprocess
import tempfile
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

import requests
from shuffles import shuffled_bytes
from timing import Cost, bodies, building, cost, spread

SCRIPT = Path(__file__).parent.parent / "deploy/flink/cluster"
JOBS = f"http://127.0.0.1:{os.getenv('FLINK_REST_PORT', '8081')}/jobs"
FLAGS = "--language", "any"


def cluster_cpu(state: Path) -> Counter[str]:
    """Clock ticks by process id, for the JVMs and all that they have started."""
    groups, ticks = {path.read_text().strip() for path in state.glob("*.pid")}, Counter()
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if (fields := path.read_text().rpartition(")")[2].split())[2] in groups:
                ticks[path.parent.name] = int(fields[11]) + int(fields[12])
    return ticks


def on_flink(crawl: Path, flags: list[str], state: Path) -> Cost:
    """A job's Python workers outlive it by a minute, so they are still there to be counted."""
    before = cluster_cpu(state)
    driver = cost(building(*FLAGS, *flags), crawl)
    return Cost(driver.cpu + (cluster_cpu(state) - before).total() / os.sysconf("SC_CLK_TCK"), driver.wall)


def shuffled_on_flink() -> int:
    """The bytes that the last job's GroupByKey steps read."""
    last = max(requests.get(f"{JOBS}/overview", timeout=30).json()["jobs"], key=lambda job: job["start-time"])
    steps = requests.get(f"{JOBS}/{last['jid']}", timeout=30).json()["vertices"]
    return sum(step["metrics"]["read-bytes"] for step in steps if "Group" in step["name"].partition(" -> ")[0])


def copied(warcs: Path, folder: Path, copies: int) -> Path:
    for number in range(copies):
        shutil.copytree(warcs, folder / str(number))
    return folder


def compare(warcs: Path, scratch: Path, flags: list[str], copies: int, rounds: int) -> None:
    crawl, pages = copied(warcs, scratch / "crawl", copies), sum(1 for _ in bodies(warcs))
    runners = {
        "local": lambda source: cost(building(*FLAGS, "--workers", 2), source),
        "Flink": lambda source: on_flink(source, flags, scratch / "state"),
    }
    costs = defaultdict(list)
    for run in runners.values():
        run(warcs)  # warms the JVMs and the compiler's cache
    for _ in range(rounds):
        for name, run in runners.items():
            costs[name].append((run(warcs), run(crawl)))
    shuffled = {"local": shuffled_bytes(crawl, "--output", scratch / "out", *FLAGS), "Flink": shuffled_on_flink()}
    for name, found in costs.items():
        further = spread(1000 * (large.cpu - small.cpu) / (pages * (copies - 1)) for small, large in found)
        print(f"{name}, {pages * copies:,} pages: {spread(pages * copies / large.wall for _, large in found)} a second")
        print(f"  CPU: {spread(large.cpu for _, large in found)} s in all, {further} ms for each further page")
        print(f"  shuffled: {shuffled[name] / (pages * copies):.0f} bytes a page")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warcs", type=Path, help="a folder of WARC files")
    parser.add_argument("--copies", type=int, default=6, help="of that folder, to make the input")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["FLINK_STATE"] = f"{scratch}/state"
        flags = subprocess.check_output([SCRIPT, "start"], text=True).split()
        try:
            compare(args.warcs, Path(scratch), flags, args.copies, args.rounds)
        finally:
            subprocess.run([SCRIPT, "stop"], check=True)


if __name__ == "__main__":
    main()
