import json
import random
import shutil
from contextlib import contextmanager
from statistics import median

import apache_beam as beam
import pytest
from apache_beam.testing.util import assert_that, equal_to
from builds import build, read_corpus, redone, run, run_apart, staged, write_rows
from sample_crawl import article, word_salad, write_sample

from crawlsift.pipelines import terminal
from crawlsift.pipelines.local_runner import LocalRunner
from crawlsift.pipelines.train_inputs import pretraining_texts
from crawlsift.transforms.documents import Document, ScoreText, ScoreWithElectra

QUICK = "--set=electra.layers=1", "--set=electra.pretrain_steps=5", "--set=electra.finetune_steps=10"
NO_ELECTRA = "--set", "electra.train=false"
SALAD = {f"salad{seed}": word_salad(random.Random(seed)) for seed in range(100, 120)}
NEWS = {f"news{seed}": article(random.Random(seed)) for seed in range(200, 220)}


def write_labels(path, rows):
    path.write_text("\n".join(json.dumps({"text": text, "label": int(label)}) for text, label in rows))
    return path


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    write_sample(folder)
    return folder


@pytest.fixture(scope="module")
def demo(sample):
    flags = "--language", "is", "--curated", sample / "curated.jsonl", "--set", "electra.score_all=true", *QUICK
    done = run_apart("build", sample / "crawl.warc.gz", "--output", sample / "corpus", *flags)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture
def models(sample, demo):
    return sample / "corpus/models"


@pytest.fixture
def rows(tmp_path):
    return write_rows(tmp_path / "rows.jsonl", SALAD | NEWS)


def test_curated_text_alone_gives_every_score_without_log_noise(sample, demo):
    corpus = read_corpus(sample / "corpus")
    assert all(row["perplexity"] > 1 and 0 < row["electra_score"] < 1 for row in corpus.rows)
    assert 108 <= len(corpus.clean) <= 120  # of 120 articles
    assert not any(word in demo.stderr.lower() for word in ("warning", "tensorflow", "absl", "beam", ".cc", "arpa"))


def test_the_scorers_reject_what_the_rules_pass(models, rows, tmp_path):
    without = build(tmp_path / "without", rows, "--language", "is")
    corpus = build(tmp_path / "out", rows, "--language", "is", "--models", models)
    assert sum(without.reasons[id] == [] for id in SALAD) >= 18
    assert all("quality/score" in corpus.reasons[id] for id in SALAD)
    assert sum(corpus.reasons[id] == [] for id in NEWS) >= 19
    assert median(row["perplexity"] for row in corpus.dirty) > 2 * median(row["perplexity"] for row in corpus.clean)


def test_the_public_transforms_and_two_workers_give_the_same_scores(models, tmp_path):
    files = write_rows(tmp_path / "a.jsonl", SALAD), write_rows(tmp_path / "b.jsonl", NEWS)
    flags = "--language", "is", "--models", models, "--set", "electra.score_all=true", "--workers", 2
    corpus, names = build(tmp_path / "out", *files, *flags), ("perplexity", "quality_score", "electra_score")
    with beam.Pipeline(LocalRunner(1)) as pipeline:
        documents = pipeline | beam.Create([Document(id, text) for id, text in (SALAD | NEWS).items()])
        scored = documents | ScoreText(models) | ScoreWithElectra(models)
        found = scored | beam.Map(lambda each: (each.id, *(each.measures[name] for name in names)))
        assert_that(found, equal_to([(row["id"], *(row[name] for name in names)) for row in corpus.rows]))


def test_a_new_threshold_repeats_no_inference(models, rows, tmp_path):
    output = tmp_path / "out"
    first = build(output, rows, "--language", "is", "--models", models, "--set", "electra.score_all=true")
    before, limit = staged(output), median(row["electra_score"] for row in first.rows)
    corpus = build(output, "--set", f"rules.quality.electra={limit}")
    assert sum("quality/electra" in row["reasons"] for row in corpus.rows) == 20
    assert redone(output, before) == {"judge"}


