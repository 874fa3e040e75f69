import pytest
from builds import build, run, write_rows
from prose import PARAGRAPHS


@pytest.fixture
def rows(tmp_path):
    return write_rows(tmp_path / "a.jsonl", {"long": "\n".join(PARAGRAPHS["is"]), "short": PARAGRAPHS["is"][0]})


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--set", "dedup.treshold=0.9"], "'dedup.threshold'"),
        (["--set", "threshold=0.9"], "'dedup.threshold'"),
        (["--set", "rules.length.few_word=3"], "'rules.length.few_words'"),
        (["--set", "dedup.threshold=80"], "dedup.threshold cannot be '80'"),
        (["--set", "dedup.threshold=0,8"], "dedup.threshold cannot be '0,8'"),
        (["--set", "dedup=false"], "'dedup.enabled'"),
        (["--set", "dedup.lines_ignore=cse"], "Did you mean 'case'"),
        (["--set", "dedup.threshold"], "KEY=VALUE"),
        (["--set", "rules.repetition/lines=30"], "from 0 to 1"),
        (["--set", "rules.repetition.lines=nan"], "Give a number"),
        (["--set", "extract.extractor=trafilature"], "Did you mean 'trafilatura'"),
        (["--set", "rules.quality.perplexity=100"], "--models or --curated"),
        (["--set", "electra.score_all=true"], "ELECTRA"),
        (["--recipe", "finewbe"], "Did you mean 'fineweb'"),
        (["--recipe", "missing.toml"], "missing.toml does not exist"),
        (["--language", "Icelandic"], "is"),
        (["--language", "fit"], "--language-model"),
        (["--workers", "0"], "workers cannot be '0'"),
        (["--worker", "2"], "Did you mean --workers"),
        (["--runner", "NoSuchRunner"], "NoSuchRunner"),
        (["--language-model", "missing.ftz"], "missing.ftz"),
        (["--models", "missing"], "missing"),
        (["--curated", "missing.txt"], "missing.txt"),
        (["--models", "m", "--curated", "c"], "not both"),
        (["--labels", "l.jsonl"], "needs --curated"),
        (["nothing/*.warc.gz"], "nothing/*.warc.gz"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(rows, tmp_path, capsys, flags, said):
    assert run("build", rows, "--output", tmp_path / "out", "--language", "is", *flags) == 2
    assert said in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("missing", ["--output", "--language"])
def test_a_missing_flag_is_named(rows, tmp_path, capsys, missing):
    flags = {"--output": tmp_path / "out", "--language": "is"}
    assert run("build", rows, *(part for pair in flags.items() if pair[0] != missing for part in pair)) == 2
    assert missing in capsys.readouterr().err


def test_a_file_holds_every_setting_and_flags_override_it(rows, tmp_path):
    recipe = tmp_path / "My Recipe.TOML"
    lines = ['inputs = ["a.jsonl"]', 'output = "out"', 'language = "IS"', "", "[rules]", '"length/few_words" = 200']
    recipe.write_text("\r\n".join(lines), "utf-8-sig")
    assert run("build", "--recipe", recipe) == 0
    assert build(tmp_path / "out").reasons == {"long": [], "short": ["length/few_words"]}
    assert build(tmp_path / "other", "--recipe", recipe, "--set", "rules.length.few_words=false").dirty == []


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("[dedupe]\nthreshold = 0.9", "'dedup.threshold'"),
        ("language = is", "line 1"),
        ("dedup.threshold = true", "give a number"),
        ('base = "r.toml"', "own base"),
    ],
)
def test_a_wrong_file_is_refused(rows, tmp_path, capsys, content, said):
    (tmp_path / "r.toml").write_text(content)
    assert run("build", rows, "--output", tmp_path / "out", "--language", "is", "--recipe", tmp_path / "r.toml") == 2
    assert said in capsys.readouterr().err


@pytest.mark.parametrize(
    ("recipe", "rejected"),
    [("raw", {"other"}), ("dedup", {"other", "copy"}), ("default", {"other", "copy", "echo"})],
)
def test_each_recipe_does_its_part(tmp_path, recipe, rejected):
    good = "\n".join(PARAGRAPHS["is"][1:])
    texts = {"a": good, "copy": good, "echo": f"{PARAGRAPHS['is'][0]}\n" * 9, "other": PARAGRAPHS["en"][0]}
    corpus = build(tmp_path / "out", write_rows(tmp_path / "a.jsonl", texts), "--language", "is", "--recipe", recipe)
    assert {row["id"] for row in corpus.dirty} == rejected
    assert {row["id"]: row["text"] for row in corpus.rows} == texts
