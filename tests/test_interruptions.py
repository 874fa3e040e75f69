import errno
import hashlib
import itertools
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from builds import COMMAND, build, random_words, run, staged, write_rows

from crawlsift.corpus.errors import UnreadableInputError
from crawlsift.corpus.folder import CorpusFolder
from crawlsift.transforms import extraction, phases

FLAGS = "--language", "any", "--recipe", "dedup"


@pytest.fixture
def inputs(tmp_path):
    rng = random.Random(0)
    texts = [" ".join(random_words(rng, 30)) for _ in range(6)]
    return [write_rows(tmp_path / f"{n}.jsonl", {f"{n}-{k}": texts[n + k] for k in range(3)}) for n in range(3)]


def test_a_disk_that_fills_at_any_step_loses_nothing(inputs, tmp_path, monkeypatch, capsys):
    start, rename = tmp_path / "start", Path.replace
    build(start, inputs[0], *FLAGS)
    old_files = {path.relative_to(start) for path in start.glob("*/*.parquet")}
    expected = build(shutil.copytree(start, tmp_path / "whole"), inputs[1]).rows
    for renames in itertools.count():
        output, allowed = shutil.copytree(start, tmp_path / str(renames)), iter(range(renames))

        def rename_or_fail(path, target, allowed=allowed):
            if next(allowed, None) is None:
                raise OSError(errno.ENOSPC, "No space left on device")
            return rename(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", rename_or_fail)
            if run("build", inputs[1], "--output", output) == 0:
                break
        assert "No space left" in capsys.readouterr().err
        assert (output / "manifest.json").read_bytes() == (start / "manifest.json").read_bytes()
        assert all((output / path).exists() for path in old_files)
        before = staged(output)
        assert build(output, inputs[1]).rows == expected
        assert {item for item in before.items() if item[0].endswith(".arrow")} <= staged(output).items()
    assert renames >= 8


# Starts up once, then forks for each build, which is killed at its n-th change to the folder.
KILLER = """
import os, signal, sys
import crawlsift.pipelines.build, crawlsift.pipelines.graph, crawlsift.pipelines.local_runner
from crawlsift.pipelines.cli import main
from crawlsift.text import minhash

minhash.signature("warm", 5)
for line in sys.stdin:
    left, output = int(line.split()[0]), line.split(maxsplit=1)[1].strip()

    def count(event, arguments):
        global left
        if event in ("os.rename", "os.remove", "open") and str(arguments[0]).startswith(output):
            left -= event != "open" or ".partial" in str(arguments[0])
            if left < 0:
                os.kill(os.getpid(), signal.SIGKILL)

    if not (child := os.fork()):
        os.dup2(2, 1)
        sys.addaudithook(count)
        os._exit(main(["build", *sys.argv[1:], "--output", output]))
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


def listed_rows(output):
    """The rows in the files that the manifest lists, which must all be there as they were written."""
    files = json.loads((output / "manifest.json").read_text())["files"]
    assert all(hashlib.sha256((output / file["path"]).read_bytes()).hexdigest() == file["sha256"] for file in files)
    return sorted((file["path"], file["rows"]) for file in files)


def test_a_build_killed_at_any_step_is_finished_by_the_same_command(inputs, tmp_path):
    start, arguments = tmp_path / "start", [*map(str, inputs[1:]), "--remove", str(inputs[0])]
    build(start, *inputs[:2], *FLAGS)
    whole = shutil.copytree(start, tmp_path / "whole")
    expected, seen, rng = build(whole, *arguments), [], random.Random(0)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([sys.executable, "-P", "-c", KILLER, *arguments], **pipes) as killer:

        def killed(output, step):
            print(step, output, file=killer.stdin, flush=True)
            return int(killer.stdout.readline()) == -signal.SIGKILL

        for step in itertools.count():
            output = shutil.copytree(start, tmp_path / str(step))
            if not killed(output, step):
                break
            seen.append([listed_rows(start), listed_rows(whole)].index(listed_rows(output)))
            finished = {item for item in staged(output).items() if item[0] in staged(whole)}
            killed(output, rng.randrange(20))  # the recovery may die too
            assert build(output, *arguments) == expected
            assert finished <= staged(output).items()
            assert staged(output).keys() == staged(whole).keys()
        killer.stdin.close()
    assert len(seen) >= 20
    assert set(seen) == {0, 1}  # before and after the manifest's swap


def test_a_bundle_that_runs_twice_writes_no_row_twice(inputs, tmp_path, monkeypatch):
    expected = build(tmp_path / "once", *inputs, *FLAGS)

    def twice(function):
        return lambda *arguments: [function(*arguments) for _ in range(2)][1]

    monkeypatch.setattr(phases, "publish", twice(phases.publish))
    monkeypatch.setattr(CorpusFolder, "commit", twice(CorpusFolder.commit))
    assert build(tmp_path / "twice", *inputs, *FLAGS, "--workers", 1) == expected


def test_an_input_that_fails_while_it_is_read_keeps_its_released_rows(inputs, tmp_path, monkeypatch):
    output, read_unit = tmp_path / "out", extraction.read_unit
    expected = build(tmp_path / "whole", inputs[0], *FLAGS) and build(tmp_path / "whole", inputs[1]).rows
    before = build(output, inputs[0], *FLAGS)
    write_rows(inputs[0], {"new": "another text"})

    def failing(unit):
        if unit.input.path == str(inputs[0]):
            raise UnreadableInputError(f"{inputs[0]} cannot be read: Input/output error.")
        return read_unit(unit)

    with monkeypatch.context() as patch:
        patch.setattr(extraction, "read_unit", failing)
        assert run("build", inputs[1], "--output", output) == 1
        assert listed_rows(output) == sorted((file["path"], file["rows"]) for file in before.manifest["files"])
        corpus = build(output, inputs[1], "--set", "tolerate_unreadable=1")
    assert corpus.rows == expected
    assert list(corpus.manifest["unreadable"]) == [str(inputs[0])]
    assert "new" in build(output).reasons


def children(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for listed in lists for child in listed.read_text().split()]


def started_build(inputs, output):
    command = [*COMMAND, "build", *inputs, "--output", output, *FLAGS, "--workers", "2"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    while not staged(output) and process.poll() is None:
        time.sleep(0.005)
    return process, [worker for parent in children(process.pid) for worker in children(parent)]


def test_a_dead_worker_fails_the_build_and_the_next_finishes_it(inputs, tmp_path):
    process, workers = started_build(inputs, tmp_path / "out")
    os.kill(workers[0], signal.SIGKILL)
    _, said = process.communicate(timeout=60)
    assert process.returncode == 1
    assert said.startswith("crawlsift: A worker died")
    assert "Traceback" not in said
    assert len(build(tmp_path / "out", *inputs, *FLAGS).clean) == 5


def test_workers_end_with_a_killed_driver_and_listen_on_loopback_only(inputs, tmp_path):
    process, workers = started_build(inputs, tmp_path / "out")
    sockets = {link.readlink().name for link in Path(f"/proc/{process.pid}/fd").iterdir() if link.is_socket()}
    tables = [line.split() for name in ("tcp", "tcp6") for line in Path(f"/proc/net/{name}").read_text().splitlines()]
    listening = [row[1] for row in tables if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]
    process.kill()
    process.communicate(timeout=60)  # returns once the workers, which share its stderr, are gone
    assert len(workers) == 2
    assert listening
    assert all(address.partition(":")[0].endswith("0100007F") for address in listening)
    assert len(build(tmp_path / "out", *inputs, *FLAGS).clean) == 5
