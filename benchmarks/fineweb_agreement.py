"""How often the `fineweb` rules give datatrove's keep or drop (with spaCy) on the same English text."""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq
from fineweb import PEER
from timing import building


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path, help="anything that a build reads")
    parser.add_argument("--datatrove-python", required=True)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run = {"check": True, "capture_output": True, "text": True}
        subprocess.run(building("--recipe", "raw", "--language", "en")(args.input, scratch / "raw"), **run)
        texts = pq.read_table(scratch / "raw/clean")["text"].to_pylist()
        rows = scratch / "texts.jsonl"
        rows.write_text("".join(json.dumps({"id": id, "text": text}) + "\n" for id, text in enumerate(texts)))
        flags = "--recipe", "fineweb", "--language", "en", "--set", "dedup.enabled=false"
        subprocess.run(building(*flags)(rows, scratch / "judged"), **run)
        ours = {int(row["id"]): row["reasons"][0] for row in pq.read_table(scratch / "judged/dirty").to_pylist()}
        theirs = list(
            map(json.loads, subprocess.run([args.datatrove_python, PEER, "judge", rows], **run).stdout.split())
        )
    compare([ours.get(id) for id in range(len(texts))], theirs)


def compare(ours: list[str | None], theirs: list[str | None]) -> None:
    """Each has a text's first reason, or None."""
    differences = Counter(
        f"only datatrove drops: {other}" if other else f"only crawlsift drops: {own}"
        for own, other in zip(ours, theirs, strict=True)
        if bool(own) != bool(other)
    )
    print(f"{len(ours)} texts, {theirs.count(None)} kept by datatrove")
    print(f"the same verdict: {1 - differences.total() / len(ours):.1%}")
    for cause, count in differences.most_common():
        print(f"{count:5} {cause}")


if __name__ == "__main__":
    main()
