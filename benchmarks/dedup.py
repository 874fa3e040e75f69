"""Dedup's accuracy on pairs of known similarity, and its time and memory on many documents."""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from fineweb import PEER
from scale import peak_megabytes
from timing import building, cost, spread

DEDUP = building("--recipe", "dedup", "--language", "any", "--workers", 2)
RNG = np.random.default_rng(0)
WORDS = np.array(["".join(RNG.choice(list("abcdefghijklmnopqrstuvwxyz"), 6)) for _ in range(50_000)], object)


def words(count: int) -> list[str]:
    return WORDS[RNG.integers(len(WORDS), size=count)].tolist()


def write(folder: Path, rows: Iterable[tuple[object, list[str]]]) -> Path:
    folder.mkdir()
    with (folder / "rows.jsonl").open("w") as file:
        file.writelines(json.dumps({"id": id, "text": " ".join(text)}) + "\n" for id, text in rows)
    return folder


def accuracy(scratch: Path, pairs: int = 20_000) -> None:
    def rows() -> Iterator[tuple[str, list[str]]]:
        for percent in (65, 70, 75, 80, 85, 90):
            for number in range(pairs):
                shared = words(2 * percent + 4)
                yield from ((f"{percent}-{number}-{copy}", shared + words(100 - percent)) for copy in "ab")

    peak_megabytes(DEDUP, write(scratch / "pairs", rows()), scratch / "judged")
    merged = Counter(id[:2] for id in pq.read_table(scratch / "judged/dirty", columns=["id"])["id"].to_pylist())
    for percent in range(65, 95, 5):
        print(f"Jaccard 0.{percent}: {merged[str(percent)] / pairs:.2%} of {pairs:,} pairs merged")


def documents(count: int) -> Iterator[tuple[int, list[str]]]:
    """Of 200 words. Every fifth is a near copy of an earlier one."""
    earlier = [words(200)]
    for number in range(count):
        text = words(200) if number % 5 else earlier[RNG.integers(len(earlier))] + words(3)
        if len(earlier) < 50_000:
            earlier.append(text)
        yield number, text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datatrove-python", help="also time datatrove's MinHash, on 20,000 documents")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch, page = Path(name), words(200)
        accuracy(scratch)
        inputs = {f"{count:,} documents": documents(count) for count in (100_000, 1_000_000)}
        inputs["100,000 near copies of one page"] = ((number, page + words(2)) for number in range(100_000))
        for title, rows in inputs.items():
            source = write(scratch / title, rows)
            peaks = {role: round(size) for role, size in peak_megabytes(DEDUP, source, source / "out").items()}
            print(f"{title}: {cost(DEDUP, source / 'rows.jsonl').wall:.1f} s on two workers, peak MB {peaks}")
        if args.datatrove_python:
            source = write(scratch / "peer", documents(20_000))
            peer = lambda texts, output: [args.datatrove_python, PEER, "dedup", texts, output]  # noqa: E731
            ours = building("--recipe", "dedup", "--language", "any", "--workers", 1)
            ratios = [cost(peer, source).cpu / cost(ours, source).cpu for _ in range(2)]
            print(f"datatrove takes {spread(ratios)} times our CPU, start-up included")


if __name__ == "__main__":
    main()
