import gzip
import json
import unicodedata

import apache_beam as beam
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from apache_beam.testing.util import assert_that, equal_to
from archives import response, write_warc
from builds import build, redone, run, staged, write_rows
from prose import PARAGRAPHS

from crawlsift.corpus.document import Document
from crawlsift.corpus.masking import masked_url
from crawlsift.pipelines.chain import judge_texts
from crawlsift.pipelines.judge import JudgeDocuments
from crawlsift.pipelines.local_runner import LocalRunner
from crawlsift.pipelines.recipe_files import read_recipe
from crawlsift.text.block_list import BlockList

WAYS_TO_SAVE = {
    "clean": str.encode,
    "windows": lambda text: f"\n{text}\n\n".replace("\n", " \r\n").encode("utf-8-sig"),
    "utf-16 capitals": lambda text: text.upper().encode("utf-16"),
    "decomposed gzip": lambda text: gzip.compress(unicodedata.normalize("NFD", f"# a comment\n{text}").encode()),
}


def found(texts, recipe="query-syntax", **settings):
    rows = judge_texts(texts, read_recipe(recipe, **settings), None).to_pylist()
    assert all(set(row["reasons"]) >= {each["rule"] for each in row["matches"]} for row in rows)
    return [[(each["name"], row["text"][each["start"] : each["end"]]) for each in row["matches"]] for row in rows]


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
def test_keywords_are_whole_words_in_any_spelling(tmp_path, way):
    (tmp_path / "list").write_bytes(WAYS_TO_SAVE[way]("spilavíti\nfree spins\nc++\n赌场\n#veðmál"))
    texts = ["Straße: SPILAVI\u0301TI!", "Free\n spins í C++", "去赌场玩", "spilavítið, C, free, spins, veðmál"]
    spans = [[span for _, span in own] for own in found(texts, match={"keywords": tmp_path / "list"})]
    assert spans == [["SPILAVI\u0301TI"], ["Free\n spins", "C++"], ["赌场"], []]


def test_patterns_are_named_and_cannot_backtrack(tmp_path):
    (tmp_path / "list").write_text("^miði \\d+\n(a+)+b\n", "utf-8")
    texts = ["Já\nMIÐI 42 vann", "a" * 100_000, "enginn miði 42"]
    assert found(texts, match={"patterns": tmp_path / "list"}) == [[("^miði \\d+", "MIÐI 42")], [], []]


def test_a_match_points_into_the_text_that_is_shown(tmp_path):
    (tmp_path / "list").write_text("herring\nmenu")
    text = "Menu\n" + PARAGRAPHS["en"][0]
    assert found([text], "c4", match={"bad_words": tmp_path / "list"}) == [[("herring", "herring")]]


@pytest.mark.parametrize("kind", ["jsonl", "json", "parquet", "csv", "txt"])
def test_overlap_names_the_item(tmp_path, kind):
    long, short = PARAGRAPHS["en"][2], "How many boats did mari@naide.ee sell in the spring?"
    rows, path = [{"question": each} for each in ("Yes or no?", long, short)], tmp_path / f"quiz.{kind}"
    if kind == "parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
    else:
        line = json.dumps if kind == "jsonl" else lambda row: f'"{row["question"]}"'
        path.write_text(json.dumps(rows, indent=1) if kind == "json" else "\r\n".join(map(line, rows)), "utf-8-sig")
    words = long.replace(",", " -").upper().split()
    texts = [f"So {' '.join(words[:13])} then", " ".join(words[:12]), f"Q: {short} A: Two.", "Yes or no?"]
    assert found(texts, match={"evaluation_sets": tmp_path}, edit={"mask": True}) == [
        [(f"quiz.{kind}:2", " ".join(words[:13]))],
        [],
        [(f"quiz.{kind}:3", "How many boats did [EMAIL] sell in the spring")],
        [],
    ]


@pytest.mark.parametrize(
    "entry",
    ["spam.is", "SPAM.IS.", "https://spam.is/", "*.spam.is", "0.0.0.0\tspam.is # ads", "||spam.is^", '"spam.is",'],
)
def test_a_host_covers_its_subdomains_only(entry):
    listed = BlockList(f"# hosts\r\n\r\n{entry}\r\n")
    for url in ("http://spam.is", "https://a.b.Spam.is:8080/x?y", "http://ok.is@spam.is./"):
        assert listed.find(url) == ("blocked/host", "spam.is")
    for url in ("http://nospam.is/", "http://spam.is.ok.is/", "http://ok.is/spam.is", "http://spam.is@ok.is", "", "[/"):
        assert listed.find(url) is None


def test_a_url_covers_what_lies_under_it():
    listed = BlockList("http://www.a.is/Fréttir/\nb.is/p?id=1\nþór.is\nwww.blog.is\nc.is/x/")
    blocked = [
        "a.is/fr%C3%A9ttir",
        "a.is/fréttir/1#top",
        "www.b.is/p?id=1&x=2",
        "þór.is".encode("idna").decode(),
        "blog.is/a",
        "c.is/x?y",
    ]
    assert all(listed.find(f"https://{url}") for url in blocked)
    assert not any(listed.find(f"https://{url}") for url in ["a.is", "a.is/fréttir2", "b.is/p?id=12", "jon.blog.is"])


