import pickle
import random
import unicodedata

import pytest
from selectolax.lexbor import LexborHTMLParser

from crawlsift.text.extract import MAX_DEPTH, MAX_TAGS, PageRefusedError, main_text, read_page

PARAGRAPHS = [
    "Veðrið á Vestfjörðum var óvenju milt í haust, og bændur náðu öllu fé af fjalli fyrir fyrstu snjóa.",
    "Árið 2024 komu 1.250 gestir í safnið, 310 fleiri en árið 2023, og tekjurnar urðu 4,5 milljónir króna.",
    "The museum is open every day in summer, and guided tours in English leave from the harbour at noon.",
    "Sügisel sõidavad praamid saarele harvemini, kuid kohalikud elanikud on sellega ammu harjunud.",
    "Udazkenean herriko plazan azoka egiten da, eta baserritarrek gazta eta sagardoa saltzen dituzte.",
]
MENU = '<nav><ul><li><a href="/">Forsíða</a><li><a href="/frettir">Fréttir</a><li><a href="/um">Um okkur</a></ul></nav>'
BANNER = '<div class="cookie-banner"><p>Þessi vefur notar vafrakökur til að bæta sig.</p><button>Í lagi</button></div>'
FOOTER = "<footer><p>© 2024 Byggðasafnið. Allur réttur áskilinn.</p></footer>"


def page(content):
    return f"<!doctype html><html><head><title>Safnið</title></head><body>{MENU}{content}{BANNER}{FOOTER}</body></html>"


def each(form, items=PARAGRAPHS):
    return "".join(form.format(item) for item in items)


def all_lines(html):
    return read_page(html).text.splitlines()


@pytest.mark.parametrize("frame", ["{}", "<article>{}</article>", "<main>{}</main>", '<div class="efni">{}</div>'])
@pytest.mark.parametrize("form", ["<p>{}</p>", "<p>{}", "<div>{}</div>", "{}<br><br>", "<font size=2>{}<br>"])
def test_a_plain_page_gives_its_paragraphs_and_no_furniture(frame, form):
    assert main_text(page(frame.format(each(form)))) == "\n".join(PARAGRAPHS)


@pytest.mark.parametrize("html", ["Halló heimur.", "<p>Halló heimur.</p>", page("<p>Halló heimur.</p>")])
def test_a_tiny_page_gives_its_paragraph(html):
    assert main_text(html) == "Halló heimur."


@pytest.mark.parametrize(
    "html", ["", " \n", "<", "<p> </p>", "<script>go()</script>", "<frameset><frame></frameset>", MENU]
)
def test_a_page_without_text_gives_nothing(html):
    assert main_text(html) == ""


def test_a_forum_gives_every_post():
    post = '<div class="post"><div class="user"><a href="/u">jon77</a></div><div class="post-body">{}</div></div>'
    assert set(PARAGRAPHS) <= set(main_text(page(each(post))).splitlines())


def test_a_listing_gives_every_entry():
    entry = '<li><h3><a href="/frett">Ný frétt af safninu</a></h3><p>{}</p></li>'
    assert set(PARAGRAPHS) <= set(main_text(page(f"<main><ul>{each(entry)}</ul></main>")).splitlines())


def test_a_table_gives_a_row_a_line():
    rows = each("<tr><td><p>Ísafjörður</p></td><td>{0}</td><td>{0},5 mm</td></tr>", range(2000, 2012))
    assert main_text(page(f"<table>{rows}</table>")).splitlines() == [
        f"Ísafjörður {n} {n},5 mm" for n in range(2000, 2012)
    ]


def test_a_table_that_lays_out_the_page_keeps_its_paragraphs():
    html = f'<table><tr><td><a href="/">Heim</a><br><a href="/um">Um</a></td><td>{each("<p>{}")}</td></tr></table>'
    assert main_text(html) == "\n".join(PARAGRAPHS)


def test_a_code_block_keeps_its_layout():
    code = "<pre>\n\n<code><span>SELECT</span> nafn\n\n\tFROM  gestir<br>  WHERE aldur &lt; 18;\n</code></pre>"
    text = main_text(page(f"<p>{PARAGRAPHS[0]}</p>{code}<p>{PARAGRAPHS[1]}</p>"))
    assert text == f"{PARAGRAPHS[0]}\nSELECT nafn\n\n\tFROM  gestir\n  WHERE aldur < 18;\n{PARAGRAPHS[1]}"