def test_the_cascade_asks_inside_its_band_only_and_evaluate_reports_it(models, rows, tmp_path):
    banded = shutil.copytree(models, tmp_path / "models")
    lenient = {"language": "is", "classifier": "supervised", "threshold": 0, "weight": 10, "band": [0, 0.499]}
    (banded / "cascade.json").write_text(json.dumps(lenient))
    corpus = build(tmp_path / "out", rows, "--language", "is", "--models", banded)
    assert all((row["electra_score"] is None) == (row["quality_score"] > 0.499) for row in corpus.rows)
    assert not any(reason.startswith("quality/") for row in corpus.rows for reason in row["reasons"])

    labels = write_labels(tmp_path / "labels.jsonl", [(text, id in NEWS) for id, text in (SALAD | NEWS).items()])
    assert run("evaluate", labels, "--models", banded, "--json", tmp_path / "figures.json") == 0
    result = json.loads((tmp_path / "figures.json").read_text())
    bad_kept = {name: each["counts"]["bad_kept"] for name, each in result["filters"].items()}
    assert (bad_kept["chain, ELECTRA never"], bad_kept["ELECTRA"]) == (0, 20)
    assert bad_kept["whole chain"] == bad_kept["chain, ELECTRA always"] == sum(not corpus.reasons[id] for id in SALAD)
    assert result["in_cascade_band"] == {"whole chain": 2.5 * sum(bool(row["electra_score"]) for row in corpus.rows)}


def test_electra_can_decide_alone(models, rows, tmp_path):
    flags = "--set=rules.quality.score=false", "--set=rules.quality.electra=true"
    corpus = build(tmp_path / "out", rows, "--language", "is", "--models", models, *flags)
    found = [[reason for reason in row["reasons"] if reason.startswith("quality/")] for row in corpus.rows]
    assert found == [["quality/electra"] * (row["electra_score"] < 0.5) for row in corpus.rows]


def test_sampling_goes_by_the_id_and_not_by_the_order(models, tmp_path):
    def drawn(name, texts):
        flags = "--recipe", "raw", "--language", "is", "--models", models, "--set", "rules.quality.sampling=2"
        return {
            row["id"] for row in build(tmp_path / name, write_rows(tmp_path / f"{name}.jsonl", texts), *flags).clean
        }

    copies = dict.fromkeys(map(str, range(60)), NEWS["news200"])
    assert 10 < len(forwards := drawn("forwards", copies)) < 50
    assert drawn("backwards", dict(reversed(copies.items()))) == forwards


@pytest.mark.parametrize(
    ("setting", "message"), [("classifier=supervised", "is self_supervised"), ("device=tpu", "finds no TPU")]
)
def test_a_classifier_or_device_that_is_not_there_is_refused(models, rows, setting, message, tmp_path, capsys):
    flags = "--language", "is", "--models", models, "--set=electra.score_all=true", f"--set=electra.{setting}"
    assert run("build", rows, "--output", tmp_path / "out", *flags) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("setting", "message"),
    [("classifier=supervised", "needs --labels"), ("device=tpu", "finds no TPU"), ("start_from=/absent", "/absent")],
)
def test_train_refuses_a_wrong_electra_setting_before_any_work(sample, setting, message, tmp_path, capsys):
    given = "--language", "is", "--curated", sample / "curated.jsonl", f"--set=electra.{setting}"
    assert run("train", *given, "--output", tmp_path / "models") == 2
    assert message in (errors := capsys.readouterr().err)
    assert len(errors.splitlines()) == 1


