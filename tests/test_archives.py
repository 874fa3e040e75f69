import gzip
import pickle
import random
import tracemalloc
import zlib
from itertools import accumulate, pairwise

import brotli
import pytest
import zstandard
from archives import DATE, compress, conversion, metadata, record, response, write_warc
from w3lib.encoding import html_to_unicode

from crawlsift.corpus.errors import UnreadableInputError
from crawlsift.corpus.inputs import find_inputs
from crawlsift.corpus.records import MAX_BODY_BYTES, Oversized, Page, Skipped, Text
from crawlsift.corpus.units import Unit, plan_units, read_unit

HTML = ("<html><body><p>" + "Þórður fór út að hjóla í góða veðrinu. " * 20 + "</p></body></html>").encode()
URL = "https://example.is/"
SUFFIXES = ["", ".gz", ".zst"]


def plan(path):
    (input,), _ = find_inputs([str(path)])
    return plan_units(input)


def read(path):
    return [each for unit in plan(path) for each in read_unit(unit)]


def outline(path):
    return [each.cause if isinstance(each, Skipped) else each.origin.url for each in read(path)]


def pages(count):
    return [response(str(number), HTML) for number in range(count)]


def chunked(body, size=100):
    parts = [body[start : start + size] for start in range(0, len(body), size)]
    return b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in [*parts, b""])


@pytest.fixture
def save(tmp_path):
    def save(name, data):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


@pytest.fixture
def read_one(tmp_path):
    def read_one(*records):
        (only,) = read(write_warc(tmp_path / "one.warc.gz", records))
        return only

    return read_one


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_page_has_its_origin_body_and_hint(tmp_path, suffix):
    page = response(f"<{URL}>", HTML, content_type="text/html; charset=utf-8", warc_headers={"WARC-Record-ID": "<a:b>"})
    records = [record("request", URL, b"GET / HTTP/1.1\r\n\r\n"), page, metadata(URL, "isl", "eng")]
    path = write_warc(tmp_path / f"a.warc{suffix}", records)
    (found,) = read(path)
    assert (found.body, found.content_type, found.language_hint) == (HTML, "text/html; charset=utf-8", ("isl", "eng"))
    origin = found.origin
    assert (origin.id, origin.url, origin.date, origin.source, origin.truncated) == ("a:b", URL, DATE, str(path), False)
    assert path.read_bytes()[origin.offset :].startswith(compress(page, suffix))


def test_a_hint_about_another_page_is_ignored(read_one):
    assert read_one(response(URL, HTML), metadata("https://other.is/", "eng")).language_hint == ()


def test_wet_gives_text(read_one):
    found = read_one(conversion(URL, "Fyrsta lína\nÖnnur lína"))
    assert isinstance(found, Text)
    assert (found.text, found.origin.url) == ("Fyrsta lína\nÖnnur lína", URL)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_arc(save, suffix):
    def entry(url, kind, block):
        return compress(f"{url} 10.0.0.1 20090102030405 {kind} {len(block)}\n".encode() + block + b"\n", suffix)

    http = b"HTTP/1.0 200 OK\nContent-type: text/html\n\n" + HTML
    entries = [entry("filedesc://a.arc", "text/plain", b"1 0 Tests\n"), entry(URL, "text/html", http)]
    entries += [
        compress(b"rubbish\n", suffix),
        entry("dns:example.is", "text/dns", b"x"),
        entry(URL, "text/html", http),
    ]
    first, damage, dns, second = read(save(f"a.arc{suffix}", b"".join(entries)))
    assert (first.body, first.origin.url, first.origin.date) == (HTML, URL, "2009-01-02T03:04:05Z")
    assert (damage.cause, dns.cause) == ("damaged", "not_html")
    assert first.origin.id != second.origin.id


@pytest.mark.parametrize("suffix", SUFFIXES[1:])
@pytest.mark.parametrize("member_size", [10**9, 2500, 700])
def test_compression_that_ignores_records_is_one_unit(save, suffix, member_size):
    data = b"".join(pages(30))
    members = [compress(data[start : start + member_size], suffix) for start in range(0, len(data), member_size)]
    path = save(f"a.warc{suffix}", b"".join(members))
    assert [unit.one_stream for unit in plan(path)] == [True]
    assert outline(path) == [str(number) for number in range(30)]
    assert len({each.origin.offset for each in read(path)}) == 30


