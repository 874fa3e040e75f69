import io
import json
import math
import random
import re
import shutil
import unicodedata

import numpy as np
import pytest
from prose import PARAGRAPHS
from sample_crawl import article, word_salad
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from crawlsift.corpus.errors import UsageError
from crawlsift.corpus.training_text import Labelled, Span
from crawlsift.models.calibration import limit_without_labels
from crawlsift.models.grammar import train_grammar
from crawlsift.models.grams import character_grams, word_grams
from crawlsift.models.kneser_ney import write_arpa
from crawlsift.models.passages import hold_out, sample_passages
from crawlsift.models.perplexity import piece_names
from crawlsift.models.scorers import Scorers
from crawlsift.models.train_settings import ScorerSettings
from crawlsift.models.training import train_scorers
from crawlsift.models.words import split_words

SENTENCE = "Árið 2019 fóru 1.250 FARÞEGAR með Norrænu frá Seyðisfirði til Þórshafnar."


def texts(make, count, seed):
    rng = random.Random(seed)
    return [make(rng) for _ in range(count)]


def advert(rng):
    """Fluent, and as like the curated text as can be: only labels can tell."""
    return article(rng).replace(".", ". Smelltu hér.")


CURATED = [*texts(article, 100, 1), SENTENCE]
GOOD, SALAD = texts(article, 50, 2), texts(word_salad, 50, 3)
LABELS = [Labelled(text, 1) for text in texts(article, 30, 4)] + [Labelled(t, 0) for t in texts(word_salad, 30, 5)]


def train(folder, curated=CURATED, crawl=(), labels=(), **settings):
    trained = train_scorers("is", curated, crawl, labels, folder, ScorerSettings(**settings), lambda step: None)
    return Scorers.load(folder), trained


def kept(scorers, documents):
    return np.mean(np.array(scorers.score(documents)["quality_score"]) >= scorers.limits["quality/score"])


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    train(folder, labels=LABELS)
    return folder


@pytest.fixture(scope="module")
def scorers(bundle):
    return Scorers.load(bundle)


def test_curated_text_alone_tells_good_from_bad_and_prints_nothing(tmp_path, capfd):
    scorers, _ = train(tmp_path)
    assert kept(scorers, GOOD) >= 0.8
    assert kept(scorers, SALAD + PARAGRAPHS["en"]) == 0
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("bad", [15, 105])
def test_the_share_of_bad_text_in_the_crawl_does_not_matter(tmp_path, bad):
    scorers, _ = train(tmp_path, crawl=texts(article, 150 - bad, 6) + texts(word_salad, bad, 7))
    assert kept(scorers, GOOD) >= 0.8
    assert kept(scorers, SALAD) == 0


@pytest.mark.parametrize("bad", [100, 700])
def test_a_crawl_widens_a_limit_that_narrow_curated_text_set_too_tight(bad):
    rng = np.random.default_rng(0)
    curated, good, junk = rng.normal(0, 1, 500), rng.normal(2.5, 1, 1000 - bad), rng.uniform(6, 30, bad)
    assert np.mean(good < limit_without_labels(curated, np.empty(0), 0.5)) < 0.4
    limit = limit_without_labels(curated, np.concatenate((good, junk)), 0.5)
    assert np.mean(good < limit) > 0.85
    assert limit < junk.min()
    assert limit_without_labels(curated, junk, 0.5) < 8  # a crawl of nothing but junk


def test_labels_teach_what_curated_text_cannot(tmp_path):
    curated = CURATED + texts(advert, 50, 8)
    labels = [*LABELS[:30], *(Labelled(text, 0) for text in texts(advert, 30, 9)), Labelled(" ", 0)]
    adverts = texts(advert, 20, 10)
    assert kept(train(tmp_path, curated)[0], adverts) > 0.8
    scorers, trained = train(tmp_path, curated, labels=labels)
    assert (kept(scorers, GOOD), kept(scorers, adverts)) == (1, 0)
    assert [score >= 0.5 for score in trained.out_of_fold_scores] == [row.label == 1 for row in labels]


def test_out_of_fold_scores_cannot_predict_random_labels(tmp_path):
    labels = [Labelled(text, at % 2) for at, text in enumerate(texts(article, 120, 11))]
    scores = train(tmp_path, labels=labels)[1].out_of_fold_scores
    assert np.mean((scores >= 0.5) == [row.label for row in labels]) < 0.68


def test_spans_teach_which_part_of_a_document_is_bad(tmp_path):
    rng = random.Random(12)

    def mixed():
        before, table = article(rng), " | ".join(f"{rng.choice(['KR', 'Valur', 'Fram'])} {n}" for n in range(60))
        span = Span(len(before) + 1, len(before) + 1 + len(table), "table")
        return Labelled(f"{before}\n{table}\n{article(rng)}", 0, (span,))

    scorers, _ = train(tmp_path, labels=LABELS[:30] + [mixed() for _ in range(30)])
    unseen = mixed()
    [(start, end)], none = scorers.score([unseen.text, GOOD[0]])["bad_spans"]
    assert (start, end) == pytest.approx(unseen.spans[0][:2], abs=100)
    assert none == []


