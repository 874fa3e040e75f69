import random
from statistics import fmean

import pytest
from builds import build, random_words, write_rows
from datasketch import MinHash
from prose import PARAGRAPHS

from crawlsift.text.minhash import signature, similarity


def dedup(tmp_path, texts, *flags, files=1):
    items = list(texts.items())
    for number in range(files):
        write_rows(tmp_path / f"in/{number}.jsonl", dict(items[number::files]))
    return build(tmp_path / "out", tmp_path / "in", "--language", "any", "--recipe", "dedup", *flags)


def shingles(text):
    words = text.split()
    return {" ".join(words[at : at + 5]) for at in range(len(words) - 4)}


def jaccard(one, other):
    return len(shingles(one) & shingles(other)) / len(shingles(one) | shingles(other))


def pair(rng, shared, own):
    """Two texts whose Jaccard similarity is shared / (shared + 2 * own)."""
    common = random_words(rng, shared + 4)
    return [" ".join(common + random_words(rng, own)) for _ in range(2)]


def test_similarity_is_as_accurate_as_datasketch():
    rng, ours, theirs = random.Random(0), [], []
    for _ in range(150):
        texts = pair(rng, rng.randint(1, 200), rng.randint(1, 50))
        ours.append(similarity(*(signature(text, 5) for text in texts)) - jaccard(*texts))
        one, other = MinHash.bulk([[shingle.encode() for shingle in shingles(text)] for text in texts], num_perm=256)
        theirs.append(one.jaccard(other) - jaccard(*texts))
    assert abs(fmean(ours)) < 0.007
    assert fmean(map(abs, ours)) < 1.25 * fmean(map(abs, theirs))


def test_close_pairs_are_found_and_distant_ones_kept(tmp_path):
    rng, texts = random.Random(1), {}
    for number in range(2000):
        texts[f"close{number}a"], texts[f"close{number}b"] = pair(rng, 180, 10)
        texts[f"far{number}a"], texts[f"far{number}b"] = pair(rng, 130, 35)
    corpus = dedup(tmp_path, texts, "--workers", 1, files=7)
    found = [row for row in corpus.dirty if row["id"].startswith("close")]
    assert len(found) >= 0.995 * 2000
    assert len(corpus.dirty) - len(found) <= 0.001 * 2000
    assert all(row["duplicate_of"] == row["id"][:-1] + "a" and row["similarity"] >= 0.8 for row in found)


def test_three_one_word_texts(tmp_path):
    corpus = dedup(tmp_path, {"c": "hestur", "a": "hestur", "b": "köttur"})
    assert corpus.reasons == {"a": [], "b": [], "c": ["duplicate/exact"]}
    assert (corpus.dirty[0]["duplicate_of"], corpus.dirty[0]["similarity"]) == ("a", 1)


def test_case_and_punctuation_make_a_near_copy(tmp_path):
    text = PARAGRAPHS["is"][0]
    assert dedup(tmp_path, {"a": text, "b": text.upper().replace(". ", " ! ")}).reasons["b"] == ["duplicate/near"]


def test_nothing_is_lost_through_a_chain(tmp_path):
    rng = random.Random(2)
    words, ids = random_words(rng, 5000), rng.sample(range(1000), 900)
    texts = {f"{id:03}": " ".join(words[5 * step : 5 * step + 300]) for step, id in enumerate(ids)}
    corpus = dedup(tmp_path, dict(sorted(texts.items())), "--workers", 1, files=9)
    assert min(jaccard(row["text"], texts[row["duplicate_of"]]) for row in corpus.dirty) > 0.7
    kept = [text for id, text in texts.items() if not corpus.reasons[id]]
    assert max(map(jaccard, kept, kept[1:])) < 0.9


def test_shared_templates_and_tables_with_other_numbers_are_kept(tmp_path):
    rng = random.Random(3)
    template = random_words(rng, 150)
    texts = {f"page{n}": " ".join(template + random_words(rng, 100)) for n in range(300)}
    rows = ("verð", "fjöldi", "þyngd", "lengd", "ár") * 8
    texts |= {f"table{n}": "\n".join(f"{row} {rng.randint(0, 9999)}" for row in rows) for n in range(300)}
    assert dedup(tmp_path, texts).dirty == []


def test_many_near_copies_leave_one(tmp_path):
    rng = random.Random(4)
    words = random_words(rng, 200)
    texts = {f"{n:05}": " ".join(words + random_words(rng, 1)) for n in rng.sample(range(5000), 5000)}
    assert [row["id"] for row in dedup(tmp_path, texts, "--workers", 2, files=8).clean] == ["00000"]


@pytest.mark.parametrize(("first", "size"), [(0x4E00, 3000), (0x0E01, 46)], ids=["Chinese", "Thai"])
def test_scripts_without_spaces(tmp_path, first, size):
    rng = random.Random(5)
    one, other = ("".join(chr(first + rng.randrange(size)) for _ in range(1500)) for _ in range(2))
    corpus = dedup(tmp_path, {"a": one, "b": one[:700] + other[:3] + one[700:], "c": other})
    assert corpus.reasons == {"a": [], "b": ["duplicate/near"], "c": []}


def test_a_dirty_document_displaces_no_good_one(tmp_path):
    text = "\n".join(PARAGRAPHS["is"])
    corpus = dedup(tmp_path, {"a": text + " lorem ipsum", "b": text}, "--set", "rules.words.lorem_ipsum=true")
    assert corpus.reasons == {"a": ["words/lorem_ipsum"], "b": []}


def test_repeated_ids_do_no_harm(tmp_path):
    for name, text in {"1": "eitt", "2": "tvö", "3": "tvö"}.items():
        write_rows(tmp_path / f"in/{name}.jsonl", {"same": text})
    corpus = dedup(tmp_path, {}, files=0)
    assert [row["text"] for row in corpus.clean] == ["eitt", "tvö"]
    assert corpus.dirty[0]["duplicate_source"].endswith("2.jsonl")


def test_the_same_copies_shuffled_leave_the_same_survivors(tmp_path):
    rng = random.Random(6)
    texts = [(f"{n}{copy}", text) for n in range(50) for copy, text in zip("ab", pair(rng, 190, 5), strict=True)]
    found = []
    for workers in (1, 2):
        rng.shuffle(texts)
        corpus = dedup(tmp_path / str(workers), dict(texts), "--workers", workers, files=3 * workers)
        found.append({row["id"]: (row["duplicate_of"], row["similarity"]) for row in corpus.dirty})
    assert found[0] == found[1]
    assert len(found[0]) == 50


def test_the_dedup_recipe_measures_only_when_asked(tmp_path):
    (row,) = dedup(tmp_path, {"a": PARAGRAPHS["is"][0]}).clean
    assert (row["language"], row["words"]) == (None, None)
    (row,) = build(tmp_path / "out", "--set", "measure_all=true").clean
    assert (row["language"], row["lines"]) == ("is", 1)