def test_one_stream_is_read_in_bounded_memory(save):
    (unit,) = plan(save("a.warc.gz", gzip.compress(response(URL, HTML * 100) * 600, 1)))
    tracemalloc.start()
    count = sum(1 for _ in read_unit(unit))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 600
    assert peak < 12 << 20  # of 56 MB


@pytest.mark.parametrize("packed_dictionary", [False, True])
def test_zstd_with_a_dictionary_frame(save, packed_dictionary):
    dictionary = zstandard.train_dictionary(2000, pages(100))
    stored = zstandard.compress(dictionary.as_bytes()) if packed_dictionary else dictionary.as_bytes()
    frames = map(zstandard.ZstdCompressor(dict_data=dictionary).compress, pages(3))
    path = save("a.warc.zst", b"\x5d\x2a\x4d\x18" + len(stored).to_bytes(4, "little") + stored + b"".join(frames))
    assert outline(path) == ["0", "1", "2"]


def test_content_counts_for_more_than_the_name(save):
    assert outline(save("unpacked.warc.gz", b"".join(pages(2)))) == ["0", "1"]
    assert outline(save("blob", gzip.compress(b"".join(pages(2))))) == ["0", "1"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_last_20_bytes_are_missing(save, suffix):
    data = b"".join(compress(page, suffix) for page in pages(3))
    path = save(f"a.warc{suffix}", data[:-20])
    assert outline(path) == ["0", "1", "damaged"]
    assert "cut short" in read(path)[-1].detail


def test_one_stream_that_is_cut_keeps_its_earlier_records(save):
    last = response("last", random.Random(0).randbytes(500))
    assert outline(save("a.warc.gz", gzip.compress(b"".join([*pages(2), last]))[:-20])) == ["0", "1", "damaged"]


BAD_RECORDS = {
    "first line": response("bad", HTML).replace(b"WARC/1.0", b"WRAC/1.0"),
    "no length": response("bad", HTML, warc_headers={"Content-Length": None}),
    "negative length": response("bad", HTML, warc_headers={"Content-Length": -5}),
    "short length": response("bad", HTML, warc_headers={"Content-Length": 100}),
    "long length": response("bad", HTML, warc_headers={"Content-Length": len(HTML) + 400}),
    "huge length": response("bad", HTML, warc_headers={"Content-Length": 10**11}),
    "half a header": response("bad", HTML)[:60],
    "half a body": response("bad", HTML)[:-300],
    "no HTTP header": record("response", "bad", b"???", {"Content-Type": "application/http"}),
    "zeros": bytes(200_000),
}


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("fault", BAD_RECORDS)
def test_good_record_bad_record_good_record(save, suffix, whole, fault):
    first, last = pages(2)
    records = [first, BAD_RECORDS[fault], last]
    members = [b"".join(records)] if whole else records
    assert outline(save("a.warc", b"".join(compress(each, suffix) for each in members))) == ["0", "damaged", "1"]


@pytest.mark.parametrize("suffix", SUFFIXES[1:])
@pytest.mark.parametrize(("victim", "place"), [(0, 100), (0, -6), (1, 0), (1, 100), (1, -6), (2, 0), (2, 100)])
def test_a_corrupt_member_costs_only_itself(save, suffix, victim, place):
    members = [bytearray(compress(page, suffix)) for page in pages(3)]
    members[victim][place] ^= 0x55
    path = save(f"a.warc{suffix}", b"".join(members))
    assert outline(path) == ["damaged" if number == victim else str(number) for number in range(3)]
    assert read(path)[victim].offset == sum(map(len, members[:victim]))


@pytest.mark.parametrize("name", ["a.warc", "a.warc.gz", "a.arc", "a.pdf"])
@pytest.mark.parametrize("data", [b"", b"<html>Not found</html>", gzip.compress(b""), gzip.compress(b"hello")])
def test_what_is_no_archive_is_refused_by_name(save, name, data):
    with pytest.raises(UnreadableInputError, match=name):
        plan(save(name, data))


def test_a_file_that_changes_or_goes_after_planning(tmp_path):
    path = write_warc(tmp_path / "a.warc", pages(2))
    (unit,) = plan(path)
    write_warc(path, pages(1))
    with pytest.raises(UnreadableInputError, match=r"a\.warc changed"):
        list(read_unit(unit))
    path.unlink()
    with pytest.raises(UnreadableInputError, match=r"a\.warc cannot be read"):
        list(read_unit(unit))


ENCODINGS = {
    "gzip": ({"Content-Encoding": "gzip"}, gzip.compress),
    "brotli": ({"content-encoding": "BR"}, lambda body: brotli.compress(body, quality=1)),
    "zstd": ({"Content-Encoding": "zstd"}, zstandard.compress),
    "zlib": ({"Content-Encoding": "deflate"}, zlib.compress),
    "raw deflate": ({"Content-Encoding": "deflate"}, lambda body: zlib.compress(body, wbits=-15)),
    "chunked": ({"Transfer-Encoding": "chunked"}, chunked),
    "both": ({"Transfer-Encoding": "chunked", "Content-Encoding": "gzip"}, lambda body: chunked(gzip.compress(body))),
    "unknown": ({"Content-Encoding": "utf-8"}, bytes),
    "unannounced": ({}, gzip.compress),
}


@pytest.mark.parametrize("name", ENCODINGS)
@pytest.mark.parametrize("stale", [False, True])
@pytest.mark.parametrize("extra", [b"", b"\r\n"])
def test_encodings_give_the_same_body(read_one, name, stale, extra):
    headers, encode = ENCODINGS[name]
    found = read_one(response(URL, extra + (HTML if stale else encode(HTML)), http_headers=headers))
    assert (found.body, found.origin.truncated) == (HTML, False)


@pytest.mark.parametrize("name", ["brotli", "raw deflate", "chunked"])
def test_stale_headers_never_change_a_plain_body(tmp_path, name):
    starts = [bytes([first, second]) for first in range(32, 127) for second in b" <\n0"] + [b"\n", b"\xef\xbb\xbf"]
    bodies = [start + HTML for start in starts if not start.endswith(b"\n") or name != "chunked"] + [b"12\n" + HTML]
    path = write_warc(tmp_path / "a.warc", [response(URL, body, http_headers=ENCODINGS[name][0]) for body in bodies])
    assert [each.body for each in read(path)] == bodies


@pytest.mark.parametrize("name", ["gzip", "brotli", "zstd", "zlib", "chunked", "both"])
def test_an_encoded_body_that_is_cut_gives_its_start(read_one, name):
    headers, encode = ENCODINGS[name]
    body = random.Random(0).randbytes(150_000).hex().encode()
    found = read_one(response(URL, encode(body)[:-1000], http_headers=headers))
    assert found.origin.truncated
    assert len(found.body) > 100_000
    assert body.startswith(found.body)


def test_a_corrupt_body_is_damage(read_one):
    body = gzip.compress(HTML)[:-8] + bytes(8)
    assert read_one(response(URL, body, http_headers={"Content-Encoding": "gzip"})).cause == "damaged"


@pytest.mark.parametrize(
    ("capture", "cause"),
    [
        (response(URL, HTML, status=404), "http_status"),
        (response(URL, HTML, status=500), "http_status"),
        (response(URL, HTML, status=301), "http_status"),
        (response(URL, b"%PDF-1.7", content_type="application/pdf"), "not_html"),
        (response(URL, b"%PDF-1.7"), "not_html"),
        (response(URL, b"plain words", content_type=None), "not_html"),
        (
            response(URL, HTML, content_type=None, warc_headers={"WARC-Identified-Payload-Type": "image/png"}),
            "not_html",
        ),
        (record("resource", URL, b"log", {"Content-Type": "text/plain"}), "not_html"),
        (record("revisit", URL, b""), "revisit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_skipped_by_cause(read_one, capture, cause):
    assert read_one(capture).cause == cause


@pytest.mark.parametrize(
    "capture",
    [
        response(URL, HTML, content_type="Application/XHTML+XML"),
        response(URL, HTML, content_type=None),
        response(URL, HTML, content_type="x/unknown", warc_headers={"WARC-Identified-Payload-Type": "text/html"}),
        record("resource", URL, HTML, {"Content-Type": "text/html"}),
        record("response", URL, b"HTTP/1.1 103 Early\r\n\r\nHTTP/2 200\ncontent-type:text/html\n\n" + HTML),
        response(URL, HTML, warc_headers={"X-Long": "x" * 30_000}, http_headers={"Set-Cookie": "x" * 40_000}),
        response("þ", HTML).replace("þ".encode(), b"\xfe", 1),
        b"WARC/1.1\nwarc-type: resource\ncontent-type: text/html\ncontent-length: %d\n\n%s\n\n" % (len(HTML), HTML),
    ],
    ids=range(8),
)
def test_other_ways_to_be_a_page(read_one, capture):
    found = read_one(capture)
    assert found.body == HTML
    assert f"{found.origin.id}{found.origin.url}".encode()


@pytest.mark.parametrize("content_type", ["text/html", "text/html; charset=utf-8"])
@pytest.mark.parametrize("half", ["ö".encode()[:1], "€".encode()[:2], "😀".encode()[:3]])
def test_a_body_cut_inside_a_character(read_one, content_type, half):
    found = read_one(response(URL, HTML + half, content_type=content_type))
    assert found.origin.truncated
    assert html_to_unicode(found.content_type, found.body, url=URL) == ("utf-8", HTML.decode())


def test_a_last_latin_1_letter_is_no_cut(read_one):
    body = "<p>Þórður fór þá".encode("latin-1")
    found = read_one(response(URL, body))
    assert (found.body, found.origin.truncated) == (body, False)


def test_other_signs_of_truncation(read_one):
    assert read_one(response(URL, HTML, warc_headers={"WARC-Truncated": "length"})).origin.truncated
    assert read_one(response(URL, b"x" * (1 << 20))).origin.truncated
    assert read_one(response(URL, b"x" * (5 << 20))).origin.truncated
    assert not read_one(response(URL, b"x" * ((1 << 20) + 1))).origin.truncated


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_size_limit(tmp_path, suffix):
    records = [response(URL, b"x" * (MAX_BODY_BYTES + extra)) for extra in (0, 1, 1 << 20)]
    records.append(response(URL, bytes(MAX_BODY_BYTES + 1), content_type="video/mp4"))
    found = read(write_warc(tmp_path / f"a.warc{suffix}", [*records, *pages(1)]))
    assert [type(each) for each in found] == [Page, Oversized, Oversized, Skipped, Page]


@pytest.mark.parametrize("name", ["gzip", "brotli", "zstd"])
def test_a_bomb_is_not_inflated(read_one, name):
    headers, encode = ENCODINGS[name]
    bomb = response(URL, encode(bytes(100 << 20)), http_headers=headers)
    tracemalloc.start()
    found = read_one(bomb)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert isinstance(found, Oversized)
    assert peak < 90 << 20


def test_a_large_file_gives_a_power_of_two_of_even_units(tmp_path):
    generator = random.Random(0)
    path = write_warc(tmp_path / "a.warc.gz", [response(URL, generator.randbytes(30_000)) for _ in range(300)])
    units = plan(path)
    assert len(units) == 4
    assert sum(unit.size for unit in units) == path.stat().st_size
    assert max(unit.size for unit in units) < 1.1 * min(unit.size for unit in units)
    assert pickle.loads(pickle.dumps(units)) == units


def random_members(generator, suffix):
    """Pages with hints, and downloads that are themselves archives."""
    for number in range(60):
        if generator.random() < 0.15:
            inner = [response("inner", generator.randbytes(2000)) for _ in range(generator.choice([3, 100]))]
            download = b"".join(compress(each, suffix) for each in inner)
            yield compress(response(URL, download, content_type="application/warc"), suffix)
        yield compress(response(str(number), generator.randbytes(generator.randrange(40_000))), suffix)
        yield compress(metadata(str(number), "isl"), suffix)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("seed", range(8))
def test_units_together_give_the_whole_file(save, monkeypatch, suffix, seed):
    monkeypatch.setattr("crawlsift.corpus.units._SMALL_UNIT", 1)
    generator = random.Random(seed)
    members = list(random_members(generator, suffix))
    data = bytearray(b"".join(members))
    path = save(f"a.warc{suffix}", data)
    assert [(each.origin.url, each.language_hint) for each in read(path) if isinstance(each, Page)] == [
        (str(number), ("isl",)) for number in range(60)
    ]

    boundaries = [unit.start for unit in plan(path)[1:]]
    for place in generator.sample(boundaries, 4) + generator.sample(list(accumulate(map(len, members))), 3):
        place += generator.choice([-3000, -3, 0, 1, 40])
        data[place : place + generator.choice([1, 500])] = generator.randbytes(generator.choice([0, 1, 500]))
    units = plan(save(path.name, data))
    whole = list(read_unit(Unit(units[0].input, 0, len(data), len(data), "warc")))
    assert sum(unit.size > 0 for unit in units) >= 3
    assert all(before.end == after.start for before, after in pairwise(units))
    assert [each for unit in units for each in read_unit(unit)] == whole
    assert sum(isinstance(each, Page) and each.origin.url != "inner" for each in whole) >= 50
    assert len({getattr(each, "origin", each).offset for each in whole}) == len(whole)