@pytest.mark.parametrize("path", ["?ip=8.8.8.8", "kt/120174-3399", "u/jon%40daemi.is", "frett/2024/01/15/123456"])
def test_a_url_is_blocked_as_the_corpus_stores_it(path):
    assert BlockList(f"a.is/{path}", masked_url).find(masked_url(f"http://a.is/{path}"))


def article(number, head=""):
    return f"<head>{head}</head><article><p>{PARAGRAPHS['is'][number]}</p></article>"


def test_a_new_block_list_removes_released_pages_without_reading_them(tmp_path):
    urls = ["http://a.is/", "http://b.is/?u=jon@daemi.is", "http://c.is/", "http://d.is/"]
    warc = write_warc(tmp_path / "a.warc", [response(url, article(at % 3)) for at, url in enumerate(urls)])
    out, listing = tmp_path / "out", tmp_path / "blocked.txt"
    first = build(out, warc, "--language", "is")
    [survivor], [twin] = ([row["url"] for row in rows if "Vestfj" in row["text"]] for rows in first[:2])
    before = staged(out)
    warc.unlink()
    listing.write_text(f"{survivor}\n{urls[1]}\n")
    corpus = build(out, "--set", f"block.lists={listing}")
    assert {row["url"] for row in corpus.clean} == {twin, urls[2]}
    assert sorted((row["reasons"], row["text"]) for row in corpus.dirty) == [
        (["blocked/host"], ""),
        (["blocked/url"], ""),
    ]
    assert redone(out, before) == {"block", "judge"}
    listing.write_text("c.is")
    assert [row["blocked_by"] for row in build(out).dirty if not row["text"]] == ["c.is"]


def test_the_public_transform_masks_blocks_and_searches(tmp_path):
    (tmp_path / "hosts").write_text("spam.is")
    (tmp_path / "words").write_text("fjöll", "utf-8")
    text, lists = f"{PARAGRAPHS['is'][0]} jon@daemi.is", {"match": {"keywords": tmp_path / "words"}}
    documents = [Document("a", text, "http://spam.is/"), Document("b", text)]
    with beam.Pipeline(LocalRunner(1)) as pipeline:
        judged = pipeline | beam.Create(documents) | JudgeDocuments(block={"lists": tmp_path / "hosts"}, **lists)
        shown = judged | beam.Map(lambda each: (each.reasons, each.text[-7:], len(each.measures["matches"])))
        assert_that(shown, equal_to([(("blocked/host",), "", 0), (("match/keyword",), "[EMAIL]", 1)]))


def test_pages_that_opt_out_keep_no_text(tmp_path):
    out = [
        response("http://a.is/1", article(0, '<META content="noindex,NoAI" name=Robots>')),
        response("http://a.is/2", article(0, "<meta name=robots content=noai>").encode("utf-16")),
        response("http://a.is/3", article(0), http_headers={"X-Robots-Tag": "noai", "x-robots-tag": "nofollow"}),
    ]
    heads = [
        "<meta name=robots content=noimageai>",
        "<meta name=keywords content=noai>",
        "<!-- <meta name=robots content=noai> -->",
    ]
    stay = [response(f"http://b.is/{at}", article(at + 1, head)) for at, head in enumerate(heads)]
    corpus = build(tmp_path / "out", write_warc(tmp_path / "a.warc", out + stay), "--language", "is")
    assert [(row["reasons"], row["text"]) for row in corpus.dirty] == [(["blocked/noai"], "")] * 3
    assert len(corpus.clean) == 3


@pytest.mark.parametrize(
    ("key", "content", "said"),
    [
        ("match.keywords", None, "No such file"),
        ("match.keywords", b"\n", "no entries"),
        ("match.bad_words", "þú".encode("latin-1"), "UTF-8"),
        ("match.patterns", b"ok\n(?<=a)b", "(?<=a)b is not an RE2 pattern"),
        ("match.patterns", b"a*", "empty text"),
        ("match.evaluation_sets", b"too short", "8 words"),
        ("block.lists", b"a.is\nnot a host", "'not a host'"),
    ],
)
def test_a_wrong_list_is_refused_before_any_work(tmp_path, capsys, key, content, said):
    if content:
        (tmp_path / "list.txt").write_bytes(content)
    rows, setting = write_rows(tmp_path / "a.jsonl", {"a": "text"}), f"{key}={tmp_path / 'list.txt'}"
    assert run("build", rows, "--output", tmp_path / "out", "--language", "any", "--set", setting) == 2
    message = capsys.readouterr().err
    assert said in message
    assert "list.txt" in message
    assert not (tmp_path / "out").exists()
