import random
import subprocess
import sys
import unicodedata

import fasttext
import huggingface_hub
import pytest
from prose import PARAGRAPHS

from crawlsift.corpus.errors import UsageError
from crawlsift.models.language import Detection, fetch_model, load_detector
from crawlsift.models.language_codes import label_code, language_code

ICELANDIC, ENGLISH = PARAGRAPHS["is"], PARAGRAPHS["en"]
LABELS = {"is": "isl_Latn", "en": "en", "et": "ekk_Latn", "eu": "eu", "de": "deu_Latn"}


def train(folder, lines, **settings):
    (folder / "train.txt").write_text("\n".join(lines), encoding="utf-8")
    defaults = {"dim": 8, "minn": 2, "maxn": 4, "bucket": 5000, "epoch": 60, "lr": 1.0, "thread": 1, "verbose": 0}
    return fasttext.train_supervised(str(folder / "train.txt"), **defaults | settings)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    lines = [
        f"__label__{label} {' '.join(words[start : start + 8])}"
        for language, label in LABELS.items()
        for words in map(str.split, PARAGRAPHS[language])
        for start in range(0, len(words), 4)
    ]
    random.Random(0).shuffle(lines)
    train(folder, lines).save_model(str(folder / "tiny.bin"))
    return folder / "tiny.bin"


@pytest.fixture(params=["built-in", "fastText"])
def detector(request):
    return load_detector(None if request.param == "built-in" else str(request.getfixturevalue("model")))


@pytest.mark.parametrize(
    ("code", "spellings"),
    [
        ("is", ["is", "IS", "isl", "Ice", " is\n"]),
        ("et", ["et", "est", "ekk"]),
        ("eu", ["eus", "baq"]),
        ("no", ["no", "nor", "nb", "nob"]),
        ("nn", ["nno"]),
        ("zh", ["zho", "chi", "cmn"]),
        ("he", ["heb", "iw"]),
        ("vro", ["VRO"]),
        ("any", ["any", "ANY"]),
    ],
)
def test_a_language_has_one_code(code, spellings):
    assert {language_code(spelling) for spelling in spellings} == {code}


@pytest.mark.parametrize(
    ("typed", "meant"), [("Icelandic", "is"), ("islandic", "is"), ("is-IS", "is"), ("ekk_Latn", "et"), ("engl", "en")]
)
def test_a_wrong_code_is_refused_with_the_nearest(typed, meant):
    with pytest.raises(UsageError, match=rf"'{typed}' is not a language code. Did you mean {meant}\b"):
        language_code(typed)


@pytest.mark.parametrize("typed", ["", "123", "is,en"])
def test_what_is_no_code_is_refused(typed):
    with pytest.raises(UsageError, match="ISO 639"):
        language_code(typed)


def test_labels_outside_iso_639_stay():
    assert [label_code(label) for label in ("zh-Hant", "jw", "nah")] == ["zh", "jv", "nah"]


def test_importing_the_codes_reads_no_tables():
    check = "import sys, crawlsift.models.language_codes; sys.exit('iso639' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


def test_paragraphs_get_their_language(detector):
    for language in filter(detector.knows, PARAGRAPHS):
        for paragraph in PARAGRAPHS[language]:
            found = detector.detect(paragraph)
            assert (found.language, found.foreign_share) == (language, 0)
            assert detector.min_score(language) <= found.score <= 1


def test_faroese_is_not_icelandic():
    assert {load_detector(None).detect(text).language for text in PARAGRAPHS["fo"]} == {"fo"}


@pytest.mark.parametrize(
    ("text", "language"),
    [("Hvað er klukkan?", "is"), ("The shop is closed.", "en"), ("Eskerrik asko zure laguntzagatik.", "eu")],
)
def test_one_short_sentence_gets_its_language(text, language):
    assert load_detector(None).detect(text).language == language


def test_text_in_no_known_language_is_undetermined():
    chance = random.Random(0)
    noise = " ".join("".join(chance.choices("bcdfghjklmnpqrstvwxz", k=7)) for _ in range(300))
    assert load_detector(None).detect(noise).language == "und"


def test_english_names_do_not_make_an_unknown_language_english():
    chance = random.Random(0)
    syllables = [consonant + vowel for consonant in "bdfgkmnptvwxz" for vowel in "aeiouɔɛ"]
    for _ in range(200):
        words = ["".join(chance.choices(syllables, k=chance.randint(1, 3))) for _ in range(80)]
        words.insert(chance.randrange(80), "the President of the United States and the Washington Post")
        found = load_detector(None).detect(" ".join(words))
        assert found.language != "en" or found.score < 0.5


@pytest.mark.parametrize("text", ["", " \n\t", "12 345,6 %", "?!… <> _", "\0\ud800\uffff", "1 2\n" * 20_000])
def test_text_without_letters_is_undetermined(detector, text):
    assert detector.detect(text) == Detection("und", 0.0, None)


