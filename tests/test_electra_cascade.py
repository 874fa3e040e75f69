"""From scores to verdicts: the cascade, GPT-3's sampling, and what each classifier is taught."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from electras import PROSE, SPAM, documents

from crawlsift.corpus.errors import UsageError
from crawlsift.corpus.training_text import Labelled
from crawlsift.models.cascade import Cascade, in_band, probability
from crawlsift.models.cascade_fitting import calibrated, mended, unsure_band
from crawlsift.models.electra_lessons import course_for
from crawlsift.models.electra_settings import ElectraSettings
from crawlsift.models.spoiling import spoiled
from crawlsift.pipelines.recipe_files import read_recipe
from crawlsift.transforms.policy import OTHERS, Policy

PLAIN = Cascade(language="is", classifier="supervised")
BANDED = PLAIN.model_copy(update={"band": (0.1, 0.9)})


def reasons(limits, cascade, **scores):
    count = len(scores["electra_score"])
    columns = {"id": list(map(str, range(count))), "text": ["Orð."] * count, "language": ["is"] * count, **scores}
    return Policy("is", {OTHERS: limits}, cascade).reasons({name: pa.array(each) for name, each in columns.items()})


def test_inside_the_band_the_surer_scorer_wins():
    found = reasons(
        {"quality/score": 0.5},
        BANDED,
        quality_score=[0.05, 0.4, 0.2, 0.6, 0.8, 0.95],
        electra_score=[0.99, 0.7, 0.7, 0.3, 0.3, None],
    )
    assert found == [["quality/score"], [], ["quality/electra"], ["quality/electra"], [], []]


@pytest.mark.parametrize("score", [0.0, 0.7, 0.95, 1.0])
def test_sampling_keeps_the_share_that_gpt3_does(score):
    found = reasons(PLAIN.limits | {"quality/electra": 0}, PLAIN, electra_score=[score] * 20_000)
    assert found.count([]) / len(found) == pytest.approx((2 - score) ** -9, abs=0.008)


def test_calibration_finds_the_threshold_and_the_weight():
    chance = np.random.default_rng(0)
    odds = chance.normal(0, 2, 4000)
    found = calibrated(PLAIN, probability(odds / 3 + 1), chance.random(4000) < probability(odds))
    assert (found.threshold, found.weight) == pytest.approx((probability(np.array(1.0)), 3), rel=0.08)


def test_the_band_holds_a_small_share_of_the_most_doubtful_sample():
    chance = np.random.default_rng(0)
    sure, doubtful, unseen = (probability(chance.normal(0, spread, 2000)) for spread in (10, 3, 3))
    assert 0.09 < in_band(unseen, unsure_band([sure, doubtful, np.empty(0)])).mean() <= 0.15


def test_a_gain_counts_only_inside_the_band_and_with_better_odds():
    quality, good = np.array([0.4, 0.4, 0.6, 0.05]), np.array([True, True, False, True])
    assert mended(BANDED, quality, np.array([0.9, 0.9, 0.1, 0.999]), good) == 3
    assert mended(BANDED, quality, np.array([0.61, 0.61, 0.9999, 0.999]), good) == 0
    assert mended(BANDED, quality, np.array([0.9, 0.9, 0.999999, 0.999]), good) == 2
    assert mended(PLAIN, quality, np.array([0.9, 0.9, 0.1, 0.999]), good) == 0


def test_no_classifier_learns_from_the_labels_that_check_it():
    curated, crawl = documents(PROSE, 30, 1), [Labelled(text, at % 2) for at, text in enumerate(documents(SPAM, 60, 2))]
    labels = [Labelled(text, at % 2) for at, text in enumerate(documents(PROSE + SPAM, 100, 3))] * 2
    for classifier, least_held in ("supervised", 20), ("self_supervised", 200):
        course = course_for(ElectraSettings(classifier=classifier), curated, crawl, labels)
        assert len(course.held_out) >= least_held
        assert not {labels[at] for at in course.held_out} & set(course.lessons)


def test_labels_are_joined_by_curated_text_and_spoiled_copies_of_it():
    curated = documents(PROSE, 30, 1)
    labels = [Labelled(text, at % 2) for at, text in enumerate(documents(SPAM, 100, 3))]
    added = set(course_for(ElectraSettings(), curated, [], labels).lessons) - set(labels)
    assert {row.text for row in added if row.label} == set(curated)
    assert len({row.text for row in added if not row.label} & set(map(spoiled, curated))) == 15


def test_spoiling_changes_a_text_in_any_script_and_always_in_the_same_way():
    texts = [f"{number}{'漢字かな交じり文' * 20}" for number in range(20)] + [f"{each} " * 30 for each in PROSE]
    assert all(spoiled(text) == spoiled(text) != text for text in texts)


@pytest.mark.parametrize(("sift", "bad"), [(True, 30), (False, 60)])
def test_the_crawl_is_bad_where_the_scorer_rejects_it_or_else_throughout(sift, bad):
    crawl = [Labelled(text, at % 2) for at, text in enumerate(documents(SPAM, 60, 2))]
    course = course_for(ElectraSettings(sift_crawl=sift), documents(PROSE, 30, 1), crawl, [])
    assert (course.classifier, sum(not row.label for row in course.lessons)) == ("self_supervised", bad)


@pytest.mark.parametrize(("content", "message"), [("{", "damaged"), ('{"format_version": 3}', "Upgrade")])
def test_a_cascade_that_cannot_be_read_says_why(content, message, tmp_path):
    (tmp_path / "cascade.json").write_text(content)
    with pytest.raises(UsageError, match=message):
        Cascade.load(tmp_path)


@pytest.mark.parametrize("language", ["is", "et", "eu", "en"])
def test_the_deployment_recipes_load(language):
    recipe = read_recipe(str(Path(__file__).parents[1] / f"deploy/recipes/{language}.toml"))
    assert (recipe.language, recipe.language_model[:5], recipe.electra.pretrains) == (language, "hf://", False)
