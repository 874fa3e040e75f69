import gzip
import json
import random
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard

from crawlsift.corpus.errors import UnreadableInputError, UsageError
from crawlsift.corpus.inputs import find_inputs
from crawlsift.corpus.records import MAX_BODY_BYTES, Oversized, Skipped, Text
from crawlsift.corpus.training_text import Labelled, read_labels, read_texts
from crawlsift.corpus.units import Unit, plan_units, read_unit

TEXTS = ["Þórður\u2028fór\x85út", "", "Öll\nbörn"]
WAYS_TO_SAVE = {
    "clean": str.encode,
    "no last line feed": lambda text: text.rstrip("\n").encode(),
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "blank ends": lambda text: f"\n \n{text}\n\n".encode(),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "two gzip members": lambda text: gzip.compress(text.encode()[:9]) + gzip.compress(text.encode()[9:]),
    "zstd": lambda text: zstandard.compress(text.encode()),
}


def json_lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def plan(path):
    (input,), _ = find_inputs([str(path)])
    return plan_units(input)


def read(path):
    return [each for unit in plan(path) for each in read_unit(unit)]


def outline(path):
    return [each.cause if isinstance(each, Skipped) else each.text for each in read(path)]


def assert_units_give_the_whole(path):
    units = plan(path)
    whole = list(read_unit(Unit(units[0].input, 0, units[-1].end, 0, units[0].format)))
    assert len(units) == 16
    assert [each for unit in units for each in read_unit(unit)] == whole
    return whole


@pytest.fixture
def save(tmp_path):
    def save(name, data):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    return save


@pytest.fixture
def parquet(tmp_path):
    def parquet(columns, **options):
        pq.write_table(pa.table(columns), tmp_path / "a.parquet", **options)
        return tmp_path / "a.parquet"

    return parquet


@pytest.fixture
def small_units(monkeypatch):
    monkeypatch.setattr("crawlsift.corpus.units._SMALL_UNIT", 1)


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
def test_json_lines_as_people_save_them(save, way):
    assert outline(save("a.json", WAYS_TO_SAVE[way](json_lines({"text": text} for text in TEXTS)))) == TEXTS


def test_ids_addresses_and_dates(save):
    rows = [
        {"text": "a", "id": 0, "url": "https://a.is/", "date": "2020-01-02"},
        {"text": "b", "id": "x", "timestamp": "2019/04/25 12:57:54"},
        {"text": "c", "id": "x", "url": 5, "date": "last week"},
    ]
    origins = [each.origin for each in read(save("a.jsonl", json_lines(rows)))]
    assert [(origin.id, origin.url, origin.date) for origin in origins] == [
        ("0", "https://a.is/", "2020-01-02"),
        ("x", None, "2019-04-25T12:57:54"),
        ("x", None, None),
    ]
    assert origins[1].offset == len(json_lines(rows[:1]))


def test_derived_ids_are_distinct_and_ignore_the_folder(save):
    here, there = ([each.origin.id for each in read(save(f"{at}/a.jsonl", '{"text": "a"}\n' * 2))] for at in "xy")
    assert here == there
    assert len(set(here)) == 2


def test_each_bad_line_is_counted(save):
    lines = [b"{oops", b'{"text": null}', b"{}", b"[1]", b'{"text": 5}', b'{"text": "\xfe"}', b"[" * 100_000]
    path = save("a.jsonl", b"\n".join([*lines, b'{"text": "raw\ttab"}']))
    assert outline(path) == ["damaged", "no_text", "no_text", *["damaged"] * 4, "raw\ttab"]


def test_lone_surrogates_are_replaced(save):
    (found,) = read(save("a.jsonl", r'{"text": "\ud83d \ud83d\ude00", "id": "\udc00", "url": "\udc00"}'))
    assert (found.text, found.origin.id, found.origin.url) == ("\ufffd 😀", "\ufffd", "\ufffd")


def test_a_long_line_is_oversized(save):
    rows = [{"text": "a"}, {"text": "x" * (MAX_BODY_BYTES + 200_000)}, {"text": "b"}]
    found = read(save("a.jsonl", json_lines(rows)))
    assert [type(each) for each in found] == [Text, Oversized, Text]
    assert found[2].origin.offset == len(json_lines(rows[:2]))


def test_reading_goes_on_after_a_damaged_member(save):
    first, second, third = (gzip.compress(json_lines([{"text": text}]).encode()) for text in "abc")
    assert outline(save("a.jsonl.gz", first + second[:-8] + bytes(8) + third)) == ["a", "damaged", "c"]
    assert outline(save("a.jsonl.gz", first + second[:-12])) == ["a", "damaged"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ('{"content": "a"}\n', "no `text` field.*content"),
        ('[\n{"text": "a"}\n]', "JSON array"),
        ('{\n"text": "a"\n}', "not JSON Lines"),
        ('{"text": "þ"}'.encode("latin-1"), "not UTF-8"),
        ("\n\n", "no rows"),
        ("", "empty"),
    ],
)
def test_json_that_is_refused(save, data, cause):
    with pytest.raises(UnreadableInputError, match=rf"a\.json .*{cause}"):
        plan(save("a.json", data))


@pytest.mark.parametrize("seed", range(5))
def test_json_units_give_the_whole_file(save, small_units, seed):
    generator = random.Random(seed)
    lines = [json.dumps({"text": "þ" * generator.choice([0, 5, 300])}) for _ in range(40)] + ["", "{bad", "\r"] * 5
    generator.shuffle(lines)
    assert len(assert_units_give_the_whole(save("a.jsonl", "\n".join(lines)))) == 45


