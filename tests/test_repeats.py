import json
import random

import pytest
from builds import build, redone, staged, write_rows
from prose import PARAGRAPHS

RAW = "--language", "any", "--recipe", "raw"


def captures(path, *rows):
    lines = (json.dumps({"id": id, "url": url, "date": date, "text": f"Text of {id}."}) for id, url, date in rows)
    path.write_text("\n".join(lines))
    return path


def twins(corpus):
    assert all(row["reasons"] == ["duplicate/url"] for row in corpus.dirty)
    return {row["id"]: row["duplicate_of"] for row in corpus.dirty}


def texts(corpus):
    return {row["id"]: row["text"] for row in corpus.clean}


def test_the_newest_capture_of_a_url_stays_unless_one_is_released(tmp_path):
    first = captures(
        tmp_path / "1.jsonl",
        ("a", "http://www.Dæmi.example/frett/", "2024"),
        ("b", "https://dæmi.example/frett?utm_source=x", "2025-01-01T12:00:00Z"),
        ("c", "https://dæmi.example/frett", "2025-01-01T13:00:00+02:00"),
        ("d", "https://dæmi.example/frett", None),
        ("other path", "https://dæmi.example/Frett", "2020"),
        ("other query", "https://dæmi.example/frett?id=2", "2020"),
        ("no url", None, None),
        ("no url either", None, None),
    )
    assert build(tmp_path / "off", first, "--language", "any", "--recipe", "dedup").dirty == []
    assert twins(build(tmp_path / "out", first, *RAW, "--set", "dedup.urls=true")) == dict.fromkeys("acd", "b")
    second = captures(tmp_path / "2.jsonl", ("e", "dæmi.example/frett", "2026"))
    assert twins(build(tmp_path / "out", second)) == dict.fromkeys("acde", "b")


def test_a_repeated_url_takes_no_line_and_displaces_no_document(tmp_path):
    rows = [
        {"id": id, "url": "a.example", "date": date, "text": "Eitt."} for id, date in (("a", "2020"), ("b", "2021"))
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    flags = "--set", "dedup.urls=true", "--set", "dedup.lines=1", "--set", "dedup.enabled=true"
    assert build(tmp_path / "out", tmp_path / "a.jsonl", *RAW, *flags).reasons == {"a": ["duplicate/url"], "b": []}


@pytest.mark.parametrize(
    ("ignore", "left"), [("nothing", "SÍÐA 1\nSíða 2\n猫"), ("case", "Síða 2\n猫"), ("case_and_digits", "猫")]
)
def test_one_copy_of_each_line_stays(tmp_path, ignore, left):
    given = {"a": "Síða 1\n\n犬が走る。\nSíða 1", "b": " 犬が走る。\r\nSÍÐA 1\nSíða 2\n猫", "c": "Si\u0301ða 1"}
    flags = "--set", "dedup.lines=1", "--set", f"dedup.lines_ignore={ignore}"
    corpus = build(tmp_path / "out", write_rows(tmp_path / "a.jsonl", given), *RAW, *flags)
    assert texts(corpus) == {"a": "Síða 1\n\n犬が走る。", "b": left}
    assert (corpus.clean[0]["duplicate_lines"], corpus.clean[0]["lines"]) == (1, 2)
    assert [(row["text"], row["reasons"]) for row in corpus.dirty] == [(given["c"], ["lines/none_left"])]


@pytest.mark.parametrize(("size", "workers"), [(1, 1), (3, 2)])
def test_windows_match_a_plain_walk_through_the_corpus(tmp_path, size, workers):
    rng, seen, expected = random.Random(size), set(), {}
    for number in range(5):
        vocabulary = 300 if size == 1 else 7
        given = {
            f"{number}-{n}": [f"l{rng.randrange(vocabulary)}" for _ in range(rng.randint(1, 9))] for n in range(30)
        }
        write_rows(tmp_path / f"in/{number}.jsonl", {id: "\n".join(lines) for id, lines in given.items()})
        for id, lines in given.items():
            gone = set()
            for at in range(len(lines) - size + 1):
                window = tuple(lines[at : at + size])
                gone.update(range(at, at + size) if window in seen else ())
                seen.add(window)
            expected[id] = "\n".join(line for at, line in enumerate(lines) if at not in gone)
    corpus = build(tmp_path / "out", tmp_path / "in", *RAW, "--set", f"dedup.lines={size}", "--workers", workers)
    assert texts(corpus) == {id: text for id, text in expected.items() if text}
    assert 0 < len(corpus.dirty) < 100


def test_released_text_keeps_its_lines_and_regains_them(tmp_path):
    one, two, three = PARAGRAPHS["is"][:3]
    old = write_rows(tmp_path / "z.jsonl", {"foreign": "\n".join([*PARAGRAPHS["en"], one]), "old": f"{one}\n{two}"})
    output = tmp_path / "out"
    build(output, old, "--language", "is", "--recipe", "raw", "--set", "dedup.lines=1")
    before = staged(output)
    corpus = build(output, write_rows(tmp_path / "a.jsonl", {"new": f"{two}\n{three}"}))
    assert texts(corpus) == {"old": f"{one}\n{two}", "new": three}
    assert before.items() <= staged(output).items()
    before = staged(output)
    assert texts(build(output, "--remove", old)) == {"new": f"{two}\n{three}"}
    assert redone(output, before) == {"repeats", "measure", "judge"}