@pytest.mark.parametrize(
    "rewrite",
    [
        str.upper,
        lambda text: text.upper() + " iPhone",
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: "\xad".join(text),
        lambda text: text.replace(" ", "\r\n"),
    ],
)
def test_another_form_of_a_text_gets_the_same_label(detector, rewrite):
    for language in LABELS:
        found = detector.detect(rewrite(PARAGRAPHS[language][0]))
        assert found.language == language
        assert found.score > 0.9


@pytest.mark.parametrize("odd", ["\0", "\x1b", "\x85", "\ud800", "\ufdd0", "\uffff", "\U0005fffe", "<", "<!--", "</s>"])
def test_text_after_an_odd_character_is_read(detector, odd):
    assert detector.detect(f"the {odd} {ICELANDIC[0]}").language == "is"


def test_any_characters_give_a_score_and_share_in_range(detector):
    chance = random.Random(0)
    for _ in range(100):
        top = chance.choice([0x100, 0x3000, 0x110000])
        found = detector.detect("".join(chr(chance.randrange(top)) for _ in range(chance.randrange(3000))))
        assert 0 <= found.score <= 1
        assert 0 <= (found.foreign_share or 0) <= 1


def test_a_long_text_is_not_judged_by_its_start(detector):
    found = detector.detect("\n".join(ENGLISH * 20 + ICELANDIC * 80))
    assert found.language == "is"
    assert found.foreign_share == pytest.approx(0.2, abs=0.06)


@pytest.mark.parametrize("repeats", [32, 60, 480])
def test_a_sample_does_not_fall_in_with_alternating_languages(detector, repeats):
    found = detector.detect("\n".join([ICELANDIC[0], ENGLISH[0]] * repeats))
    assert 0.3 < found.foreign_share < 0.7


def test_foreign_lines_are_measured_and_dropped(detector):
    native = [ICELANDIC[0], "", "Read more", *ICELANDIC[1:]]
    text = "\n".join([*native[:4], ENGLISH[0], *native[4:]])
    assert detector.detect(text).foreign_share == pytest.approx(len(ENGLISH[0]) / len(text.replace("\n", "")))
    assert detector.drop_foreign_lines(text, "is") == "\n".join(native)


def test_no_line_is_foreign_to_a_language_that_the_detector_lacks(detector):
    assert detector.drop_foreign_lines(ICELANDIC[0], "vro") == ICELANDIC[0]


def test_a_detector_knows_only_what_it_can_name(model):
    codes = ["is", "et", "fo", "he", "vro", "und", "any"]
    assert list(filter(load_detector(None).knows, codes)) == ["is", "et", "fo", "he"]
    assert list(filter(load_detector(str(model)).knows, codes)) == ["is", "et"]


def test_glotlid_has_its_published_limits(model, tmp_path):
    labels = ["isl_Latn", *(f"und_{number}" for number in range(2000))]
    train(tmp_path, [f"__label__{label} orð" for label in labels], epoch=1).save_model(str(tmp_path / "glot.bin"))
    assert [load_detector(str(tmp_path / "glot.bin")).min_score(code) for code in ("is", "de")] == [0.863, 0.65]
    assert load_detector(str(model)).min_score("is") == 0.65


def test_a_model_is_loaded_once(model):
    assert load_detector(str(model)) is load_detector(str(model))


@pytest.mark.parametrize("output_too", [False, True])
def test_a_quantised_model_is_accepted(tmp_path, output_too):
    trained = train(tmp_path, [f"__label__{number} orð{number}" for number in range(300)], epoch=1, bucket=300)
    trained.quantize(qout=output_too, qnorm=True)
    trained.save_model(path := str(tmp_path / "small.ftz"))
    assert fetch_model(path) == path


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda _: b"", "is not a fastText model"),
        (lambda _: b"<html>Not found</html>" * 9, "is not a fastText model"),
        (lambda whole: whole[:200], "is cut off"),
        (lambda whole: whole[:-4], "is cut off"),
        (lambda whole: whole[:36] + b"\2" + whole[37:], "holds word vectors"),
    ],
)
def test_a_file_that_is_no_whole_classifier_is_refused(model, tmp_path, spoil, cause):
    (tmp_path / "bad.bin").write_bytes(spoil(model.read_bytes()))
    with pytest.raises(UsageError, match=f"bad.bin {cause}"):
        load_detector(str(tmp_path / "bad.bin"))


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    for path in (tmp_path / "absent.bin", tmp_path):
        with pytest.raises(UsageError, match=f"{path.name} cannot be read"):
            fetch_model(str(path))


def test_a_hub_name_is_resolved_to_its_file(model, monkeypatch):
    def download(repo, file):
        if (repo, file) != ("owner/repo", "v3/model.bin"):
            raise FileNotFoundError("no such entry")
        return str(model)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert fetch_model("hf://owner/repo/v3/model.bin") == str(model)
    with pytest.raises(UsageError, match="cannot be downloaded: no such entry"):
        fetch_model("hf://owner/repo/other.bin")
    with pytest.raises(UsageError, match="names no file"):
        fetch_model("hf://owner/repo")
