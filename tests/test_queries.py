import random
import re

import pytest
from archives import response, write_warc
from builds import build, write_rows
from prose import PARAGRAPHS

from crawlsift.text.query_protocol import find_by_protocol
from crawlsift.text.query_syntax import find_query

KEYWORDS = "SELECT MATCH WHERE JOIN OPTIONAL FILTER RETURN INSERT DELETE SQL SPARQL CYPHER"
QUERIES = [
    ("sql", "SELECT name FROM boats WHERE length > 12;"),
    ("sql", "SELECT b.name, count(*) AS trips\nFROM boats b\n  JOIN trips t ON t.boat = b.id\nGROUP BY b.name"),
    ("sql", "SELECT * FROM boats"),
    ("sql", "SELECT now();"),
    ("sql", "INSERT INTO boats (name) VALUES ('Þór. Hf');"),
    ("sql", "UPDATE boats SET sold = true"),
    ("sql", "DELETE FROM boats WHERE id = 3"),
    ("sql", "CREATE TABLE boats (\n  id integer,\n  name text\n);"),
    ("sql", "WITH old AS (SELECT id FROM boats) SELECT id FROM old;"),
    ("sparql", "SELECT ?boat WHERE {\n  ?boat wdt:P31 wd:Q35872 .\n  OPTIONAL { ?boat wdt:P17 ?land }\n}\nLIMIT 5"),
    ("sparql", "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"),
    ("sparql", "ASK { ?boat a ex:Trawler }"),
    ("sparql", "CONSTRUCT { ?s ?p ?o } WHERE { ?s ?p ?o }"),
    ("cypher", "MATCH (b:Boat)-[:SAILS_TO]->(p)\nRETURN p.name"),
    ("cypher", "MATCH (n) RETURN n"),
    ("cypher", "MERGE (b:Boat {name: 'Þór'});"),
    ("cypher", "UNWIND [1, 2] AS x RETURN x"),
]


@pytest.mark.parametrize(("language", "query"), QUERIES)
def test_a_query_is_found_with_its_language_and_span(language, query):
    for spelled in (query, query.lower(), query.upper(), " ".join(query.split()), query.replace(" ", "\xa0", 1)):
        for around in ("{}", "Þá er spurt:\n{}\nOg svarið kemur.", "Þú keyrir `{}` og bíður.", "Síðan {}. Það dugar."):
            text = around.format(spelled)
            [found] = find_query(text)
            assert (found.rule, text[found.start : found.end]) == (f"query/{language}", spelled)


@pytest.mark.parametrize(
    "text",
    [
        "Select a size from the menu where it says so, then return to the match.",
        "Select Photo from Gallery\nSELECT YOUR COUNTRY FROM THE LIST\nSelect item(s) from your basket",
        "Select items from shops, order by phone, or delete from your list. We update prices set by law.",
        "The match (a friendly) with Spain. The match (again) returns on Sunday; create table settings (see below).",
        "Which to select? Ask where: here. Insert into the slot (left side) and drop table salt in.",
        "const found = text.match(pattern)\nreturn found as Match;\n$('a').select(); users.select(&:admin?)",
        "The SELECT and FROM keywords come first, and MATCH or RETURN in another language.",
        *PARAGRAPHS["en"],
    ],
)
def test_prose_and_other_code_are_no_query(text):
    assert find_query(text) == []


@pytest.mark.parametrize("piece", ["select ", "select a, ", "select ((", "match (a) ", "SELECT '", "{", "unwind ["])
def test_a_query_is_found_after_a_flood_of_openings(piece):
    assert find_query(piece * 100_000 + ";\nSELECT * FROM boats")
    assert find_by_protocol(piece * 100_000 + "\nsql")


def test_the_protocol_is_the_published_one():
    rng = random.Random(0)
    words = [*KEYWORDS.lower().split()[:4], "Select", "FROM", "return", "SQL", "ß", "é", "_", "1", "ﬁlter", "a"]
    pairs = {"sql": r"\bSELECT\b.*\bFROM\b", "cypher": r"\bMATCH\b.*\bRETURN\b", "sparql": r"\bSELECT\b.*\bWHERE\b"}
    for _ in range(3000):
        text = "".join(rng.choice(words) + rng.choice(["", " ", " ", "\n", "-"]) for _ in range(rng.randrange(8)))
        found = [(each.rule, text[each.start : each.end]) for each in find_by_protocol(text)]
        keywords = set(re.findall(r"\w+", text.upper())) & set(KEYWORDS.split())
        assert {word.upper() for rule, word in found if rule == "query/keyword"} == keywords
        lines = [(f"query/{name}", hit[0]) for name, pair in pairs.items() if (hit := re.search(pair, text, re.I))]
        assert [each for each in found if each[0] != "query/keyword"] == lines[:1]


def test_the_two_recipes(tmp_path):
    texts = {"plain": "Write to a@daemi.is.", "prose": "Where is it?", "query": "Run select id from boats; then wait."}
    rows = write_rows(tmp_path / "a.jsonl", texts | {"copy": texts["plain"]})
    corpus = build(tmp_path / "out", rows, "--language", "any", "--recipe", "query-free")
    assert [row["text"] for row in corpus.clean] == [texts["plain"]] * 2
    assert [row["reasons"] for row in corpus.dirty] == [["query/keyword"], ["query/keyword", "query/sql"]]
    [row] = build(tmp_path / "out", "--recipe", "query-syntax").dirty
    assert row["matches"] == [{"rule": "query/sql", "name": "sql", "start": 4, "end": 25}]


def test_code_blocks_reach_the_check_wherever_they_stand(tmp_path):
    article = "<article>" + "".join(f"<p>{each}</p>" for each in PARAGRAPHS["en"]) + "</article>"
    blocks = [
        "<footer><pre><code><b>SELECT</b> id\n<span>FROM</span> boats WHERE id &gt; 1</code></pre></footer>",
        "<aside><div class=line>select id</div><div class=line>from&nbsp;boats;</div></aside>",
        "<nav><a href=/>Select a boat from the list</a></nav>",
    ]
    warc = write_warc(tmp_path / "a.warc", [response(f"http://a.is/{at}", article + x) for at, x in enumerate(blocks)])
    corpus = build(tmp_path / "out", warc, "--language", "en", "--recipe", "query-syntax")
    assert [row["reasons"] for row in corpus.dirty] == [["query/sql"]] * 2
    assert [row["text"] for row in corpus.clean] == ["\n".join(PARAGRAPHS["en"])]
