import json
import random
import shutil
from statistics import median

import apache_beam as beam
import numpy as np
import pytest
from apache_beam.testing.util import assert_that, equal_to
from builds import build, read_corpus, redone, run, run_apart, staged, write_rows
from sample_crawl import article, word_salad, write_sample

from crawlsift.models.cascade import useful_band
from crawlsift.pipelines.local_runner import LocalRunner
from crawlsift.transforms.documents import Document, ScoreText, ScoreWithElectra

QUICK = "--set", "electra.pretrain_steps=5", "--set", "electra.finetune_steps=10"
NO_ELECTRA = "--set", "electra.train=false"
SALAD = {f"salad{seed}": word_salad(random.Random(seed)) for seed in range(100, 120)}
NEWS = {f"news{seed}": article(random.Random(seed)) for seed in range(200, 220)}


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
    assert redone(output, before) == set()


def test_electra_decides_inside_the_band_only(models, rows, tmp_path):
    banded = shutil.copytree(models, tmp_path / "models")
    (banded / "cascade.json").write_text(json.dumps({"language": "is", "threshold": 0, "band": [0, 0.499]}))
    corpus = build(tmp_path / "out", rows, "--language", "is", "--models", banded)
    assert all((row["electra_score"] is None) == (row["quality_score"] > 0.499) for row in corpus.rows)
    assert not any(reason.startswith("quality/") for row in corpus.rows for reason in row["reasons"])


def test_a_band_needs_evidence():
    scores = np.linspace(0, 1, 201)
    good = scores > 0.53
    assert useful_band(scores, 0.5, good, good) == pytest.approx((0.45, 0.55), abs=0.01)
    assert useful_band(scores, 0.5, scores >= 0.5, good) is None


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


def test_train_learns_from_labels_and_a_crawl(sample, rows, tmp_path):
    rng, labels = random.Random(7), tmp_path / "labels.jsonl"
    labelled = [{"text": (word_salad, article)[n % 2](rng), "label": n % 2} for n in range(80)]
    labels.write_text("\n".join(map(json.dumps, labelled)))
    given = "--curated", sample / "curated.jsonl", "--crawl", sample / "crawl.warc.gz", "--labels", labels
    assert run("train", "--language", "is", *given, "--output", tmp_path / "models", *QUICK) == 0
    assert (tmp_path / "models/electra/model.safetensors").exists()
    corpus = build(tmp_path / "out", rows, "--language", "is", "--models", tmp_path / "models")
    assert {row["id"] for row in corpus.clean} == set(NEWS)


def test_too_little_text_says_how_much_is_needed_and_leaves_nothing(tmp_path, capsys):
    (tmp_path / "few.txt").write_text("Ein lína.\nÖnnur lína.\nÞriðja.\nFjórða.\n")
    assert run("train", "--language", "is", "--curated", tmp_path / "few.txt", "--output", tmp_path / "models") == 2
    assert "at least" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["few.txt"]
