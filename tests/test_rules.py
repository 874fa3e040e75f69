import math
import random
import unicodedata
from collections import Counter

import pytest
from prose import PARAGRAPHS

from crawlsift.corpus.schema import MEASURES
from crawlsift.pipelines.chain import judge_texts
from crawlsift.pipelines.recipe_files import read_recipe
from crawlsift.text.measures import measure_texts

ENGLISH, ICELANDIC = ("\n".join(PARAGRAPHS[code]) for code in ("en", "is"))


def measures(text, stop_words=()):
    return dict(zip(MEASURES, measure_texts([text], stop_words)[0].tolist(), strict=True))


def judged(text, recipe, language, **settings):
    return judge_texts([text], read_recipe(recipe, language=language, **settings), None).to_pylist()[0]


def test_counts_of_a_small_text():
    found = measures(
        "The cat sat, and the dog didn't.\n- well-known #tag {x}\nWait...\nSjá „þetta.“", ["the", "and", "of"]
    )
    assert [found[name] for name in ("words", "lines", "sentences", "stop_words", "curly_brackets")] == [15, 4, 4, 2, 1]
    assert found["stop_word_share"] == 3 / 15
    assert found["letter_word_share"] == 15 / 26
    assert (found["hashes_per_word"], found["ellipses_per_word"]) == (1 / 26, 1 / 26)
    assert (found["bullet_line_share"], found["ellipsis_line_share"], found["punctuated_line_share"]) == (
        0.25,
        0.25,
        0.75,
    )


def test_numbers_and_addresses_are_one_word_each():
    assert measures("3,000.50 12:30 https://a.example/b-c?d=1 jon@a.example")["words"] == 4


@pytest.mark.parametrize("seed", range(40))
def test_repetition_matches_its_definition(seed):
    rng = random.Random(seed)
    pool = [" ".join(rng.choices(["aa", "bb", "cc", "dd"], k=rng.randint(1, 12))) for _ in range(12)]
    lines = rng.choices(pool, k=rng.randint(1, 30))
    text, words = "\n".join(lines), " ".join(lines).split()
    found = measures(text)
    assert found["repeated_line_share"] == pytest.approx(1 - len(set(lines)) / len(lines))
    repeated = sum(map(len, lines)) - sum(map(len, set(lines)))
    assert found["repeated_line_character_share"] == pytest.approx(repeated / len(text))
    for size in range(2, 5):
        most = max(Counter(tuple(words[at : at + size]) for at in range(len(words) - size + 1)).values(), default=0)
        assert found[f"top_{size}gram_share"] == pytest.approx((most > 1) * most * (3 * size - 1) / len(text))
    for size in range(5, 11):
        seen, repeats, at = set(), 0, 0
        while len(gram := tuple(words[at : at + size])) == size:
            repeats, at = (repeats + 1, at + size) if gram in seen else (repeats, at + 1)
            seen.add(gram)
        assert found[f"repeated_{size}gram_share"] == pytest.approx(repeats * size * 2 / len(text))


@pytest.mark.parametrize("seed", range(20))
def test_any_characters_give_finite_measures(seed):
    rng = random.Random(seed)
    alphabet = "aZ9 \n\r\t.-'’:/…#{\0\u0301中ก😀\U0002a6d6\U0010ffff"
    texts = ["".join(rng.choices(alphabet, k=rng.randint(0, 40))) for _ in range(200)]
    values = measure_texts(texts, ["a"])
    assert ((values >= 0) & (values < 1000)).all()


def test_distinct_lines_with_blank_lines_between_repeat_nothing():
    found = measures("\n\n\n \n".join(f"Line {word}" for word in ("one", "two", "three", "four")))
    assert not any(value for name, value in found.items() if name.startswith(("repeated", "top")))


