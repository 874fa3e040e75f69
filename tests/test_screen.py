import random
import unicodedata
from html.entities import codepoint2name

import pytest
from prose import PARAGRAPHS

from crawlsift.corpus.records import Origin, Page
from crawlsift.models.screen import Screen
from crawlsift.text.glance import shown_letters

ARTICLE = PARAGRAPHS["is"][0]
FURNITURE = [f"<div class='box'><p>{text}</p></div>" for text in PARAGRAPHS["en"] * 10]
RUSSIAN = "Городская библиотека снова откроется в субботу после долгого ремонта крыши и отопления. " * 4
JAPANESE = "町の図書館は屋根の修理が終わり、土曜日からまた開館することになりました。" * 8


def html(article, position=30, language="en"):
    body = "".join([*FURNITURE[:position], f"<p>{article}</p>", *FURNITURE[position:]])
    return f"<!DOCTYPE html><html lang='{language}'><body>{body}</body></html>"


def passes(language, body, content_type="text/html", hint=()):
    body = body.encode() if isinstance(body, str) else body
    return Screen(language).might_hold(Page(Origin("id", "test", 0), body, content_type, hint))


def words(body):
    return shown_letters(body)[0].tobytes().decode("utf-16-le").split()


@pytest.mark.parametrize("written", list(PARAGRAPHS))
def test_a_page_passes_only_for_its_own_language(written):
    page = "<p>" + "<p>".join(PARAGRAPHS[written])
    assert [code for code in PARAGRAPHS if passes(code, page)] == [written]


@pytest.mark.parametrize("language", ["is", "fo", "et", "eu", "de"])
def test_one_sentence_is_found_anywhere_in_english_furniture(language):
    assert not passes(language, html(""))
    for position in range(0, len(FURNITURE) + 1, 5):
        assert passes(language, html(PARAGRAPHS[language][0].split(".")[0], position))


@pytest.mark.parametrize(
    "article",
    [
        "".join(f"&{codepoint2name[ord(each)]};" if ord(each) > 127 else each for each in ARTICLE),
        "".join(f"&#{ord(each)};" for each in ARTICLE),
        "".join(f"&#X{ord(each):04x};" for each in ARTICLE),
        ARTICLE.upper(),
        unicodedata.normalize("NFD", ARTICLE),
        "&shy;".join(ARTICLE),
        "".join(f"<span class='word'>{word}</span> " for word in ARTICLE.split()),
        "<script>" + "if (a < b) write('<p>the end</p>');" * 50_000 + "</SCRIPT >" + ARTICLE,
        f"<!--> {ARTICLE} <!-- -->",
        f"1 < 2 {ARTICLE}",
        f"<svg><style/></svg><script-list>{ARTICLE}",
    ],
    ids=range(11),
)
def test_an_article_is_found_however_it_is_written(article):
    assert passes("is", html(article))


@pytest.mark.parametrize(
    "wrapper", ["<script>{}</script>", "<STYLE a=b>{}</style>", "<!-- <p>{} -->", "<a title='{}'>"]
)
def test_text_that_is_not_shown_does_not_count(wrapper):
    assert not passes("is", html(wrapper.format(ARTICLE)))


@pytest.mark.parametrize(
    ("language", "article", "charset", "declared"),
    [
        ("is", ARTICLE, "latin-1", True),
        ("is", ARTICLE, "latin-1", False),
        ("is", ARTICLE, "utf-16", False),
        ("is", ARTICLE, "utf-16-be", True),
        ("is", ARTICLE, "utf-8-sig", False),
        ("ru", RUSSIAN, "koi8-r", True),
        ("ja", JAPANESE, "shift_jis", True),
        ("ja", JAPANESE, "iso-2022-jp", True),
        ("ja", JAPANESE, "utf-8", False),
    ],
    ids=range(9),
)
def test_any_charset_is_read(language, article, charset, declared):
    content_type = f"text/html; charset={charset.replace('16-be', '16be')}" if declared else "text/html"
    assert passes(language, html(article).encode(charset), content_type)
    assert not passes("eu", html(article).encode(charset), content_type)


def test_an_article_is_found_among_ideographs():
    chance = random.Random(0)
    furniture = "".join(chr(chance.randrange(0x4E00, 0x6000)) for _ in range(10_000))
    assert passes("is", f"<p>{furniture[:1000]}<p>{ARTICLE}<p>{furniture[1000:]}")


def test_a_hint_or_a_declared_language_lets_a_page_in():
    assert passes("et", html(""), hint=("eng", "est"))
    assert passes("is", html("", language="IS-is"))
    assert not passes("is", html(""), hint=("eng", "est"))


def test_a_wrong_hint_does_not_lose_the_page():
    assert passes("is", html(ARTICLE), hint=("eng", "fao", "dan"))


@pytest.mark.parametrize("page", ["", "<p>Read more about the town</p>", "<p>" + "12 345 " * 500, "<p>" + "ߐߑߒ " * 500])
def test_doubt_means_yes_unless_a_hint_settles_it(page):
    assert passes("eu", page)
    assert not passes("eu", page, hint=("eng",))


def test_only_a_page_with_enough_text_is_refused_for_lacking_the_languages_letters():
    assert passes("is", "<p>Velkomin heim til okkar</p>")
    assert not passes("is", "<p>" + "ߐߑߒ " * 500)


@pytest.mark.parametrize("language", ["vro", "any"])
def test_every_page_passes_for_a_language_that_the_detector_lacks(language):
    assert passes(language, html(""), hint=("eng",))


def test_the_words_of_a_page():
    page = "<h1>Þrír&nbsp;&AElig;sir</h1><script>x</script>r&eacute;tt &amp 2 &#222;&#xF3;r &bogus; &#99999999999;"
    assert words(page.encode()) == ["þrír", "æsir", "rétt", "þór", "bogus"]


def test_markup_cut_or_jumbled_anywhere_keeps_the_words_before_it():
    chance = random.Random(0)
    parts = [*"<>&#;/!-x9 ð😀", "<script", "</script", "<style>", "<!--", "-->", "&#x", "&eth", "&#0", "&#xD800;"]
    for _ in range(3000):
        page = ("orð " + "".join(chance.choices(parts, k=chance.randrange(12)))).encode()
        assert words(page[: chance.randint(5, len(page))])[0] == "orð"


def test_any_bytes_get_an_answer():
    chance = random.Random(0)
    assert all(passes("is", ARTICLE.encode("latin-1") + chance.randbytes(size)) for size in range(0, 200, 2))