def test_a_training_sentence_with_capitals_and_digits_is_fluent(scorers):
    scores = scorers.score([SENTENCE, SENTENCE.upper().replace("2019", "7"), SALAD[0]])
    seen, respelt, salad = scores["perplexity"]
    assert seen == respelt < salad


def test_an_unknown_script_is_not_mistaken_for_fluent_text(scorers):
    scores = scorers.score(["Это совсем другой язык. " * 9, "这是完全不同的语言。" * 9, "12 | 7 | 2020 " * 9])
    assert min(scores["perplexity"]) > 3 * scorers.limits["quality/perplexity"]
    assert scores["perplexity_bucket"] == ["tail"] * 3


def test_buckets_split_ordinary_text_and_follow_perplexity(tmp_path):
    crawl = texts(article, 100, 13)
    scores = train(tmp_path, crawl=crawl)[0].score(crawl)
    ranked = [bucket for _, bucket in sorted(zip(scores["perplexity"], scores["perplexity_bucket"], strict=True))]
    assert ranked == ["head"] * 30 + ["middle"] * 30 + ["tail"] * 40


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: re.sub(r"([.,])", r" \1 ", text),
        lambda text: text.replace("\n", " "),
        lambda text: text.replace(" ", "\r\n", 9),
        lambda text: "\ufeff" + text.replace("nn", "n\u00adn"),
        lambda text: unicodedata.normalize("NFD", text),
    ],
)
def test_scores_ignore_spacing_line_breaks_and_composition(scorers, retype):
    documents = [*GOOD[:5], *SALAD[:5], SENTENCE]
    plain, retyped = scorers.score(documents), scorers.score([retype(text) for text in documents])
    assert (plain["perplexity"], plain["quality_score"]) == (retyped["perplexity"], retyped["quality_score"])


def odd_texts():
    rng = random.Random(14)
    alphabet = [*"aÞİß1٣ .,\n\0▁\u0301\u00ad\u0085\u2028語😀=\u0338", "\ud800", "</s>", "<unk>", "x" * 40]
    return ["", " \n", "...", "\u00ad", *("".join(rng.choices(alphabet, k=rng.randrange(60))) for _ in range(300))]


def assert_sound(scorers):
    documents = odd_texts()
    scores = scorers.score(documents)
    assert all(1 <= value < math.inf for value in scores["perplexity"])
    assert all(0 <= value <= 1 for value in scores["quality_score"])
    for text, spans in zip(documents, scores["bad_spans"], strict=True):
        assert all(0 <= start < end <= len(text) for start, end in spans)


def test_any_text_gets_finite_scores(scorers):
    assert_sound(scorers)
    assert kept(scorers, ["", " \n", "..."]) == 0


def test_words_point_back_into_the_text():
    for text in odd_texts():
        words = split_words(text)
        assert len(words.starts) == len(words.spaced.split()) == len(words.hashes)
        assert all(words.ends[:-1] <= words.starts[1:])
    words = split_words("Já,  TAKK: 1.250")
    assert words.spaced == "já , takk : 0 . 0"
    assert (words.starts.tolist(), words.ends.tolist()) == ([0, 2, 5, 9, 11, 12, 13], [2, 3, 9, 10, 12, 13, 16])


def test_scores_do_not_depend_on_the_batch(scorers):
    together, alone = scorers.score([SALAD[0], "", GOOD[0]]), scorers.score([GOOD[0]])
    assert {name: column[2:] for name, column in together.items()} == alone
    assert scorers.score([]) == {name: [] for name in alone}


def test_a_long_text_is_judged_like_its_parts(scorers):
    assert (kept(scorers, ["\n".join(GOOD * 10)]), kept(scorers, ["\n".join(SALAD * 10)])) == (1, 0)
    good, bad = "\n".join(GOOD * 6), "\n".join(SALAD * 3)
    spans = scorers.score(["", f"{good} {bad}", GOOD[0]])["bad_spans"][1]
    assert spans[-1][1] == len(good) + 1 + len(bad)
    assert sum(end - start for start, end in spans) == pytest.approx(len(bad), rel=0.02)


def test_the_same_text_gives_the_same_bytes_in_any_folder(bundle, tmp_path):
    train(tmp_path, iter(CURATED), labels=LABELS)
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {
        file.name: file.read_bytes() for file in bundle.iterdir()
    }


def test_the_profile_has_the_words_and_fits_the_text_of_the_language(tmp_path):
    rng = random.Random(15)
    words = [" ".join(PARAGRAPHS["en"]).split(), ["x" * 14 + letter for letter in "abcdefghijklmnop"]]
    english, wordy = ([" ".join(rng.choices(pool, k=90)) for _ in range(40)] for pool in words)
    profile = train(tmp_path, english)[0].profile
    assert {"the", "and", "to"} <= set(profile.stop_words)
    assert profile.limits["words/long"] < 15 < train(tmp_path, wordy)[0].profile.limits["words/long"]


