import fcntl
import random
import shutil

import pytest
from builds import build, redone, run, staged, write_rows
from sample_crawl import article

TEXTS = [article(random.Random(seed)) for seed in range(6)]


@pytest.fixture
def first(tmp_path):
    return write_rows(tmp_path / "in/first.jsonl", {"m": TEXTS[0], "n": TEXTS[1], "o": TEXTS[1] + " Takk."})


@pytest.fixture
def output(tmp_path, first):
    build(tmp_path / "out", first.parent, "--language", "is", "--set", "rules.length.few_words=30")
    return tmp_path / "out"


def twins(corpus):
    return {row["id"]: row["duplicate_of"] for row in corpus.rows}


def test_an_unchanged_rerun_rewrites_nothing(output, first):
    def snapshot():
        return {path: path.stat().st_mtime_ns for path in output.rglob("*") if path.is_file() and path.name != "lock"}

    before = snapshot()
    build(output, first.parent, "--language", "is")
    build(output)
    assert snapshot() == before


def test_a_second_crawl_is_added_and_released_documents_stay(output, tmp_path):
    old_files, before = set(output.glob("*/*.parquet")), staged(output)
    second = write_rows(tmp_path / "second.jsonl", {"a": TEXTS[0], "b": TEXTS[2], "c": TEXTS[2] + " Takk."})
    corpus = build(output, second, "--workers", 2)
    assert twins(corpus) == {"m": None, "n": None, "o": "n", "a": "m", "b": None, "c": "b"}
    assert len(corpus.rows) == 6
    assert old_files <= set(output.glob("*/*.parquet"))
    assert before.items() <= staged(output).items()


def test_a_stored_folder_is_searched_again(output, first):
    write_rows(first.with_name("new.jsonl"), {"p": TEXTS[3]})
    assert "p" in build(output).reasons


def test_a_changed_file_replaces_its_rows(output, first):
    write_rows(first, {"o": TEXTS[1] + " Takk."})
    assert twins(build(output)) == {"o": None}
    assert len(staged(output)) == 3


def test_a_moved_file_adds_no_clean_row(output, first, tmp_path):
    before = build(output).clean
    assert build(output, first.rename(tmp_path / "a.jsonl")).clean == before


def test_duplicates_are_judged_again_when_their_twin_goes(output, first, tmp_path):
    build(output, write_rows(tmp_path / "second.jsonl", {"a": TEXTS[0]}))
    assert twins(build(output, "--remove", first)) == {"a": None}


def test_a_new_threshold_needs_no_input_and_no_stage(output, first, tmp_path):
    first.unlink()
    moved = shutil.move(output, tmp_path / "moved")
    before = staged(moved)
    assert build(moved, "--set", "rules.length.few_words=5000").clean == []
    assert len(build(moved, "--set", "rules.length.few_words=30").clean) == 2
    assert redone(moved, before) == set()


def test_new_minhash_settings_redo_only_the_signatures(output):
    before = staged(output)
    build(output, "--set", "dedup.ngram=3")
    assert redone(output, before) == {"measure"}


def test_a_build_that_needs_a_lost_input_changes_nothing(output, first, capsys):
    before = build(output)
    first.unlink()
    assert run("build", "--output", output, "--set", "extract.extractor=trafilatura") == 1
    assert str(first) in capsys.readouterr().err
    assert build(output) == before


def test_a_forgotten_flag_changes_nothing(output):
    for flags in ([], ["--recipe", "default"]):
        assert build(output, *flags).manifest["build"]["limits"]["is"]["length/few_words"] == 30
    assert build(output, "--recipe", "raw").dirty == []
    assert build(output).dirty == []


def test_a_lost_file_of_the_corpus_is_written_again(output):
    before = build(output)
    next(output.glob("clean/*.parquet")).unlink()
    assert build(output) == before


def test_another_language_is_refused(output, capsys):
    assert run("build", "--output", output, "--language", "et") == 2
    assert "corpus for 'is'" in capsys.readouterr().err


def test_a_newer_format_is_refused(output, capsys):
    (output / "manifest.json").write_text('{"format_version": 2}')
    assert run("build", "--output", output) == 2
    assert "newer crawlsift" in capsys.readouterr().err


def test_a_second_build_at_once_is_refused(output, capsys):
    with (output / ".crawlsift/lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert run("build", "--output", output) == 1
    assert "Another build" in capsys.readouterr().err


def test_a_folder_with_other_files_is_refused(first, tmp_path, capsys):
    write_rows(tmp_path / "mine/clean/notes.jsonl", {"a": "b"})
    assert run("build", first, "--output", tmp_path / "mine", "--language", "is") == 2
    assert "not a corpus" in capsys.readouterr().err
    assert [path.name for path in (tmp_path / "mine").iterdir()] == ["clean"]
