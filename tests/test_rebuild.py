import fcntl
import json
import os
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
    old_files, before = {*output.glob("clean/*"), *output.glob("dirty/*")}, staged(output)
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
    assert len(staged(output)) == 4


@pytest.mark.parametrize("recipe", ["raw", "default"])
def test_a_moved_file_adds_no_row_and_is_not_extracted_again(output, first, tmp_path, recipe):
    rows, before = build(output, "--recipe", recipe).rows, staged(output)
    moved = shutil.copy(first, tmp_path / "a.jsonl")
    first.unlink()
    corpus = build(output, moved)
    assert [(row["id"], row["reasons"]) for row in corpus.rows] == [(row["id"], row["reasons"]) for row in rows]
    assert {row["source"] for row in corpus.rows} == corpus.manifest["inputs"].keys() == {str(moved)}
    assert redone(output, before) == set()


def test_a_file_that_moves_aside_for_a_new_one_keeps_its_rows(output, first):
    first.rename(first.with_name("old.jsonl"))
    write_rows(first, {"a": TEXTS[0], "b": TEXTS[2]})
    assert twins(build(output)) == {"m": None, "n": None, "o": "n", "a": "m", "b": None}


def test_a_file_of_the_same_size_is_not_taken_for_a_moved_one(output, first):
    first.with_name("other.jsonl").write_text(first.read_text().replace('"m"', '"z"'))
    first.unlink()
    assert twins(build(output))["z"] == "m"


def test_touching_or_extending_a_file_displaces_no_released_document(output, first, tmp_path):
    corpus, before = build(output, write_rows(tmp_path / "second.jsonl", {"a": TEXTS[0]})), staged(output)
    os.utime(first, (1, 1))
    assert build(output).rows == corpus.rows
    assert redone(output, before) == set()
    write_rows(first, {"p": TEXTS[3], "m": TEXTS[0]})
    assert twins(build(output)) == {"p": None, "m": None, "a": "m"}


def test_a_removed_file_stays_out_until_it_is_named(output, first):
    other = write_rows(first.with_name("other.jsonl"), {"p": TEXTS[3]})
    build(output)
    for flags in (["--remove", first.parent / "oth*"], ["--remove", other], [], [first.parent]):
        assert "p" not in build(output, *flags).reasons
    assert "p" in build(output, other).reasons


@pytest.mark.parametrize("flags", [["--remove", ""], ["--remove="], [""], ["--remove", "elsewhere"]])
def test_an_empty_or_unknown_path_removes_nothing(output, first, flags, monkeypatch):
    monkeypatch.chdir(first.parent)
    before = build(output)
    assert run("build", "--output", output, *flags) == 2
    assert build(output) == before


def test_a_broken_link_in_a_stored_folder_is_named(output, first, capsys):
    first.with_name("link.jsonl").symlink_to("nowhere")
    assert run("build", "--output", output) == 2
    assert "link.jsonl" in capsys.readouterr().err


def test_duplicates_are_judged_again_when_their_twin_turns_dirty(output):
    words = next(row["words"] for row in build(output).rows if row["id"] == "o")
    corpus = build(output, "--set", f"rules.length.few_words={words}")
    assert (corpus.reasons["n"], corpus.reasons["o"]) == (["length/few_words"], [])


def test_a_limit_that_changes_no_verdict_rewrites_no_file(output):
    before = {path: path.stat().st_ino for path in output.glob("*/*.parquet")}
    build(output, "--set", "rules.length.few_words=29")
    assert {path: path.stat().st_ino for path in output.glob("*/*.parquet")} == before


def test_an_edited_recipe_file_outweighs_an_earlier_flag(first, tmp_path):
    recipe, output = tmp_path / "r.toml", tmp_path / "out"

    def limit(*flags):
        return build(output, "--recipe", recipe, *flags).manifest["build"]["limits"]["is"]["length/few_words"]

    recipe.write_text("rules.length.few_words = 10")
    assert limit(first, "--language", "is", "--set", "rules.length.few_words=11") == limit() == 11
    recipe.write_text("rules.length.few_words = 12")
    assert limit() == 12


def test_a_corpus_as_input_gives_its_clean_rows(output, tmp_path):
    assert build(tmp_path / "again", output, "--language", "is").reasons == {"m": [], "n": []}
    assert run("build", next(output.glob("clean/*")), "--output", output) == 2


def test_a_file_name_that_is_not_utf8(tmp_path):
    rows = write_rows(tmp_path / os.fsdecode("þing.jsonl".encode("latin-1")), {"a": TEXTS[0]})
    corpus = build(tmp_path / "out", rows, "--language", "is")
    assert len(corpus.clean) == 1
    assert build(tmp_path / "out") == corpus


def test_the_summary_tells_how_each_build_ended(output, first, tmp_path):
    def summary(*flags):
        status = run("build", "--output", output, "--summary", tmp_path / "summary.json", *flags)
        found = json.loads((tmp_path / "summary.json").read_text())
        assert found["exit_status"] == status
        return found

    assert summary()["status"] == "unchanged"
    write_rows(first.with_name("new.jsonl"), {"p": TEXTS[3], "q": TEXTS[0]})
    built = summary()
    assert (built["status"], built["counts"]["clean"]) == ("built", 3)
    assert built["added"] == {"inputs": 1, "records": 2, "clean": 1, "dirty": 1}
    first.with_name("empty.jsonl").touch()
    failed = summary()
    assert (failed["status"], failed["exit_status"]) == ("failed", 1)
    assert "empty.jsonl" in failed["error"]


def test_duplicates_are_judged_again_when_their_twin_goes(output, first, tmp_path):
    build(output, write_rows(tmp_path / "second.jsonl", {"a": TEXTS[0]}))
    assert twins(build(output, "--remove", first)) == {"a": None}


def test_a_new_threshold_needs_no_input_and_no_measuring(output, first, tmp_path):
    first.unlink()
    moved = shutil.move(output, tmp_path / "moved")
    before = staged(moved)
    assert build(moved, "--set", "rules.length.few_words=5000").clean == []
    assert len(build(moved, "--set", "rules.length.few_words=30").clean) == 2
    assert redone(moved, before) == {"judge"}


def test_new_minhash_settings_redo_only_the_signatures(output):
    before = staged(output)
    build(output, "--set", "dedup.ngram=3")
    assert redone(output, before) == {"measure", "judge"}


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


def test_lost_and_cut_files_of_the_corpus_are_written_again(output):
    before = build(output)
    next(output.glob("clean/*.parquet")).unlink()
    for path in (*output.glob("dirty/*"), *output.glob("copies/*"), *output.glob(".crawlsift/staged/*.measure.*")):
        os.truncate(path, 100)
    assert build(output) == before


def test_a_foreign_file_among_the_rows_is_refused_and_kept(output, capsys):
    foreign = shutil.copy(next(output.glob("dirty/*")), output / "clean/part-00000.parquet")
    assert run("build", "--output", output) == 2
    assert "part-00000" in capsys.readouterr().err
    assert foreign.exists()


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
