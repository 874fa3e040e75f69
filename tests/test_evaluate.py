import json
import random

import pytest
from builds import run
from prose import PARAGRAPHS
from sample_crawl import article, word_salad, write_sample

from crawlsift.corpus.training_text import Labelled, Span
from crawlsift.pipelines.evaluation_figures import Outcome, figures

NO_ELECTRA = "--set", "electra.train=false"


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def labelled(seed):
    rng = random.Random(seed)
    bad = [(word_salad(rng), "Salad") for _ in range(16)] + [(text, "Foreign") for text in PARAGRAPHS["en"][:4]]
    rows = [{"text": text, "label": 0, "spans": [[0, len(text), category]]} for text, category in bad]
    return [*rows, {"text": "", "label": 0}, *({"text": article(rng), "label": 1} for _ in range(20))]


@pytest.fixture(scope="module")
def curated(tmp_path_factory):
    rng = random.Random(0)
    path = write_lines(tmp_path_factory.mktemp("curated") / "c.jsonl", [{"text": article(rng)} for _ in range(80)])
    return "--curated", path, "--language", "is"


def evaluate(tmp_path, rows, *flags):
    assert run("evaluate", write_lines(tmp_path / "test.jsonl", rows), *flags, "--json", tmp_path / "out.json") == 0
    return json.loads((tmp_path / "out.json").read_text())


def test_folds_report_every_filter_with_labels_and_without(curated, tmp_path, capsys):
    result = evaluate(tmp_path, labelled(1), *curated, "--folds", 3)
    filters, printed = result["filters"], capsys.readouterr().out
    assert result["documents"] == {"good": 20, "bad": 21}
    assert filters["language and rules"]["counts"]["bad_kept"] == 16
    assert filters["whole chain, with labels"]["good"]["f1"]["value"] == 100
    assert filters["whole chain, no labels"]["bad"]["recall"]["value"] == 100
    assert result["categories"]["Salad"]["rejected"]["perplexity, no labels"] == 16
    assert all(name in printed for name in [*filters, "Salad", "Foreign"])


def test_the_order_of_rows_plays_no_part(curated, tmp_path):
    rng = random.Random(2)
    rows = [{"text": article(rng), "label": at % 2} for at in range(30)]
    forwards, backwards = (evaluate(tmp_path, each, *curated, "--folds", 2) for each in (rows, rows[::-1]))
    assert forwards == backwards


def test_no_fold_learns_its_own_labels_even_through_copies(curated, tmp_path):
    rng = random.Random(3)
    rows = [{"text": article(rng), "label": at % 2} for at in range(60)] * 3
    counts = evaluate(tmp_path, rows, *curated, "--folds", 3)["filters"]["combined scorer, with labels"]["counts"]
    assert counts["good_kept"] + counts["bad_rejected"] < 0.7 * len(rows)


def test_the_chain_follows_the_recipe(curated, tmp_path):
    flags = *curated, "--folds", 2
    off = evaluate(tmp_path, labelled(1), *flags, "--set", "rules.quality.score=false")["filters"]
    assert off["whole chain, with labels"] == off["language and rules"]
    strict = evaluate(tmp_path, labelled(1), *flags, "--set", "rules.quality.perplexity=1")["filters"]
    assert strict["whole chain, with labels"]["counts"]["good_kept"] == 0
    assert strict["combined scorer, with labels"]["counts"]["good_kept"] == 20


def test_folds_take_a_web_archive_as_the_crawl_and_train_electra_on_request(curated, tmp_path):
    write_sample(tmp_path)
    settings = "score_all=true", "layers=1", "pretrain_steps=0", "finetune_steps=2"
    flags = "--folds", 2, "--crawl", tmp_path / "crawl.warc.gz", *(f"--set=electra.{each}" for each in settings)
    result = evaluate(tmp_path, labelled(1), *curated, *flags)
    assert result["filters"]["whole chain, no labels"]["good"]["f1"]["value"] > 90
    assert {"ELECTRA, no labels", "chain, ELECTRA always, with labels"} <= set(result["filters"])
    assert result["in_cascade_band"] == {"whole chain, no labels": 0, "whole chain, with labels": 0}


def test_stored_models_are_judged_as_a_build_would_judge(curated, tmp_path):
    lessons = "--labels", write_lines(tmp_path / "train.jsonl", labelled(4))
    assert run("train", *curated, *lessons, *NO_ELECTRA, "--output", tmp_path / "models") == 0
    rows = [*labelled(5), {"text": PARAGRAPHS["en"][4], "label": 1}, {"text": article(random.Random(6)), "label": 0}]
    result = evaluate(tmp_path, rows, "--models", tmp_path / "models")
    counts = {"good_kept": 20, "good_rejected": 1, "bad_kept": 1, "bad_rejected": 21}
    assert result["filters"]["whole chain"]["counts"] == counts
    assert list(result["filters"]) == ["language and rules", "perplexity", "combined scorer", "whole chain"]
    assert result["categories"]["Salad"]["characters_marked"] > 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "--curated with --folds"),
        (("--folds", 1), "2 or more"),
        (("--folds", 50), "fewer folds"),
        (("--folds", 2, "--json", "absent/out.json"), "folder that exists"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(curated, tmp_path, capsys, flags, message):
    assert run("evaluate", write_lines(tmp_path / "test.jsonl", labelled(1)), *curated, *flags) == 2
    errors = capsys.readouterr().err
    assert message in errors
    assert "Reading" not in errors


def test_the_figures_of_a_known_table():
    verdicts = [(1, True)] * 80 + [(1, False)] * 20 + [(0, True)] * 10 + [(0, False)] * 40
    rows = [Labelled("0123456789", label, () if label else (Span(0, 8, "Code"),)) for label, _ in verdicts]
    outcome = Outcome({"some": [kept for _, kept in verdicts], "all": [True] * 150}, [[(6, 10)]] * 150, {})
    result = figures(rows, outcome, "counting")
    good, bad = (result["filters"]["some"][name] for name in ("good", "bad"))
    assert [each["value"] for each in good.values()] == [88.89, 80, 84.21]
    assert [each["value"] for each in bad.values()] == [66.67, 80, 72.73]
    assert (good["recall"]["low"], good["recall"]["high"]) == pytest.approx((72.2, 87.8), abs=1)  # 1.96 standard errors
    assert result["filters"]["all"]["bad"]["precision"] is None
    code = {"bad_documents": 50, "rejected": {"some": 40, "all": 0}, "characters": 400, "characters_marked": 100}
    assert result["categories"]["Code"] == code
