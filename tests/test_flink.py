"""Builds on a real Flink cluster, and the mistakes that are caught without one."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import pytest
import requests
from builds import COMMAND, read_corpus, run, run_apart, write_rows
from sample_crawl import write_sample

SCRIPT = Path(__file__).parent.parent / "deploy/flink/cluster"
QUICK = "--set=electra.layers=1", "--set=electra.pretrain_steps=0", "--set=electra.finetune_steps=5"


class Cluster(NamedTuple):
    flags: list[str]
    state: Path
    rest: str

    def last_job(self):
        newest = max(self._get("jobs/overview")["jobs"], key=lambda job: job["start-time"])
        return self._get(f"jobs/{newest['jid']}")

    def failures(self):
        return self._get(f"jobs/{self.last_job()['jid']}/exceptions")["exceptionHistory"]["entries"]

    def pid(self, name):
        return int((self.state / f"{name}.pid").read_text())

    def _get(self, path):
        return requests.get(f"{self.rest}/{path}", timeout=30).json()


def free_ports(count):
    with ExitStack() as stack:
        return [str(stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]) for _ in range(count)]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    state, (rest, rpc, job) = tmp_path_factory.mktemp("flink"), free_ports(3)
    environment = os.environ | {"FLINK_REST_PORT": rest, "FLINK_RPC_PORT": rpc, "FLINK_JOB_PORT": job}
    environment |= {"FLINK_STATE": str(state), "HOME": str(state)}  # where the workers unpack their models
    environment["PATH"] += os.pathsep + str(Path(sys.executable).parent)
    flags = subprocess.check_output([SCRIPT, "start"], env=environment, text=True, timeout=600).split()
    yield Cluster(flags, state, f"http://127.0.0.1:{rest}")
    subprocess.run([SCRIPT, "stop"], env=environment, check=True)


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """Inputs, and the corpus and the models that the local runner makes of them."""
    folder = tmp_path_factory.mktemp("sample")
    write_sample(folder)
    lines = (folder / "curated.jsonl").read_text().splitlines(keepends=True)
    for number in range(7):  # they overlap, so duplicates cross from one worker to the other
        (folder / f"crawl{number}.jsonl").write_text("".join(lines[number * 10 : number * 10 + 15]))
    done = run_apart(*call(folder, folder / "local"), "--curated", folder / "curated.jsonl", *QUICK)
    assert done.returncode == 0, done.stderr
    return folder


def call(sample, output):
    return "build", f"{sample}/crawl*", f"--output={output}", "--language=is", "--set=electra.score_all=true"


def listening(process_groups):
    """The addresses of these processes' listening sockets, as the kernel writes them."""
    sockets = set()
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if os.getpgid(int(folder.name)) in process_groups:
                sockets |= {str(link.readlink()) for link in (folder / "fd").iterdir() if link.exists()}
        except OSError:
            continue
    rows = [line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()]
    return [row[1].partition(":")[0] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]


@pytest.mark.flink
def test_the_whole_job_gives_the_local_runners_rows(cluster, sample, tmp_path):
    done = run_apart(*call(sample, tmp_path), "--models", sample / "local/models", *cluster.flags)
    assert done.returncode == 0, done.stderr
    assert not any(noise in done.stderr.lower() for noise in ("warning", "beam", "java"))
    rows = read_corpus(tmp_path).rows
    assert rows == read_corpus(sample / "local").rows
    assert all(row["electra_score"] and row["perplexity"] for row in rows)
    assert max(step["parallelism"] for step in cluster.last_job()["vertices"]) == 2
    addresses = listening({cluster.pid(path.stem) for path in cluster.state.glob("*.pid")})
    assert len(addresses) > 12  # those that serve the Python workers too
    assert all(address.endswith("0100007F") for address in addresses)  # 127.0.0.1


@pytest.mark.flink
def test_a_workers_error_is_told_in_one_line(cluster, tmp_path):
    rows = write_rows(tmp_path / "rows.jsonl", {"a": "Some text."})
    flags = "--environment_type=PROCESS", "--environment_options=process_command=no-such-worker"
    arguments = "--output", tmp_path / "out", "--language", "any", "--number_of_execution_retries=0"
    done = run_apart("build", rows, *arguments, *cluster.flags, *flags)
    assert done.returncode == 1
    assert done.stderr.startswith("crawlsift: The job failed.")
    assert done.stderr.count("\n") == 1


@pytest.mark.flink
def test_the_rows_are_the_same_when_a_task_manager_is_killed(cluster, sample, tmp_path):
    arguments = *call(sample, tmp_path), f"--models={sample}/local/models", *cluster.flags
    with subprocess.Popen([*COMMAND, *arguments, "--execution_retry_delay=3000"], stderr=subprocess.PIPE) as driver:
        while driver.poll() is None and not any(tmp_path.glob(".crawlsift/staged/*.measure.arrow")):
            time.sleep(0.01)
        os.kill(cluster.pid("taskmanager1"), signal.SIGKILL)
        assert not (tmp_path / "manifest.json").exists()
        assert driver.wait(300) == 0, driver.stderr.read()
    assert cluster.failures()
    assert read_corpus(tmp_path).rows == read_corpus(sample / "local").rows


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--job_endpoint", "127.0.0.1:{port}"], 1, "Nothing answers at 127.0.0.1"),
        (["--flink_master", "http://127.0.0.1:{port}"], 1, "Nothing answers at http://127.0.0.1"),
        (["--job_endpoint", "127.0.0.1:port"], 2, "HOST:PORT"),
        (["--job_endpoint", "127.0.0.1:{port}", "--recipie", "raw"], 2, "Did you mean --recipe?"),
        (["--job_endpoint", "127.0.0.1:{port}", "--dry_run"], 2, "Did you mean --dry-run?"),
        (["--job_endpoint", "127.0.0.1:{port}", "--parallelism=two"], 2, "invalid int value: 'two'"),
        (["--job_endpoint", "127.0.0.1:{port}", "--max_bundle_size", "9"], 1, "Nothing answers"),
    ],
)
def test_a_mistake_is_caught_before_any_work(flags, status, message, tmp_path, capsys):
    rows, (port,) = write_rows(tmp_path / "rows.jsonl", {"a": "Some text."}), free_ports(1)
    flags = [flag.format(port=port) for flag in flags]
    assert run("build", rows, "--output", tmp_path / "out", "--language=any", "--runner=FlinkRunner", *flags) == status
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