def test_further_pretraining_on_a_corpus_goes_on_after_an_interruption(sample, models, tmp_path, monkeypatch):
    @contextmanager
    def interrupting():
        def progress(stage, step, steps):
            seen.append((stage, step))
            if len(seen) == 3:
                raise KeyboardInterrupt

        yield progress

    seen, output = [], tmp_path / "models"
    monkeypatch.setattr(terminal, "step_progress", interrupting)
    warm = f"--set=electra.start_from={models / 'electra-pretrained'}", f"--set=electra.pretrain_on={sample / 'corpus'}"
    command = "train", "--language", "is", "--curated", sample / "curated.jsonl", "--output", output, *warm, *QUICK
    assert (run(*command), run(*command)) == (1, 0)
    assert [step for stage, step in seen if stage == "pre-training"] == [0, 1, 2, 2, 3, 4, 5]
    assert not list(output.glob(".*"))
    assert set(pretraining_texts(str(sample / "corpus"))) == {
        row["text"] for row in read_corpus(sample / "corpus").clean
    }


def test_models_for_another_language_are_refused(models, rows, tmp_path, capsys):
    assert run("build", rows, "--output", tmp_path / "out", "--language", "et", "--models", models) == 2
    assert "are for 'is'" in capsys.readouterr().err


def test_scorers_stay_frozen_until_the_curated_text_changes(sample, rows, tmp_path):
    curated, output = shutil.copy(sample / "curated.jsonl", tmp_path), tmp_path / "out"

    def digest(*flags):
        return build(output, *flags).manifest["build"]["model_digests"]["scorers"]

    first = digest(rows, "--language", "is", "--curated", curated, *NO_ELECTRA)
    assert digest(sample / "crawl.warc.gz") == first
    (tmp_path / "curated.jsonl").unlink()
    assert digest() == first
    write_rows(curated, {seed: article(random.Random(seed)) for seed in range(100)})
    assert digest() != first


def test_given_models_count_by_content_and_running_settings_not_at_all(sample, models, rows, tmp_path, capsys):
    def trains(folder, *flags):
        pair = f"--set=train.sentencepiece={folder}/sentencepiece.model", f"--set=train.kenlm={folder}/ngrams.kenlm"
        given = "--language", "is", "--curated", sample / "curated.jsonl", "--set=train.normaliser=crawlsift"
        build(tmp_path / "out", rows, *given, *NO_ELECTRA, *pair, *flags)
        return "Fitting" in capsys.readouterr().err

    assert trains(models)
    moved = shutil.copytree(models, tmp_path / "moved")
    assert not trains(moved)
    assert not trains(moved, "--set=electra.device=gpu", "--set=electra.precision=float32")
    with (moved / "ngrams.kenlm").open("a") as file:
        file.write("\n")
    assert trains(moved)


@pytest.mark.parametrize("classifier", ["supervised", "self_supervised"])
def test_train_learns_from_labels_and_a_crawl(sample, rows, classifier, tmp_path, capsys):
    rng = random.Random(7)
    labels = write_labels(tmp_path / "labels.jsonl", [((word_salad, article)[n % 2](rng), n % 2) for n in range(80)])
    given = "--curated", sample / "curated.jsonl", "--crawl", sample / "crawl.warc.gz", "--labels", labels
    flags = (
        *QUICK,
        "--set=electra.pretrain_steps=0",
        *[f"--set=electra.classifier={classifier}"] * ("self" in classifier),
    )
    assert run("train", "--language", "is", *given, "--output", tmp_path / "models", *flags) == 0
    assert "did not improve the chain" in capsys.readouterr().err
    cascade = json.loads((tmp_path / "models/cascade.json").read_text())
    assert (cascade["classifier"], cascade["band"]) == (classifier, None)
    assert (tmp_path / "models/electra/model.safetensors").exists()
    corpus = build(tmp_path / "out", rows, "--language", "is", "--models", tmp_path / "models")
    assert {row["id"] for row in corpus.clean} == set(NEWS)


def test_too_little_text_says_how_much_is_needed_and_leaves_nothing(tmp_path, capsys):
    (tmp_path / "few.txt").write_text("Ein lína.\nÖnnur lína.\nÞriðja.\nFjórða.\n")
    assert run("train", "--language", "is", "--curated", tmp_path / "few.txt", "--output", tmp_path / "models") == 2
    assert "at least" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["few.txt"]
