"""Runs builds through the command line and reads what they wrote."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq

from crawlsift.pipelines.cli import main

COMMAND = [sys.executable, "-P", "-c", "import sys; from crawlsift.pipelines.cli import main; sys.exit(main())"]


class Corpus(NamedTuple):
    clean: list[dict]
    dirty: list[dict]
    manifest: dict

    @property
    def rows(self):
        return self.clean + self.dirty

    @property
    def reasons(self):
        return {row["id"]: row["reasons"] for row in self.rows}


def run(*arguments):
    """The exit status, from this process."""
    return main([str(argument) for argument in arguments])


def run_apart(*arguments, **options):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def build(output, *arguments):
    assert run("build", "--output", output, *arguments) == 0
    return read_corpus(output)


def read_partition(folder):
    return sorted(pq.read_table(folder).to_pylist(), key=lambda row: (row["source"], row["offset"], row["id"]))


def read_corpus(folder):
    """Also checks what must hold for every corpus."""
    manifest = json.loads((folder / "manifest.json").read_text())
    clean, dirty = read_partition(folder / "clean"), read_partition(folder / "dirty")
    counts = manifest["counts"]
    assert counts["records"] == len(clean) + len(dirty) + sum(counts["skipped"].values())
    assert (counts["clean"], counts["dirty"]) == (len(clean), len(dirty))
    assert not any(row["reasons"] for row in clean)
    assert all(row["reasons"] for row in dirty)
    assert {folder / file["path"] for file in manifest["files"]} == set(folder.glob("*/*.parquet"))
    survivors = {(row["id"], row["source"], row["offset"]) for row in clean}
    similar = [row for row in dirty if row["similarity"]]
    twins = Counter((row["duplicate_of"], row["duplicate_source"], row["duplicate_offset"]) for row in similar)
    assert twins.keys() <= survivors
    copies = pq.read_table(folder / "copies").to_pylist()
    assert {(row["id"], row["source"], row["offset"]): row["duplicates"] for row in copies} == twins
    return Corpus(clean, dirty, manifest)


def write_rows(path, texts):
    """JSON Lines from a dict of id -> text."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps({"id": id, "text": text}) + "\n" for id, text in texts.items()))
    return path


def staged(folder):
    """Name -> identity of each staged file, which changes if the file is written again."""
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.glob(".crawlsift/staged/*")}


def redone(folder, before):
    """The stages that have written a file since `before`."""
    return {name.split(".")[1] for name, identity in staged(folder).items() if before.get(name) != identity}


def random_words(rng, count):
    return [f"w{rng.getrandbits(40):x}" for _ in range(count)]
