"""Train on three quarters of TQ-IS and evaluate on the quarter that chose nothing.

    python benchmarks/electra_quality.py TQ_IS CURATED FOLDER [--no-labels] [--set KEY=VALUE]...

The text of the three quarters is also the crawl, unless --crawl is given. The models stay in FOLDER/models.
"""

import argparse
import json
import os
import subprocess
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from quality import split
from timing import CRAWLSIFT

from crawlsift.corpus.training_text import Labelled, read_labels


def write(path: Path, rows: Sequence[Labelled]) -> Path:
    path.write_text("".join(json.dumps(asdict(row)) + "\n" for row in rows))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `crawlsift train`.")
    parser.add_argument("tq_is")
    parser.add_argument("curated")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--crawl")
    parser.add_argument("--no-labels", action="store_true")
    args, flags = parser.parse_known_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    names, models = ("taught.jsonl", "held.jsonl"), args.folder / "models"
    taught, held = map(write, (args.folder / name for name in names), split(read_labels(args.tq_is)))
    flags += ["--curated", args.curated, "--crawl", args.crawl or taught] + ["--labels", taught] * (not args.no_labels)
    subprocess.run([CRAWLSIFT, "train", "--language", "is", "--output", models, *flags], check=True)
    print(f"Training took {sum(os.times()[2:4]):.0f} CPU-seconds.", flush=True)
    subprocess.run(
        [CRAWLSIFT, "evaluate", held, "--models", models, "--json", args.folder / "figures.json"], check=True
    )


if __name__ == "__main__":
    main()
