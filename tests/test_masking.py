import json
import random

import pyarrow as pa
import pytest
from archives import response, write_warc
from builds import build, write_rows
from prose import PARAGRAPHS

from crawlsift.corpus.masking import masked, masked_url
from crawlsift.corpus.training_text import read_labels, read_texts
from crawlsift.text.mojibake import repaired

PERSONAL = {
    "EMAIL": [
        "jon.jonsson+post@simi.example.is",
        "þórunn@dæmi.is",
        "MARI@NAIDE.EE",
        "o'neill@163.com",
        "jon%40daemi.is",
        "jon (hjá) daemi.is",
        "mari[at]naide[dot]ee",
        "frettir @ daemi.is",
    ],
    "IP": ["93.184.216.34", "8.8.8.8", "157.157.123.200", "2a00:1450:4009:81f::200e", "2001:4860:4860::8888"],
    "PHONE": [
        "+354 555 1234",
        "+3545551234",
        "(+372) 5123 4567",
        "+44 (0)20 7946 0958",
        "+1 (202) 555-0143",
        "+34\xa0943\xa012\xa034\xa056",
        "00354 555-1234",
    ],
    "IBAN": [
        "IS14 0159 2600 7654 5510 7303 39",
        "EE382200221020145685",
        "gb82 west 1234 5698 7654 32",
        "ES91-2100-0418-4502-0005-1332",
    ],
    "IDENTITY": ["120174-3399", "1201743399", "120174 3399", "37605030299"],
}
CASES = [(kind, value) for kind, values in PERSONAL.items() for value in values]


@pytest.mark.parametrize(("kind", "value"), CASES)
def test_personal_data_is_masked_and_nothing_around_it(kind, value):
    for around in ("{}", "Sjá {}.", "á: {}, 12 sinnum", '<"{}">\n2024', "7,{},34", "请联系{}谢谢", "University {} en"):
        if not (around.startswith("7") and value[0] == "("):
            assert masked(around.format(value)) == around.format(f"[{kind}]")


@pytest.mark.parametrize(
    "text",
    [
        "version 1.2.3.4",
        "user@2x.png",
        "v2.10.103.1, útgáfa 11.2.202.235, Chrome/120.0.64.71, build 10.0.45.1, Python 3.11.4.1, 1.93.184.216.34",
        "react@18.2.0, pkg@1.0.0-beta.rc, x @ self.weight, medium.com/@jon.jonsson, fylgist með @daemi.is",
        "192.168.1.10 10.0.0.1 127.0.0.1 255.255.255.0 fe80::1 2001:db8::1 300.1.2.3",
        "12.01.1974, 2024-01-15 12:30:45+00:00, 2019:12:30, 15.01.2024 10.30, +2022-06-14",
        "1.234.123.200 kr., € 2.150.200.100, 1.000.000.000, +1 000 000, +45 123 456 789 kr, +3.141592653, +64.1466123",
        "120174-3389, 37605030298, 0.1201743399, ISBN 978-9979-3-3399-1",
        "IS15 0159 2600 7654 5510 7303 39",
    ],
)
def test_look_alikes_stay(text):
    assert masked(text) == text


def test_any_mixture_is_masked_whole_and_once():
    rng = random.Random(0)
    for _ in range(200):
        chosen, gap = rng.choices(CASES, k=4), rng.choice([" og ", ", ", "\n", "; ", " | "])
        expected = gap.join(f"[{kind}]" for kind, _ in chosen)
        assert masked(gap.join(value for _, value in chosen)) == expected == masked(expected)


def test_only_the_kinds_asked_for():
    assert masked("a@daemi.is +354 555 1234", ["phone"]) == "a@daemi.is [PHONE]"


def test_a_url_keeps_its_host_and_its_spelling():
    assert masked_url("http://jon:pw@93.184.216.34/a%20b?x=1") == "http://93.184.216.34/a%20b?x=1"
    assert masked_url("https://a.is/?to=jon%2540daemi.is&kt=1201743399") == "https://a.is/?to=[EMAIL]&kt=[IDENTITY]"


def garbled(text):
    return "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in text.encode())


@pytest.mark.parametrize("text", [*PARAGRAPHS["is"][:2], "„Á Ísafirði“ – ÞÓR 😀", "Öösel sõi ta šokolaadi", "Привет"])
def test_mojibake_is_repaired(text):
    assert repaired(garbled(text)) == repaired(garbled(garbled(text))) == repaired(text) == text
    assert repaired(text.encode().decode("latin-1")) == text
    assert repaired(f"„ÞAÐ“ {garbled(text)} það…“") == f"„ÞAÐ“ {text} það…“"


@pytest.mark.parametrize(
    "text", ["„ÞAÐ“ er á\xa0„því“…", "“IRMÃ” e NÃO", "”HYVÄ” PÄÄ–", "Â’R groß“ ÚŽASNÝ PÍŠE", "«été\xa0»"]
)
def test_sound_text_is_not_repaired(text):
    assert repaired(text) == text


def page(*paragraphs):
    return "<meta charset=utf-8><article>" + "".join(f"<p>{each}</p>" for each in paragraphs)


def test_the_default_recipe_writes_personal_data_nowhere(tmp_path):
    secrets = [values[0] for values in PERSONAL.values()]
    contact = f"Hafið samband við okkur: {' eða '.join(secrets)}."
    pages = [
        response("https://a.is/?fra=jon@daemi.is", page(*PARAGRAPHS["is"][:3], contact)),
        response("https://a.is/2", page(*map(garbled, PARAGRAPHS["is"][3:]))),
    ]
    inputs = write_warc(tmp_path / "a.warc", pages), write_rows(tmp_path / "b.jsonl", {"short": contact})
    corpus = build(tmp_path / "out", *inputs, "--language", "is")
    shown = "Hafið samband við okkur: [EMAIL] eða [IP] eða [PHONE] eða [IBAN] eða [IDENTITY]."
    assert [row["text"].split("\n") for row in corpus.clean] == [[*PARAGRAPHS["is"][:3], shown], PARAGRAPHS["is"][3:]]
    assert [row["text"] for row in corpus.dirty] == [shown]
    staged = [pa.ipc.open_file(path).read_all().to_pylist() for path in (tmp_path / "out").rglob("*.arrow")]
    assert shown in str(staged)
    assert not [secret for secret in (*secrets, "jon@daemi.is") if secret in str((staged, corpus))]
    assert build(tmp_path / "out", "--set", "edit.mask=false").dirty[0]["text"] == contact


def test_training_text_is_masked_and_its_spans_follow(tmp_path):
    text = "Skrifið jon.jonsson@daemi.is. Click here"
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": text, "label": 0, "spans": [[30, 40, "Foreign"]]}))
    [row] = read_labels(tmp_path / "a.jsonl")
    assert [row.text] == list(read_texts(tmp_path / "a.jsonl")) == ["Skrifið [EMAIL]. Click here"]
    assert row.text[row.spans[0].start : row.spans[0].end] == "Click here"
