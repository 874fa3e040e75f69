"""report.html, in a real browser."""

import json
import os
import random
import re
import shlex
import shutil

import pytest
from archives import response, write_warc
from builds import build, random_words, read_corpus, run, write_rows
from playwright.sync_api import sync_playwright
from prose import PARAGRAPHS
from sample_crawl import article, write_sample

from crawlsift.corpus.training_text import read_labels
from crawlsift.transforms import picks, tally

HOSTILE = """</div></script><script>document.title="run"</script><img src=x onerror='document.title="run"'>"""
HOSTILE += " <!-- &amp; {{7*7}}"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM and not os.getenv("CI"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=CHROMIUM or "chromium", args=quiet)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("report"), random.Random(0)
    texts = {f"http://{'news.is' if n % 3 else 'www.blog.example.com'}/{n}": article(rng) for n in range(40)}
    texts |= {f"http://spam.example.com/{n}": " ".join(article(rng).split()[: 12 + n]) for n in range(16)}
    texts |= {f"http://news.is/copy{n}": texts["http://news.is/1"] for n in range(3)}
    texts["http://news.is/loop"] = "\n".join([PARAGRAPHS["is"][0], *[PARAGRAPHS["is"][1]] * 4])
    texts[f"http://evil.example/{HOSTILE}"] = f"{PARAGRAPHS['en'][0]} {HOSTILE}"
    rows = folder / "rows.jsonl"
    rows.write_text("\n".join(json.dumps({"url": url, "text": text}) for url, text in texts.items()))
    gone = write_warc(folder / "a.warc", [response("http://news.is/gone", "gone", status=404)])
    build(folder / "corpus", rows, gone, "--language", "is")
    return folder / "corpus"


@pytest.fixture
def page(browser, corpus):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith(("file:", "blob:")) or faults.append(request.url))
    page.goto((corpus / "report.html").as_uri())
    yield page
    page.close()
    assert not faults


def cells(page, first):
    return page.locator("tr", has=page.get_by_text(first, exact=True)).first.locator("td").all_inner_texts()


def test_the_counts_are_those_of_the_corpus(page, corpus):
    found = read_corpus(corpus)
    assert cells(page, "clean")[1:3] == [f"{len(found.clean)}", f"{sum(row['words'] for row in found.clean):,}"]
    assert cells(page, "skipped: HTTP status")[1] == "−1"
    for reason in found.manifest["counts"]["reasons"]:
        having = [row["reasons"] for row in found.dirty if reason in row["reasons"]]
        shown = page.locator(f'[data-reason="{reason}"] > summary span').all_inner_texts()
        assert shown[1:3] == [str(len(having)), str(having.count([reason]))]
    spam = sum("spam" in row["url"] for row in found.clean)
    assert cells(page, "spam.example.com")[1:] == [
        "16",
        f"{spam / 16:.1%}",
        f"{16 / 60:.1%}",
        f"{spam / len(found.clean):.1%}",
    ]
    assert cells(page, "com")[1] == "30"
    assert page.locator("#duplicates + details b").inner_text() == "3 more"


def test_markup_shows_as_text_and_repeats_are_marked(page):
    page.click('[data-reason="language/other"] > summary')
    assert page.locator('[data-reason="language/other"] .text').text_content().endswith(HOSTILE)
    assert page.title() == "Corpus report: is"
    assert page.locator("img").count() == 0
    assert page.locator('[data-reason="repetition/lines"] mark').all_text_contents() == [PARAGRAPHS["is"][1]] * 3


@pytest.mark.parametrize(("rule", "limit"), [("length/few_words", "15"), ("length/few_sentences", "12")])
def test_a_moved_limit_foretells_the_rebuild(page, corpus, tmp_path, rule, limit):
    page.click("#other-measures > summary")
    page.fill(f'[data-rule="{rule}"] input[type=number]', limit)
    kept, before = map(int, re.findall(r"\d+", page.inner_text("#estimate"))[:2])
    rebuilt = build(shutil.copytree(corpus, tmp_path / "copy"), *shlex.split(page.inner_text("#settings")))
    assert before == len(read_corpus(corpus).clean) != kept == len(rebuilt.clean)
    page.click("#reset")
    assert not page.is_visible("footer")


