import json
import random

import datasets
import pyarrow.parquet as pq
import pytest
import sentencepiece
from builds import build, run, write_rows
from prose import PARAGRAPHS
from tokenizers import Tokenizer, models, pre_tokenizers

WORDS = [word for word in " ".join(PARAGRAPHS["is"]).split() if word.isalpha()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A corpus of three inputs, with more rejects than clean documents, and two tokenizers."""
    folder, rng = tmp_path_factory.mktemp("export"), random.Random(0)
    for part in range(3):
        endings = rng.choices(["\u2028endir", " where", " select a from b"], [3, 6, 1], k=700)
        texts = [" ".join(rng.choices(WORDS, k=rng.randrange(1, 60))) + ending for ending in endings]
        write_rows(folder / f"in/{part}.jsonl", {f"{part}-{at}": text for at, text in enumerate([*texts, ""])})
    build(folder / "corpus", folder / "in", "--language", "any", "--recipe", "query-free")
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(PARAGRAPHS["is"]), model_prefix=folder / "pieces", vocab_size=120, minloglevel=2
    )
    words = Tokenizer(models.WordLevel({"?": 0}, unk_token="?"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    words.enable_truncation(4)
    words.save(str(folder / "tokenizer.json"))
    return folder


def export(folder, output, format, *flags):
    assert run("export", folder / "corpus", "--output", output, "--format", format, *flags) == 0
    if format == "arrow":
        return {name: rows.to_list() for name, rows in datasets.load_from_disk(output).items()}
    sets = [path for path in output.glob("[!.]*") if path.is_dir()]
    if format == "parquet":
        return {path.name: pq.read_table(path).to_pylist() for path in sets}
    lines = {path.name: "".join(file.read_text("utf-8") for file in sorted(path.iterdir())) for path in sets}
    return {name: list(map(json.loads, own.splitlines())) for name, own in lines.items()}


def assert_balanced(clean, dirty, count):
    counts = [[count(row["text"]) for row in rows] for rows in (clean, dirty)]
    assert counts == [[row["tokens"] for row in rows] for rows in (clean, dirty)]
    assert abs(sum(counts[0]) - sum(counts[1])) <= max(map(max, counts)) / 2


def words(text):
    return len(text.split())


def test_the_larger_set_is_sampled_by_the_seed_alike_in_each_format(folder, tmp_path):
    pieces, flags = sentencepiece.SentencePieceProcessor(str(folder / "pieces.model")), ["--balance-tokens"]
    flags.append(folder / "pieces.model")
    sets = export(folder, tmp_path / "a", "arrow", *flags)
    assert_balanced(sets["clean"], sets["dirty"], lambda text: len(pieces.encode(text)))
    assert len(datasets.load_from_disk(tmp_path / "a/clean")) == pq.read_table(folder / "corpus/clean").num_rows
    assert all(row["reasons"] for row in sets["dirty"])
    assert {row["id"][0] for row in sets["dirty"]} == set("012")
    assert export(folder, tmp_path / "b", "jsonl", *flags, "--workers", 2) == sets
    other = export(folder, tmp_path / "a", "parquet", *flags, "--seed", 1)
    assert other["clean"] == sets["clean"]
    assert other["dirty"] != sets["dirty"]


def test_clean_is_cut_when_the_chosen_rejects_are_fewer(folder, tmp_path):
    sets = export(folder, tmp_path, "parquet", "--balance-tokens", folder, "--reasons", "query/sql")
    assert_balanced(sets["clean"], sets["dirty"], words)
    rejects = pq.read_table(folder / "corpus/dirty").to_pylist()
    assert {row["id"] for row in sets["dirty"]} == {row["id"] for row in rejects if "query/sql" in row["reasons"]}


def test_a_sample_of_everything_with_a_validation_split(folder, tmp_path):
    sets = export(folder, tmp_path, "arrow", "--balance-tokens", folder, "--dirty", "everything", "--validation", 0.2)
    assert_balanced(sets["clean"], sets["dirty"], words)
    assert_balanced(sets["clean_validation"], sets["dirty_validation"], words)
    assert {bool(row["reasons"]) for row in sets["dirty"]} == {True, False}
    assert 0.15 < len(sets["clean_validation"]) / (len(sets["clean"]) + len(sets["clean_validation"])) < 0.25
    trained, held = ({row["text"] for row in sets[f"clean{x}"] + sets[f"dirty{x}"]} for x in ("", "_validation"))
    assert not trained & held


def test_without_a_tokenizer_every_text_is_written_and_an_empty_set_opens(folder, tmp_path):
    sets = export(folder, tmp_path, "arrow", "--validation", 1e-9)
    assert (len(sets["clean"]) + len(sets["dirty"]), sets["clean_validation"]) == (2100, [])


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--reasons", "query/sequel"], "query/sql"),
        (["--validation", "10"], "share"),
        (["--balance-tokens", "missing.model"], "no tokenizer"),
        (["--balance-tokens", __file__], "not a tokenizer"),
        (["--format", "csv"], "arrow"),
    ],
)
def test_a_wrong_call_is_refused(folder, tmp_path, capsys, flags, said):
    assert run("export", folder / "corpus", "--output", tmp_path / "out", "--format", "jsonl", *flags) == 2
    assert said in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_only_a_corpus_is_read_and_only_an_export_replaced(folder):
    assert run("export", folder / "in", "--output", folder / "new", "--format", "jsonl") == 2
    assert run("export", folder / "corpus", "--output", folder / "in", "--format", "jsonl") == 2
    assert run("export", folder / "corpus", "--output", folder / "corpus", "--format", "jsonl") == 2
