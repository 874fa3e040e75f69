"""Crawls, listings and URLs, from a server on loopback."""

import gzip
import io
import itertools
import json
import random
from functools import partial

import apache_beam as beam
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from apache_beam.testing.util import assert_that, equal_to
from builds import build, random_words, run, write_rows
from crawls import Capture, serving

from crawlsift.corpus import fetching
from crawlsift.pipelines.local_runner import LocalRunner
from crawlsift.transforms.documents import ReadDocuments

NAME = "CC-MAIN-2026-30"
FLAGS = "--language", "any", "--recipe", "dedup", "--workers", 1, "--set", "fetch.requests_per_second=1000"


def captures(seed, count, words=60):
    rng = random.Random(seed)
    return [
        Capture(f"http://site{seed}.example/{n}", f"<p>{' '.join(random_words(rng, words))}.</p>".encode())
        for n in range(count)
    ]


@pytest.fixture
def server():
    with serving() as server:
        yield server


@pytest.fixture
def warcs(server):
    return server.add_crawl(NAME, [captures(seed, 3) for seed in range(4)])


@pytest.fixture
def flags(server):
    return *FLAGS, "--set", f"fetch.base_url={server.url}/"


@pytest.fixture
def pauses(monkeypatch):
    """The back-off is recorded instead of waited for."""
    found = []
    monkeypatch.setattr(fetching, "time", type("Clock", (), {"sleep": found.append}))
    return found


def contents(corpus):
    return sorted((row["id"], row["url"], row["offset"], row["text"]) for row in corpus.rows)


def test_a_crawl_gives_the_rows_of_its_files_on_disk_for_one_request_each(server, warcs, flags, tmp_path):
    for number, path in enumerate(warcs):
        (tmp_path / f"{number}.warc.gz").write_bytes(server.files[path])
    corpus = build(tmp_path / "remote", f"cc:{NAME.lower()}", *flags)
    assert len(corpus.clean) == 12
    assert contents(corpus) == contents(build(tmp_path / "local", tmp_path / "*.warc.gz", *FLAGS))
    assert sorted(request.path for request in server.asked_for(".warc.gz")) == warcs
    assert all(request.headers["User-Agent"].startswith("crawlsift/") for request in server.requests)


def test_a_rebuild_adds_the_latest_crawl_and_reads_no_file_twice(server, warcs, flags, tmp_path):
    build(tmp_path, "cc:latest", *flags)
    server.add_crawl("CC-MAIN-2026-34", [captures(0, 1) + captures(9, 2)])
    corpus = build(tmp_path)
    assert (len(corpus.clean), len(corpus.dirty), len(server.asked_for(".warc.gz"))) == (14, 1, 5)
    assert len(build(tmp_path, "--remove", f"cc:{NAME}").clean) == 3


def test_another_mirror_is_not_read_again(server, warcs, flags, tmp_path):
    before = build(tmp_path, f"cc:{NAME}", *flags)
    with serving() as mirror:
        mirror.files = server.files
        assert contents(build(tmp_path, "--set", f"fetch.base_url={mirror.url}")) == contents(before)
        assert not mirror.asked_for(".warc.gz")


def test_a_larger_sample_adds_to_a_smaller_one(server, warcs, flags, tmp_path):
    counts = [len(build(tmp_path, f"cc:{NAME}", *flags, "--sample", n).clean) for n in (1, 3, 0)]
    assert counts == [3, 9, 12]
    assert len(server.asked_for(".warc.gz")) == 4


def test_a_listing_as_people_save_it(server, warcs, flags, tmp_path):
    lines = [f"\ufeff{warcs[0]}", "", f"  {server.url.upper()}/{warcs[1]} ", "# a note", f"/{warcs[2]}", warcs[0]]
    (tmp_path / "my files.PATHS").write_bytes("\r\n".join(lines).encode())
    assert len(build(tmp_path / "out", tmp_path / "my files.PATHS", *flags).rows) == 9