def test_repeated_paragraphs_are_left_for_the_rules_to_judge():
    assert main_text(page(each("<p>{}</p>", PARAGRAPHS[:1] * 20))).splitlines() == PARAGRAPHS[:1] * 20


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>Ís<b>land</b> <i>er</i> <a href=x>ey</a><my-tag>ja</my-tag>.", "Ísland er eyja."),
        ("<P CLASS='a>b'>  eitt \r\n\t tvö&nbsp;&nbsp;þrjú\u2028fjögur </P>", "eitt tvö þrjú fjögur"),
        ("<p>&THORN;&oacute;r &amp; &#240; &lt;b&gt; 1 < 2 &amp;amp; 😀", "Þór & ð <b> 1 < 2 &amp; 😀"),
        ("\ufeff<p>vega&shy;gerð\x00\x07\x9f\ud800in o&#x308;ll a\xad\u0301", "vegagerðin öll á"),
        ("<p>eitt<!-- <p>nei --> <svg><title>nei</title><text>nei</text><path/></svg>tvö", "eitt tvö"),
        ("<p>eitt <script><!-- w('<script>x</script>nei') --></SCRIPT><style>p{}</style>tvö", "eitt tvö"),
        ("<p>eitt <select><option>nei</select><textarea><p>nei</textarea>tvö<a href='cut", "eitt tvö"),
    ],
)
def test_text_comes_out_clean(html, text):
    assert main_text(html) == text


def test_thinning_leaves_the_text_that_the_parser_would_find():
    pieces = [
        *"<>/=\"' !-?;",
        "<!--",
        "-->",
        "--!>",
        "<p",
        "</p>",
        "<div",
        "</div>",
        "<a ",
        "</a>",
        "<b>",
        "</b>",
        "<li>",
    ]
    pieces += ["<script>", "</script>", "<style>", "</style>", "<br>", "<pre>", "þ", "x", "&amp;", " a=", "\n"]
    chance = random.Random(1)
    for _ in range(3000):
        html = "".join(chance.choices(pieces, k=chance.randint(1, 25))) + " "
        parsed = LexborHTMLParser(html)
        parsed.strip_tags(["script", "style"])
        assert "".join(read_page(html).text.split()) == "".join(parsed.text().split()), html


def test_any_tag_soup_gives_well_formed_lines():
    names = ["p", "div", "a", "span", "table", "tr", "td", "li", "select", "template", "svg", "form", "h1", "br", "img"]
    pieces = [form.format(name) for name in names for form in ("<{}>", "</{}>", "<{} class='aB c'>")]
    pieces += ["orð", " ", "\n", "e\u0301", "&nbsp;", "\x0b", PARAGRAPHS[0]] * 4
    chance = random.Random(2)
    for _ in range(2000):
        html = "".join(chance.choices(pieces, k=chance.randint(1, 60)))
        text = main_text(html)
        assert unicodedata.is_normalized("NFC", text)
        assert not text or all(line and line == " ".join(line.split()) for line in text.split("\n")), html


def test_one_page_gives_one_result():
    assert len({main_text(page(each("<p>{}</p>"))) for _ in range(11)}) == 1


@pytest.mark.parametrize(
    ("unit", "times", "reason"),
    [
        ("<tr><td>1</td></tr>", 1_000_000, "extraction/too_many_tags"),
        ("<br>", MAX_TAGS + 1, "extraction/too_many_tags"),
        ("<div>", 100_000, "extraction/too_deep"),
        ("<div>", MAX_DEPTH + 1, "extraction/too_deep"),
        ("<span><div></span>", 50_000, "extraction/too_deep"),
        ("</table><td><div>", 50_000, "extraction/too_deep"),
        ("<template>", 50_000, "extraction/too_deep"),
        ("<li><dd>", 50_000, "extraction/too_deep"),
        ("<div>" + "<br>" * 20, 10_000, "extraction/too_deep"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_a_page_past_the_limits_is_refused(unit, times, reason):
    with pytest.raises(PageRefusedError) as refusal:
        main_text("<table>" + unit * times)
    assert refusal.value.reason == pickle.loads(pickle.dumps(refusal.value)).reason == reason


@pytest.mark.parametrize("form", ["<p>{}", "<li>{}", "<font color={0}>{0}<br>", "<p><b id={0}>{0}", "<tr><td><div>{}"])
def test_unclosed_tags_are_no_reason_to_refuse(form):
    numbers = [str(number) for number in range(30_000)]
    assert all_lines("<table>" * ("<tr>" in form) + each(form, numbers)) == numbers


@pytest.mark.parametrize(
    "form", ["<p>Grein {} fjallar um fjárskil og réttir.", "<tr><td>Ísafjörður<td>{}", "Nr. {}<br>"]
)
def test_a_page_far_longer_than_usual_keeps_its_text(form):
    content = each(form, range(30_000))
    assert len(main_text(page(f"<table>{content}</table>" if "<tr>" in form else content)).splitlines()) == 30_000


def test_nesting_within_the_limit_is_read():
    assert all_lines("<div>" * (MAX_DEPTH - 1) + "djúpt") == ["djúpt"]


def test_a_hundred_thousand_attributes_are_passed_over():
    assert main_text(f"<p {each('a{}=1 ', range(100_000))}>{PARAGRAPHS[0]}") == PARAGRAPHS[0]
