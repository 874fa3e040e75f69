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
from memory import peak_megabytes
from shuffles import shuffled_bytes
from timing import Command, building, cost, spread

FLAGS = "--recipe", "dedup", "--language", "any"
DEDUP = building(*FLAGS, "--workers", 2)
RNG = np.random.default_rng(0)
WORDS = np.array(["".join(RNG.choice(list("abcdefghijklmnopqrstuvwxyz"), 6)) for _ in range(50_000)], object)


def words(count: int) -> list[str]:
    return WORDS[RNG.integers(len(WORDS), size=count)].tolist()


def write(folder: Path, rows: Iterable[tuple[object, list[str]]]) -> Path:
    folder.mkdir()
    with (folder / "rows.jsonl").open("w") as file:
        file.writelines(json.dumps({"id": id, "text": " ".join(text)}) + "\n" for id, text in rows)
    return folder


def accuracy(scratch: Path, args: argparse.Namespace, pairs: int = 20_000) -> None:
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


def near_copies(count: int) -> Iterator[tuple[int, list[str]]]:
    page = words(200)
    return ((number, page + words(2)) for number in range(count))


def size(scratch: Path, args: argparse.Namespace) -> None:
    inputs = {f"{count:,} documents": documents(count) for count in (100_000, 1_000_000)}
    for title, rows in (inputs | {"100,000 near copies of one page": near_copies(100_000)}).items():
        source = write(scratch / title, rows)
        peaks = peak_megabytes(DEDUP, source, source / "out")
        print(f"{title}: {cost(DEDUP, source / 'rows.jsonl').wall:.1f} s on two workers, peak MB {peaks}")


def shuffle(scratch: Path, args: argparse.Namespace, count: int = 100_000) -> None:
    for title, rows in {"a fifth are copies": documents(count), "all are copies": near_copies(count)}.items():
        source = write(scratch / title, rows)
        size = shuffled_bytes(source, "--output", source / "out", *FLAGS)
        print(f"{title}: {size / count:.0f} bytes shuffled for each document")


def peers(scratch: Path, args: argparse.Namespace) -> None:
    """CPU on one core, on the same documents. datatrove gets fewer, since it is slow."""
    python, ours = args.peer_python, building(*FLAGS, "--workers", 1)
    sources = {count: write(scratch / str(count), documents(count)) for count in (10, 100_000, 500_000)}
    others: dict[str, tuple[Command, int]] = {
        "datatrove": (lambda texts, output: [python, PEER, "dedup", texts, output], 100_000),
        "rensa": (lambda texts, output: [python, PEER.with_name("rensa_dedup.py"), texts, output], 500_000),
    }

    def microseconds(command: Command, count: int) -> np.ndarray:
        whole, start_up = (cost(command, sources[each]).cpu for each in (count, 10))
        return np.array([whole - start_up, whole]) / count * 1e6

    cost(ours, sources[100_000])  # fills the compiler's cache
    for name, (peer, count) in others.items():
        rounds = [[microseconds(command, count) for command in (ours, peer)] for _ in range(args.rounds)]
        own, theirs = np.array(rounds).transpose(1, 2, 0)
        print(f"{count:,} documents: {spread(own[0])} microseconds each, start-up subtracted")
        print(f"{name}: {spread(theirs[0] / own[0])} times ours; {spread(theirs[1] / own[1])} with start-up")


def main() -> None:
    checks = {check.__name__: check for check in (accuracy, size, shuffle, peers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", required=True, help="of an environment that has datatrove and rensa")
    parser.add_argument("--only", choices=checks, nargs="+", default=list(checks))
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    for name in args.only:
        with tempfile.TemporaryDirectory() as scratch:
            checks[name](Path(scratch), args)


if __name__ == "__main__":
    main()
