import json
import random

import pytest
from builds import build, run
from sample_crawl import article

TEXT = article(random.Random(0))
ROWS = [
    {"id": "<urn:uuid:0a1b>", "url": "https://www.news.is/first/", "text": TEXT},
    {"id": "copy", "url": "https://news.is/copy?from=jon@example.is", "text": TEXT.upper()},
    {
        "id": "short",
        "url": "https://news.is/\x1b[2J",
        "text": "Þetta er stutt \x1b]0;title\x07 frétt um veðrið á morgun.",
    },
]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explain")
    (folder / "rows.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    build(folder / "corpus", folder / "rows.jsonl", "--language", "is")
    return folder / "corpus"


@pytest.fixture
def explained(corpus, capsys):
    def explained(wanted):
        capsys.readouterr()
        assert run("explain", corpus, wanted) == 0
        return capsys.readouterr().out

    return explained


@pytest.mark.parametrize("wanted", ["https://www.news.is/first/", "News.is/first", " <urn:uuid:0a1b> ", "0a1b"])
def test_a_document_is_found_as_people_type_it(explained, wanted):
    said = explained(wanted)
    assert said.startswith("clean\n")
    assert "https://www.news.is/first/" in said
    assert "FAILS" not in said


def test_a_duplicate_shows_its_twin(explained):
    said = explained(ROWS[1]["url"])  # which the corpus holds masked
    assert said.startswith("dirty: duplicate/near\n")
    assert "<urn:uuid:0a1b>, with similarity 1.00\n             https://www.news.is/first/" in said


def test_a_broken_rule_shows_its_measure_beside_its_limit_and_no_escape_reaches_the_terminal(explained):
    said = explained("short")
    (line,) = (line.split() for line in said.splitlines() if line.startswith("  words "))
    assert int(line[1]) < 20
    assert line[2:] == ["at", "least", "20", "FAILS", "length/few_words"]
    assert "\x1b" not in said


def test_what_is_not_there_is_said(corpus, tmp_path, capsys):
    assert run("explain", corpus, "https://news.is/") == 1
    assert "No document" in capsys.readouterr().err
    assert run("explain", tmp_path, "copy") == 2
    assert "no manifest.json" in capsys.readouterr().err