def test_a_dry_run_prints_the_cost_and_writes_nothing(server, warcs, flags, tmp_path, capsys):
    assert run("build", f"cc:{NAME}", "--output", tmp_path / "out", *flags, "--dry-run") == 0
    printed = dict(line.split()[:2] for line in capsys.readouterr().out.splitlines())
    assert printed == {"files": "4", "bytes": f"{sum(len(server.files[path]) for path in warcs):,}", "requests": "4"}
    assert all(request.headers["Range"] == "bytes=0-0" for request in server.asked_for(".warc.gz"))
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["rows.jsonl.gz", "rows.parquet", "rows.jsonl?signature=a.b"])
def test_a_table_at_a_url_is_read_again_only_when_it_changes(server, tmp_path, name):
    def serve(*texts):
        lines, table = "\n".join(json.dumps({"text": text}) for text in texts).encode(), io.BytesIO()
        pq.write_table(pa.table({"text": texts}), table)
        server.files = {"rows.jsonl": lines, "rows.jsonl.gz": gzip.compress(lines), "rows.parquet": table.getvalue()}

    serve("one", "two")
    build(tmp_path, f"{server.url}/{name}", *FLAGS)
    server.requests.clear()
    assert [row["text"] for row in build(tmp_path).rows] == ["one", "two"]
    assert len(server.requests) == 1
    serve("three")
    assert [row["text"] for row in build(tmp_path).rows] == ["three"]


def test_five_refusals_are_waited_out(server, warcs, flags, tmp_path, pauses):
    server.faults[warcs[1]] = [503, 503, (429, {"Retry-After": "90"}), 403, 503]
    assert len(build(tmp_path, f"cc:{NAME}", *flags).rows) == 12
    assert len(server.asked_for(warcs[1])) == 6
    assert pauses[2] == 90
    assert 1 <= pauses[0] < pauses[1] < pauses[3] < pauses[4]


@pytest.mark.parametrize("then", [[], ["ignore range"], [503, ("cut", 300_000)]])
def test_a_broken_stream_goes_on_where_it_stopped(server, flags, tmp_path, pauses, then):
    (path,) = server.add_crawl(NAME, [captures(0, 3, words=60_000)])
    expected = build(tmp_path / "whole", f"cc:{NAME}", *flags)
    server.faults[path] = [("cut", len(server.files[path]) // 2), *then]
    assert build(tmp_path / "broken", f"cc:{NAME}", *flags).rows == expected.rows
    assert len(expected.clean) == 3
    assert server.requests[-1].headers["Range"] != "bytes=0-"


def test_a_file_that_changes_during_a_retry_is_not_spliced(server, flags, tmp_path, monkeypatch, capsys):
    (path,) = server.add_crawl(NAME, [captures(0, 3, words=60_000)])
    server.faults[path] = [("cut", 500_000)]
    change = partial(server.files.update, {path: server.files[path][::-1]})
    monkeypatch.setattr(fetching, "time", type("Clock", (), {"sleep": lambda seconds: change()}))
    assert run("build", f"cc:{NAME}", "--output", tmp_path, *flags) == 1
    assert "changed while it was read" in capsys.readouterr().err


def test_a_file_whose_retries_run_out_fails_the_build_and_alone_is_tried_again(server, warcs, flags, tmp_path, pauses):
    arguments = f"cc:{NAME}", *flags, "--set", "fetch.retries=2"
    server.faults[warcs[2]] = [503] * 6
    assert run("build", "--output", tmp_path, *arguments) == 1
    assert not (tmp_path / "manifest.json").exists()
    corpus = build(tmp_path, *arguments, "--set", "tolerate_unreadable=1")
    assert (len(corpus.rows), list(corpus.manifest["unreadable"])) == (9, [f"{server.url}/{warcs[2]}"])
    assert len(build(tmp_path, write_rows(tmp_path.parent / "more.jsonl", {"a": "more"})).rows) == 13
    assert len(server.asked_for(".warc.gz")) == 3 + 6 + 1


def test_a_server_that_refuses_everything_is_left_alone(server, flags, tmp_path, pauses, capsys):
    for path in server.add_crawl(NAME, [captures(seed, 1) for seed in range(30)]):
        server.faults[path] = [403] * 9
    assert run("build", f"cc:{NAME}", "--output", tmp_path, *flags, "--set", "fetch.retries=1") == 1
    assert "failed in a row" in capsys.readouterr().err
    assert len(server.asked_for(".warc.gz")) <= 10


def test_all_workers_share_one_request_budget(server, flags, tmp_path):
    server.add_crawl(NAME, [captures(seed, 1) for seed in range(24)])
    build(tmp_path, f"cc:{NAME}", *flags, "--workers", 2, "--set", "fetch.requests_per_second=8")
    times = sorted(request.time for request in server.asked_for(".warc.gz"))
    assert len(times) == 24
    # A request can arrive late, so the bound is on long runs.
    assert all(
        times[last] - times[first] > (last - first - 4) / 8 for first, last in itertools.combinations(range(24), 2)
    )


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ("cc:CC-MAIN-1999-01", "does not exist"),
        ("cc:newest", "not a crawl's name"),
        ("{url}/missing.warc.gz", "HTTP 404"),
        ("ftp://127.0.0.1/a.warc", "must start with"),
        ("http://", "no valid host"),
        ("http://me:secret@127.0.0.1/a.warc", "password"),
        ("{url}/empty.paths", "lists no file"),
        ("{url}/climbing.paths", "line 2"),
    ],
)
def test_a_wrong_remote_input_is_refused_before_any_work(server, flags, tmp_path, capsys, given, said):
    server.files = {"empty.paths": b"\n", "climbing.paths": b"a.warc\n../b.warc"}
    assert run("build", given.format(url=server.url), "--output", tmp_path / "out", *flags) == 2
    assert said in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_read_documents_takes_urls(server, warcs):
    with beam.Pipeline(LocalRunner(1)) as pipeline:
        urls = pipeline | ReadDocuments(f"{server.url}/{warcs[0]}") | beam.Map(lambda document: document.url)
        assert_that(urls, equal_to([capture.url for capture in captures(0, 3)]))