@pytest.mark.parametrize(
    ("size", "count"), [(4_000_000, 1), (4_000_001, 2), (33_000_000, 16), (512_000_000, 16), (512_000_001, 32)]
)
def test_how_many_units(tmp_path, size, count):
    with (tmp_path / "a.jsonl").open("wb") as file:  # sparse, with line feeds only where units can meet
        file.write(b'{"text": "a"}\n')
        for number in range(1, 33):
            file.seek(min(size * number // 32, size - 1))
            file.write(b"\n")
    assert len(plan(tmp_path / "a.jsonl")) == count


def test_parquet_columns(parquet):
    date = pa.array([datetime(2020, 1, 2, 3, 4, 5, tzinfo=UTC), None, None], pa.timestamp("ns", "UTC"))
    first, missing, empty = read(parquet({"id": [7, 8, None], "text": ["þú", None, ""], "date": date, "x": [1, 2, 3]}))
    assert (first.text, first.origin.id, first.origin.date) == ("þú", "7", "2020-01-02T03:04:05Z")
    assert missing == Skipped("no_text", 1)
    assert (empty.text, empty.origin.offset) == ("", 2)


@pytest.mark.parametrize(
    "kind", [pa.large_string(), pa.string_view(), pa.binary(), pa.dictionary(pa.int8(), pa.utf8())]
)
def test_parquet_string_types(parquet, kind):
    assert outline(parquet({"text": pa.array(TEXTS, kind)})) == TEXTS


def test_parquet_without_rows_or_inside_gzip(parquet, save):
    assert read(parquet({"text": pa.array([], pa.string())})) == []
    assert outline(save("b.parquet.gz", gzip.compress(parquet({"text": TEXTS}).read_bytes()))) == TEXTS


def test_parquet_that_is_refused(parquet, save):
    with pytest.raises(UnreadableInputError, match=r"a\.parquet has no `text`.*body"):
        plan(parquet({"body": TEXTS}))
    with pytest.raises(UnreadableInputError, match="must hold strings"):
        plan(parquet({"text": [1]}))
    with pytest.raises(UnreadableInputError, match=r"b\.parquet is not a whole Parquet"):
        plan(save("b.parquet", parquet({"text": TEXTS}).read_bytes()[:-20]))


@pytest.mark.parametrize("group_rows", [70, 1000, 3000])
def test_parquet_units_give_the_whole_file(parquet, save, small_units, group_rows):
    texts = [f"Lína {number:04}" for number in range(3000)]
    pages = {"data_page_size": 500, "write_batch_size": 50, "write_page_checksum": True, "use_dictionary": False}
    path = parquet({"text": texts}, row_group_size=group_rows, compression="none", **pages)
    assert [each.text for each in assert_units_give_the_whole(path)] == texts
    assert all(150 < unit.end - unit.start < 220 for unit in plan(path))

    whole = assert_units_give_the_whole(save(path.name, path.read_bytes().replace(b"1517", b"????")))
    assert [each.cause for each in whole if isinstance(each, Skipped)] == ["damaged"]
    assert len(whole) > 3000 - group_rows


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
def test_curated_plain_text(save, way):
    assert list(read_texts(save("a.txt", WAYS_TO_SAVE[way]("Ein lína\nTvær\n")))) == ["Ein lína", "Tvær"]
    assert list(read_texts(save("b", WAYS_TO_SAVE[way]("Ein\nTvær\n \n\nÞrjár\n")))) == ["Ein\nTvær", "Þrjár"]


def test_a_curated_folder(tmp_path, save, parquet, caplog):
    parquet({"text": ["a", None]})
    save("b.JSONL", json_lines([{"text": "b"}, {"text": " "}]))
    save("c.txt", "{c}")
    save("README.md", "About")
    assert list(read_texts(tmp_path)) == ["a", "b", "{c}"]
    assert "README.md" in caplog.text


def test_curated_text_that_is_refused(save):
    with pytest.raises(UnreadableInputError, match=r"a\.txt, line 2.*UTF-8"):
        list(read_texts(save("a.txt", "ok\nþú".encode("latin-1"))))
    with pytest.raises(UnreadableInputError, match=r"a\.jsonl, at byte 14"):
        list(read_texts(save("a.jsonl", '{"text": "a"}\n{oops')))
    with pytest.raises(UsageError, match="web archive"):
        list(read_texts(save("a.warc", "WARC/1.0\r\n")))


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
def test_labels(save, way):
    rows = [{"text": "gott", "label": True}, {"text": "vont", "label": 0, "spans": [[1, 5, "Foreign text"]]}]
    labels = read_labels(save("a.jsonl", WAYS_TO_SAVE[way](json_lines(rows))))
    assert labels == [Labelled("gott", 1), Labelled("vont", 0, ((1, 4, "Foreign text"),))]


@pytest.mark.parametrize(
    "row", [{"label": 2}, {"label": "good"}, {"label": None}, {"text": None}, {"spans": [[2, 1, "x"]]}, {"spans": 3}]
)
def test_a_bad_label_is_named_by_its_line(save, row):
    good = {"text": "abc", "label": 1}
    with pytest.raises(UnreadableInputError, match=rf"a\.jsonl, line 3: .*{next(iter(row))[:4]}"):
        read_labels(save("a.jsonl", json_lines([good]) + "\n" + json_lines([good | row])))
