import errno
import itertools
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from builds import COMMAND, build, random_words, run, staged, write_rows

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


def children(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for listed in lists for child in listed.read_text().split()]


def started_build(inputs, output):
    command = [*COMMAND, "build", *inputs, "--output", output, *FLAGS, "--workers", "2"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    while not staged(output) and process.poll() is None:
        time.sleep(0.005)
    return process, children(process.pid)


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
