import pytest
from builds import build, write_rows
from prose import PARAGRAPHS
from sample_crawl import write_sample

EN, IS = PARAGRAPHS["en"], PARAGRAPHS["is"]


@pytest.fixture
def outcome(tmp_path):
    """Id -> the clean text, or the reasons."""

    def built(recipe, language, **texts):
        rows = write_rows(tmp_path / "a.jsonl", texts)
        corpus = build(tmp_path / "out", rows, "--language", language, "--recipe", recipe)
        return {row["id"]: row["reasons"] or row["text"] for row in corpus.rows}

    return built


def test_c4(outcome):
    dropped = ["Four words only here.", "This line has no ending at all", "And this one trails off...", EN[0].upper()]
    quoted = "She said: „the boats are in“"
    assert outcome(
        "c4",
        "en",
        first=f"{EN[0]}[1]\n{quoted}",
        second="\n".join([*dropped, EN[1], "Please read our privacy policy today."]),
        code=f"{EN[2]} Use {{ here.",
        short="The harbour was quiet on that morning. Nobody came down to the water.",
        long="\n".join(f"{EN[3]} That was in {year}." for year in range(600)),
    ) == {
        "first": f"{EN[0]}\n{quoted}",
        "second": EN[1],
        "code": ["symbols/curly_brackets"],
        "short": ["length/few_sentences"],
        "long": ["length/many_characters"],
    }


def test_mc4(outcome):
    three = "\n".join(["Forsíða", *IS[:3]])
    assert outcome("mc4", "is", three=three, two="\n".join(IS[3:5])) == {
        "three": three,
        "two": ["length/few_long_lines"],
    }


def test_ccnet(outcome):
    first, second = f"{IS[0]}\nBirt árið 2019", f"{IS[1]}\nBIRT árið 2020"
    expected = {"first": first, "second": IS[1], "short": ["length/few_characters"]}
    assert outcome("ccnet", "is", first=first, second=second, short=IS[2][:299]) == expected


def test_ccnet_drops_the_tail_once_it_has_scorers(tmp_path):
    write_sample(tmp_path)
    flags = "--language", "is", "--recipe", "ccnet", "--curated", tmp_path / "curated.jsonl"
    rows = [row for row in build(tmp_path / "out", tmp_path / "crawl.warc.gz", *flags).rows if row["text"]]
    tail = [row for row in rows if row["perplexity_bucket"] == "tail" and row["language"] == "is"]
    assert tail
    assert tail == [row for row in rows if "perplexity/tail" in row["reasons"]]


def test_ic3(outcome):
    texts = {"a": "\n".join([*IS[:3], EN[0][:120]]), "b": "\n".join(IS[:4]), "c": IS[5], "d": IS[5]}
    assert outcome("ic3", "is", **texts) == {"a": "\n".join(IS[:3]), "b": IS[3], "c": IS[5], "d": ["duplicate/exact"]}


def test_fineweb2(outcome):
    text = "\n".join(["Forsíða {", *IS[:2], "Skrifið jon@daemi.is eða hringið í +354 555 1234."])
    found = outcome(
        "fineweb2",
        "is",
        good=text,
        echo="\n".join([*IS[2:], IS[2]]),
        short=IS[0][:200] + ".",
        quote=f"„{IS[4]} {IS[5]}“",
    )
    assert found["good"] == text.replace("jon@daemi.is", "[EMAIL]")
    assert "repetition/line_characters" in found["echo"]
    assert found["quote"] == ["lines/unpunctuated"]
    assert found["short"] == ["length/few_words"]
