import os
import re
from pathlib import Path

import pytest

from crawlsift.corpus.errors import UsageError
from crawlsift.corpus.inputs import find_inputs


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["in/B.WARC.GZ", "in/a.jsonl", "in/notes.md", "in/.a.jsonl", "in/.cache/a.jsonl", "in/out/a.parquet"]
    for name in [*names, "in/crawl [1]/c d.warc.wet.zst", "docs/notes.md", "warc.paths.gz"]:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(b"abc")


def find(*patterns, exclude=None):
    return [str(Path(input.path).relative_to(Path.cwd())) for input in find_inputs(patterns, exclude)[0]]


@pytest.mark.parametrize("pattern", ["in", "in/", "in/*", "in/**"])
def test_a_folder_without_hidden_entries_or_the_output(pattern):
    assert find(pattern, exclude=Path("in/out")) == ["in/B.WARC.GZ", "in/a.jsonl", "in/crawl [1]/c d.warc.wet.zst"]
    assert find_inputs([pattern])[1] == ["in/notes.md"]


def test_each_file_once_in_any_order():
    Path("link.jsonl").symlink_to("in/a.jsonl")
    Path("in/loop").symlink_to(".")
    assert find("link.jsonl", "in/../in/a.jsonl", "in") == find("in")


@pytest.mark.parametrize("pattern", ["in/crawl [1]", "in/crawl [1]/*.zst", "in/**/c d.*", "in/[c]*/*"])
def test_brackets_and_spaces(pattern):
    assert find(pattern) == ["in/crawl [1]/c d.warc.wet.zst"]


def test_a_file_named_directly_is_taken_whatever_its_name():
    inputs, others = find_inputs(["in", "in/notes.md"])
    assert Path(inputs[-2].path).name == "notes.md"
    assert others == []


def test_the_stamp_follows_the_modification_time():
    (before,), _ = find_inputs(["in/a.jsonl"])
    os.utime("in/a.jsonl", ns=(1, 1))
    (after,), _ = find_inputs(["in/a.jsonl"])
    assert (before.size, after.size) == (3, 3)
    assert before.stamp != after.stamp


@pytest.mark.parametrize("pattern", ["missing.warc", "in/*.arc", "docs", "warc.paths.gz"])
def test_a_wrong_input_is_named(pattern):
    with pytest.raises(UsageError, match=re.escape(pattern)):
        find("in", pattern)


def test_a_broken_link_and_a_pipe_are_named():
    Path("in/gone.warc").symlink_to("nowhere")
    with pytest.raises(UsageError, match=r"gone\.warc"):
        find("in")
    os.mkfifo("docs/pipe.warc")
    for pattern in ("docs", "docs/pipe.warc"):
        with pytest.raises(UsageError, match=r"pipe\.warc"):
            find(pattern)
