import gzip
import os
import pty
import random
import subprocess
import textwrap

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from archives import conversion, response, write_warc
from builds import COMMAND, build, random_words, read_corpus, run, run_apart, write_rows
from prose import PARAGRAPHS
from sample_crawl import article, page, write_sample

from crawlsift.corpus.schema import SCHEMA

ICELANDIC = "\n".join(PARAGRAPHS["is"][:3])


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    write_sample(folder)
    build(folder / "corpus", folder / "crawl.warc.gz", "--language", "is")
    return folder


def test_the_sample_crawl_is_sifted(sample):
    corpus = read_corpus(sample / "corpus")
    assert corpus.manifest["counts"]["records"] == 198
    assert corpus.manifest["counts"]["skipped"] == {"other_language": 10, "http_status": 1, "not_html": 1}
    assert all(corpus.reasons[f"urn:sample:{number:03}"] == [] for number in [*range(100), *range(176, 196)])
    assert all(corpus.reasons[f"urn:sample:{number}"] == ["duplicate/exact"] for number in range(100, 108))
    assert all(corpus.reasons[f"urn:sample:{number}"] == ["duplicate/near"] for number in range(108, 116))
    first = corpus.clean[0]
    assert (first["url"], first["date"], first["language"]) == (
        "https://frettir.example/0",
        "2026-06-01T00:00:00Z",
        "is",
    )
    assert first["lines"] == 3
    assert "Forsíða" not in first["text"]


def test_datasets_opens_the_folder_and_each_partition(sample, tmp_path):
    import datasets

    corpus, cache = read_corpus(sample / "corpus"), str(tmp_path)
    assert len(datasets.load_dataset(str(sample / "corpus"), split="train", cache_dir=cache)) == len(corpus.clean)
    dirty = datasets.load_dataset("parquet", data_dir=str(sample / "corpus/dirty"), split="train", cache_dir=cache)
    assert sorted(dirty["id"]) == sorted(row["id"] for row in corpus.dirty)


def test_rows_do_not_depend_on_workers_or_input_order(tmp_path):
    rng = random.Random(0)
    texts = [article(rng) for _ in range(60)]
    # Padding that does not compress makes one file large enough to be split.
    padded = [f"<!-- {rng.randbytes(90_000).hex()} -->{page(text)}" for text in texts]
    large = write_warc(tmp_path / "a.warc.gz", [response(f"http://a.example/{n}", x) for n, x in enumerate(padded)])
    small = write_rows(tmp_path / "b.jsonl", {f"b{n}": text + " Takk." for n, text in enumerate(texts[::2])})
    one = build(tmp_path / "one", large, small, "--language", "is", "--workers", 1)
    two = build(tmp_path / "two", small, large, "--language", "IS", "--workers", 2, "--runner", "DirectRunner")
    assert len(one.manifest["shards"]) > 2
    assert (len(one.clean), len(one.dirty)) == (60, 30)
    assert one.rows == two.rows


def test_charsets_come_out_intact(tmp_path):
    text = PARAGRAPHS["is"][0].encode("latin-1", "ignore").decode("latin-1")
    latin = page(text).encode("latin-1")
    cut = page(text).encode().partition(b"</p>")[0] + " þ".encode()[:-1]
    bodies = {
        "header": (latin, "text/html; charset=ISO-8859-1"),
        "meta": (latin.replace(b"<head>", b'<head><meta charset="iso-8859-1">'), "text/html"),
        "undeclared": (latin, "text/html"),
        "unknown": (latin, "text/html; charset=no-such-charset"),
        "cut": (cut, "text/html"),
    }
    pages = [response(f"http://x.example/{name}", body, content_type=kind) for name, (body, kind) in bodies.items()]
    crawl = write_warc(tmp_path / "a.warc", pages)
    corpus = build(tmp_path / "out", crawl, "--language", "is", "--recipe", "raw")
    assert {"þ", "ð", "ö"} <= set(text)
    assert [row["text"] for row in corpus.clean] == [text] * 5
    assert [row["truncated"] for row in corpus.clean] == [False] * 4 + [True]


def test_every_format_gives_the_same_text(tmp_path):
    folder = tmp_path / "my crawl"
    write_warc(folder / "a.WARC.zst", [response("http://a.example/", page(ICELANDIC))])
    write_warc(folder / "b.warc.wet.gz", [conversion("http://b.example/", ICELANDIC)])
    rows = write_rows(tmp_path / "rows", {7: ICELANDIC}).read_bytes()
    (folder / "c.jsonl.gz").write_bytes(gzip.compress(b"\xef\xbb\xbf" + rows.replace(b"\n", b"\r\n\r\n")))
    pq.write_table(pa.table({"id": [7], "text": [ICELANDIC]}), folder / "d.parquet")
    corpus = build(tmp_path / "out", folder, "--language", "isl", "--recipe", "raw")
    assert [row["text"] for row in corpus.clean] == [ICELANDIC] * 4
    assert [row["id"] for row in corpus.clean[2:]] == ["7", "7"]


def test_an_empty_partition_opens_with_the_schema(tmp_path):
    build(tmp_path / "out", write_rows(tmp_path / "a.jsonl", {"a": ICELANDIC}), "--language", "is")
    assert pq.read_table(tmp_path / "out/dirty").schema.names == SCHEMA.names
    assert pq.read_table(tmp_path / "out/dirty").schema == pq.read_table(tmp_path / "out/clean").schema


