"""The share of a build's CPU that its report takes, and the report's size: report.py INPUT [flags of the build]."""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from crawlsift.pipelines import graph, report
from crawlsift.pipelines.cli import main as crawlsift
from crawlsift.transforms.isolation import end_children
from crawlsift.transforms.tally import TallyShards


def main() -> None:
    spent, depth = 0.0, 0

    def timed(function: Callable) -> Callable:
        @wraps(function)
        def timing(*arguments: Any) -> Any:
            nonlocal spent, depth
            started, depth = time.process_time(), depth + 1
            result = function(*arguments)
            depth -= 1
            spent += 0 if depth else time.process_time() - started
            return result

        return timing

    for name in ("add_input", "merge_accumulators", "compact"):
        setattr(TallyShards, name, timed(getattr(TallyShards, name)))
    graph.render = report.render = timed(report.render)
    with tempfile.TemporaryDirectory() as output:
        if crawlsift(["build", *sys.argv[1:], "--output", output, "--workers", "1"]):
            sys.exit(1)
        end_children()  # so that the parser's time is counted
        whole, size = sum(os.times()[:4]), Path(output, "report.html").stat().st_size
    print(f"The report took {spent:.2f} of {whole:.1f} CPU-seconds ({spent / whole:.1%}), and is {size / 1e6:.1f} MB.")


if __name__ == "__main__":
    main()