def test_marks_on_borderline_documents_are_saved_as_labels(page, corpus):
    panel = page.locator('[data-rule="length/few_words"]')
    panel.locator(".sides > summary").click()
    panel.get_by_text("Good", exact=True).first.click()
    panel.get_by_text("Bad", exact=True).nth(3).click()
    with page.expect_download() as saved:
        page.click("#save")
    saved.value.save_as(path := corpus.parent / "labels.jsonl")
    words = {row["text"]: row["words"] for row in read_corpus(corpus).rows}
    assert [(words[row.text], row.label) for row in read_labels(path)] == [(20, 1), (19, 0)]


def test_it_fits_a_narrow_screen(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def without_times(folder):
    return (folder / "report.html").read_text().partition('id="time"')[0]


def test_it_is_the_same_however_the_counting_is_split(tmp_path, monkeypatch):
    rng = random.Random(0)
    for file in range(6):
        write_rows(tmp_path / f"in/{file}.jsonl", {n: article(rng)[: rng.randrange(600)] for n in range(40)})
    monkeypatch.setattr(picks, "SAMPLE_SIZE", 50)
    build(tmp_path / "whole", tmp_path / "in", "--language", "is")
    monkeypatch.setattr(tally, "_ROWS_AT_A_TIME", 1)
    build(tmp_path / "split", tmp_path / "in", "--language", "is")
    assert "a random 50 of" in without_times(tmp_path / "whole")
    assert without_times(tmp_path / "whole") == without_times(tmp_path / "split")


def test_long_texts_that_escape_badly_leave_it_small(tmp_path):
    rng = random.Random(0)
    texts = {n: " ".join(f"<{word}>&'\"" for word in random_words(rng, 300 + 4 * n)) for n in range(200)}
    build(tmp_path / "out", write_rows(tmp_path / "a.jsonl", texts), "--language", "any", "--recipe", "fineweb")
    assert (tmp_path / "out/report.html").stat().st_size < 3_000_000


def test_a_deleted_report_is_written_again_and_the_card_keeps_what_the_user_wrote(tmp_path):
    write_sample(tmp_path)
    out = tmp_path / "out"
    build(out, tmp_path / "crawl.warc.gz", "--language", "is")
    (out / "report.html").unlink()
    assert run("build", "--output", out) == 0
    assert (out / "report.html").exists()
    (out / "README.md").write_text((out / "README.md").read_text() + "My own notes.\n")
    corpus = build(out, "--set", "rules.length.few_words=90")
    card = (out / "README.md").read_text()
    assert f"| **kept** | **{len(corpus.clean)}** |" in card
    assert "`crawl.warc.gz`" in card
    assert card.endswith("My own notes.\n")
    assert str(tmp_path) not in card
    (out / "README.md").write_bytes("Íslenska".encode("cp1252"))
    assert run("build", "--output", out, "--set", "rules.length.few_words=10") == 2
    assert read_corpus(out) == corpus


def test_hosts_are_found_in_odd_urls(tmp_path):
    urls = ["a.is/2020/x", "HTTP://me@WWW.A.is:80?x=1", "http://[2001:db8::1]/x", "", None, "//a.is."]
    rows = (json.dumps({"url": url, "text": f"text {n}"}) for n, url in enumerate(urls))
    (tmp_path / "a.jsonl").write_text("\n".join(rows))
    build(tmp_path / "out", tmp_path / "a.jsonl", "--language", "any", "--recipe", "raw")
    hosts = re.findall(r"<td><bdi>(.*?)</bdi><td>(\d+)", (tmp_path / "out/report.html").read_text())
    assert hosts[:2] == [("a.is", "3"), ("[2001:db8::1]", "1")]