@pytest.mark.parametrize("curated", [[], PARAGRAPHS["is"][:4], [GOOD[0]] * 500])
def test_too_little_text_says_how_much_is_needed(tmp_path, curated):
    with pytest.raises(UsageError, match="needs at least 10,000"):
        train(tmp_path, curated)


def test_a_vocabulary_in_which_every_piece_is_frequent_trains(tmp_path):
    rng = random.Random(16)
    scorers, _ = train(tmp_path, [" ".join(rng.choices(["já", "nei", "kannski"], k=200)) for _ in range(30)])
    known, unknown = scorers.score(["já nei nei kannski já", GOOD[0]])["perplexity"]
    assert known < 2 < unknown


def test_text_without_words_is_refused(tmp_path):
    with pytest.raises(UsageError, match="needs at least"):
        train(tmp_path, ["\u200b" * size for size in range(400, 440)])


def test_labels_of_one_class_are_refused(tmp_path):
    with pytest.raises(UsageError, match="Every label is 1"):
        train(tmp_path, labels=LABELS[:30])


def test_text_past_the_bound_is_sampled_evenly_and_in_order():
    documents = [f"{number:05} " + "orð " * 120 for number in range(2000)]
    numbers = [int(text[:5]) for text in sample_passages(documents, 100_000)]
    assert len(numbers) == 100_000 // 485
    assert numbers == sorted(numbers)
    assert 800 < np.median(numbers) < 1200


def test_passages_lose_no_text_and_those_held_out_are_not_learned_from():
    documents = ["\n".join(GOOD[:30]), "Stutt.", *GOOD[30:]]
    passages = sample_passages(documents, 10**6)
    seen, held = hold_out(passages)
    assert " ".join(passages).split() == " ".join(documents).split()
    assert held
    assert sorted(seen + held) == sorted(passages)


def own_models(folder, lines):
    model = io.BytesIO()
    options = {"vocab_size": 400, "hard_vocab_limit": False, "minloglevel": 2, "num_threads": 1}
    SentencePieceTrainer.train(sentence_iterator=iter(lines), model_writer=model, **options)
    (folder / "own.model").write_bytes(model.getvalue())
    tokenizer = SentencePieceProcessor(model_proto=model.getvalue())
    write_arpa([np.array(ids) for ids in tokenizer.encode(lines)], piece_names(tokenizer), 3, folder / "own.arpa")
    return {"sentencepiece": str(folder / "own.model"), "kenlm": str(folder / "own.arpa")}


def as_ccnet(text):
    return "".join(each for each in unicodedata.normalize("NFD", text.lower()) if not unicodedata.combining(each))


@pytest.mark.parametrize(("normaliser", "prepare"), [("none", str), ("ccnet", as_ccnet)])
def test_a_users_own_models_join_the_bundle(tmp_path, normaliser, prepare):
    files = own_models(tmp_path, [prepare(text) for text in texts(article, 100, 17)])
    scorers, _ = train(tmp_path / "bundle", normaliser=normaliser, **files)
    assert (tmp_path / "bundle/ngrams.kenlm").read_bytes() == (tmp_path / "own.arpa").read_bytes()
    good, salad, foreign = scorers.score([GOOD[0], SALAD[0], "Это совсем другой язык. " * 9])["perplexity"]
    assert good < 2
    assert good < salad < foreign
    assert_sound(scorers)


def test_wrong_models_of_ones_own_are_refused(tmp_path, bundle):
    files = own_models(tmp_path, PARAGRAPHS["en"])
    for settings, message in [
        ({"kenlm": files["kenlm"]}, "both files"),
        (files | {"kenlm": files["sentencepiece"]}, "own.model cannot be read"),
        (files | {"kenlm": "absent.arpa"}, "no such file"),
        (files | {"sentencepiece": files["kenlm"]}, "not a SentencePiece model"),
        (files | {"sentencepiece": str(bundle / "sentencepiece.model")}, "knows only"),
    ]:
        with pytest.raises(UsageError, match=message):
            train(tmp_path / "bundle", **settings)


def test_a_folder_that_is_no_bundle_or_a_newer_one_is_refused(tmp_path):
    with pytest.raises(UsageError, match="holds no scorers"):
        Scorers.load(tmp_path)
    (tmp_path / "scorers.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(UsageError, match="later crawlsift"):
        Scorers.load(tmp_path)


def test_hashes_stay_where_stored_bundles_have_their_weights():
    """If this fails, old bundles score wrongly: keep the old hashing for them, under a new format number."""
    words = split_words(SENTENCE)
    scores = np.linspace(0, 9, 5 * len(words.hashes)).reshape(-1, 5)
    slots = character_grams(words.codes), word_grams(words.hashes, words.endings, words.shapes, scores)
    assert [each.sum() for each in (*slots, np.flatnonzero(train_grammar([SENTENCE] * 9)))] == [
        27628424,
        18856305,
        4870,
    ]


def test_a_cut_off_file_is_named(bundle, tmp_path):
    for file in bundle.iterdir():
        copy = shutil.copytree(bundle, tmp_path / file.stem)
        (copy / file.name).write_bytes(file.read_bytes()[: file.stat().st_size // 2])
        with pytest.raises(UsageError, match=file.name):
            Scorers.load(copy)