def test_line_endings_and_decomposed_accents_change_no_count():
    typed_otherwise = measures(unicodedata.normalize("NFD", ICELANDIC).replace("\n", "\r\n"), ["í", "á"])
    for name in ("words", "lines", "sentences", "stop_words", "mean_word_length", "punctuated_line_share"):
        assert typed_otherwise[name] == measures(ICELANDIC, ["í", "á"])[name]


@pytest.mark.parametrize("recipe", ["default", "fineweb"])
@pytest.mark.parametrize("language", ["is", "any"])
@pytest.mark.parametrize("text", ["", " \n\t", "?!... ---", "12 34 56"])
def test_text_without_words_gets_a_verdict(text, language, recipe):
    row = judged(text, recipe, language)
    assert row["reasons"]
    assert row["language"] == "und"
    assert not any(isinstance(value, float) and math.isnan(value) for value in row.values())


@pytest.mark.parametrize("recipe", ["default", "fineweb"])
@pytest.mark.parametrize("language", PARAGRAPHS)
def test_ordinary_prose_is_clean_in_every_language(language, recipe):
    text = "\n".join(PARAGRAPHS[language])
    assert judged(text, recipe, language)["reasons"] == []
    assert judged(text, recipe, "any")["reasons"] == []


def test_a_script_without_spaces_is_not_judged_as_english():
    text = (
        "今天早上港口的工人开始修理旧码头，因为冬天的风暴把它损坏得很严重。镇长说，工程大约需要三个月，费用由政府承担。\n"
        "许多渔民对此表示欢迎，他们希望夏季到来之前能够重新使用这个地方。学校也计划带孩子们去参观，了解家乡的历史。"
    )
    assert judged(text, "fineweb", "zh")["reasons"] == []


@pytest.mark.parametrize(("opening", "closing"), ["„“", "«»", "»«"])
def test_lines_in_any_quotation_marks_count_as_punctuated(opening, closing):
    row = judged("\n".join(opening + line + closing for line in PARAGRAPHS["is"]), "fineweb", "is")
    assert (row["reasons"], row["punctuated_line_share"]) == ([], 1)


def test_faroese_is_not_clean_in_an_icelandic_build():
    assert judged("\n".join(PARAGRAPHS["fo"]), "default", "is")["reasons"] == ["language/other"]
    assert "language/undetermined" in judged("1 2 3", "raw", "is")["reasons"]


def test_a_dirty_row_lists_every_reason():
    row = judged("The {lorem ipsum} of the day is here...\n" * 3, "fineweb", "en")
    assert {"length/few_words", "words/lorem_ipsum", "symbols/curly_brackets", "repetition/lines"} <= set(
        row["reasons"]
    )


def test_fineweb_cleans_the_lines_of_what_it_keeps():
    extra = "\nHome\nPlease enable JavaScript to continue.\nRead our Privacy Policy here."
    assert judged(ENGLISH.replace(".", ".[12]", 1) + extra, "fineweb", "en")["text"] == ENGLISH
    assert judged("Home\nAbout us", "fineweb", "any")["text"] == "Home\nAbout us"


def test_a_rule_takes_a_number_or_is_turned_off():
    short = PARAGRAPHS["is"][0]
    assert judged(short, "default", "is", rules={"length/few_words": 500})["reasons"] == ["length/few_words"]
    assert judged(short[:60], "raw", "is", rules={"length/few_words": True})["reasons"] == ["length/few_words"]
    assert judged(short[:60], "raw", "is", rules={"length/few_words": False})["reasons"] == []


def test_foreign_lines_are_measured_and_can_be_dropped():
    mixed = f"{ICELANDIC}\n{PARAGRAPHS['en'][0]}"
    assert judged(mixed, "raw", "is", rules={"language/foreign_lines": 0.02})["reasons"] == ["language/foreign_lines"]
    row = judged(mixed, "raw", "is", edit={"drop_foreign_lines": True})
    assert (row["text"], row["foreign_share"]) == (ICELANDIC, 0)