def test_a_failed_file_is_tried_again_after_the_latest_crawl_has_moved_on(server, warcs, flags, tmp_path, pauses):
    server.faults[warcs[0]] = [503]
    build(tmp_path, "cc:latest", *flags, "--set", "fetch.retries=0", "--set", "tolerate_unreadable=1")
    server.add_crawl("CC-MAIN-2026-34", [captures(9, 2)])
    corpus = build(tmp_path)
    assert (len(corpus.clean), corpus.manifest["unreadable"]) == (14, {})


def test_files_that_only_look_like_a_crawls_are_not_taken_for_each_other(server, tmp_path):
    for name in "abc":
        server.files[f"{name}/crawl-data/0.jsonl"] = json.dumps({"text": name}).encode()
        corpus = build(tmp_path, f"{server.url}/{name}/crawl-data/0.jsonl", *FLAGS)
    assert [row["text"] for row in corpus.rows] == ["a", "b", "c"]


def test_inputs_that_no_longer_answer_keep_their_rows_and_can_be_removed(server, warcs, flags, tmp_path, pauses):
    server.files["a.jsonl"] = b'{"text": "one"}'
    build(tmp_path, f"{server.url}/a.jsonl", "cc:2026-30", *flags, "--set", "fetch.retries=0")
    server.faults["a.jsonl"] = [403] * 9
    assert len(build(tmp_path, "--set", "dedup.threshold=0.9").rows) == 13
    server.faults[f"crawl-data/{NAME}/warc.paths.gz"] = [503] * 9
    assert run("build", "--output", tmp_path) == 1
    assert len(build(tmp_path, "--remove", f"cc:{NAME}").rows) == 1
    assert not build(tmp_path, "--remove", f"{server.url}/a.jsonl").rows


def test_a_removed_file_stays_out_on_another_mirror(server, warcs, flags, tmp_path):
    build(tmp_path, f"cc:{NAME}", *flags, "--remove", f"{server.url}/{warcs[0]}")
    with serving() as mirror:
        mirror.files = server.files
        assert len(build(tmp_path, "--set", f"fetch.base_url={mirror.url.upper()}").rows) == 9


def test_a_password_in_the_base_url_is_refused_and_not_repeated(tmp_path, capsys):
    setting = "fetch.base_url=http://me:secret@127.0.0.1"
    assert run("build", "cc:latest", "--output", tmp_path, *FLAGS, "--set", setting) == 2
    assert "secret" not in capsys.readouterr().err