def test_a_crawl_without_pages_gives_an_empty_corpus(tmp_path):
    crawl = write_warc(tmp_path / "a.warc.gz", [response("http://a.example/", "gone", status=404)])
    corpus = build(tmp_path / "out", crawl, "--language", "is")
    assert (corpus.rows, corpus.manifest["counts"]["skipped"]) == ([], {"http_status": 1})


def test_damage_and_other_files_are_named(tmp_path, capsys):
    crawl = write_warc(tmp_path / "in/a.warc.gz", [response(f"http://a.example/{n}", page(ICELANDIC)) for n in (1, 2)])
    crawl.write_bytes(crawl.read_bytes()[:-20])
    (tmp_path / "in/notes\x1b[2J.docx").write_text("notes")
    corpus = build(tmp_path / "out", tmp_path / "in", "--language", "is")
    shown = capsys.readouterr().err
    assert (len(corpus.clean), corpus.manifest["counts"]["skipped"]) == (1, {"damaged": 1})
    assert f"Damaged: {crawl}" in shown
    assert "[2J.docx" in shown
    assert "\x1b" not in shown


def test_an_unreadable_input_fails_the_build_unless_tolerated(tmp_path, capsys):
    good, bad, output = write_rows(tmp_path / "a.jsonl", {"a": ICELANDIC}), tmp_path / "b.warc.gz", tmp_path / "out"
    bad.write_text("not an archive")
    assert run("build", good, bad, "--output", output, "--language", "is") == 1
    assert str(bad) in capsys.readouterr().err
    assert not (output / "manifest.json").exists()
    assert not list(output.glob("*/*.parquet"))
    assert list(output.glob(".crawlsift/staged/*.extract.arrow"))
    corpus = build(output, good, bad, "--language", "is", "--set", "tolerate_unreadable=1")
    assert list(corpus.manifest["unreadable"]) == [str(bad)]
    write_warc(bad, [response("http://b.example/", page("\n".join(PARAGRAPHS["is"][3:])))])
    corpus = build(output)
    assert (len(corpus.clean), corpus.manifest["unreadable"]) == (2, {})


def test_pages_past_a_limit_are_dirty_and_the_next_is_read(tmp_path):
    bodies = ["<div>" * 100_000, "<table>" + "<tr><td>1" * 1_000_000, " " * (17 << 20), page(ICELANDIC)]
    crawl = write_warc(tmp_path / "a.warc.gz", [response(f"http://a.example/{n}", x) for n, x in enumerate(bodies)])
    corpus = build(tmp_path / "out", crawl, "--language", "any")
    assert [row["reasons"] for row in corpus.dirty] == [
        ["extraction/too_deep"],
        ["extraction/too_many_tags"],
        ["extraction/too_large"],
    ]
    assert [row["text"] for row in corpus.clean] == [ICELANDIC]


def test_a_page_is_blamed_only_when_it_crashes_twice(tmp_path, monkeypatch):
    (tmp_path / "trafilatura.py").write_text(
        textwrap.dedent(f"""
            import os, pathlib, signal
            def extract(html, **options):
                crashes = pathlib.Path({str(tmp_path / "crashes")!r})
                if html == "fatal" or (html == "unlucky" and not crashes.exists()):
                    crashes.touch()
                    os.kill(os.getpid(), signal.SIGKILL)
                return html
        """)
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    crawl = write_warc(tmp_path / "a.warc", [response(f"http://a.example/{x}", x) for x in ("unlucky", "fatal", "ok")])
    flags = "--language", "any", "--recipe", "raw", "--set", "extract.extractor=trafilatura"
    assert run_apart("build", crawl, "--output", tmp_path / "out", *flags).returncode == 0
    corpus = read_corpus(tmp_path / "out")
    assert [row["text"] for row in corpus.clean] == ["unlucky", "ok"]
    assert [(row["url"], row["reasons"]) for row in corpus.dirty] == [
        ("http://a.example/fatal", ["extraction/crashed"])
    ]


def test_trafilatura_can_be_chosen(tmp_path):
    crawl = write_warc(tmp_path / "a.warc", [response("http://a.example/", page(ICELANDIC))])
    corpus = build(tmp_path / "out", crawl, "--language", "is", "--set", "extract.extractor=trafilatura")
    assert [row["text"] for row in corpus.clean] == [ICELANDIC]


def test_two_workers_print_only_the_funnel_and_advice(tmp_path):
    files = [write_rows(tmp_path / f"{n}.jsonl", {n: ICELANDIC}) for n in "ab"]
    done = run_apart("build", *files, "--output", tmp_path / "out", "--language", "is", "--workers", 2)
    assert done.returncode == 0
    assert [line.split()[:2] for line in done.stdout.splitlines()] == [
        ["records", "2"],
        ["dirty", "1"],
        ["duplicate/exact", "1"],
        ["clean", "1"],
    ]
    advice, place = done.stderr.splitlines()
    assert "--curated" in advice
    assert "out/clean, and its report in " in place


def test_a_terminal_shows_a_progress_bar(tmp_path):
    rows = write_rows(tmp_path / "a.jsonl", {"a": " ".join(random_words(random.Random(0), 50))})
    reader, terminal = pty.openpty()
    command = [*COMMAND, "build", rows, "--output", tmp_path / "out", "--language", "any"]
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"}):
        os.close(terminal)
        shown = b""
        while b"The corpus is in" not in shown:
            shown += os.read(reader, 4096)
    os.close(reader)
    assert "━" in shown.decode()
    assert b"left" in shown
