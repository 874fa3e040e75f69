import itertools

import kenlm
import numpy as np
import pytest

from crawlsift.models.kneser_ney import write_arpa

SPECIAL = ["<unk>", "<s>", "</s>"]


def estimate(tmp_path, lines, order, unused=()):
    vocabulary = [*SPECIAL, *sorted({word for line in lines for word in line.split()}), *unused]
    sentences = [np.array([vocabulary.index(word) for word in line.split()], np.int32) for line in lines]
    write_arpa(sentences, vocabulary, order, tmp_path / "model.arpa")
    return kenlm.Model(str(tmp_path / "model.arpa")), vocabulary


def zipf_lines(seed):
    rng = np.random.default_rng(seed)
    return [" ".join(f"w{rank % 60}" for rank in rng.zipf(1.7, rng.integers(1, 12))) for _ in range(150)]


@pytest.mark.parametrize("order", [2, 3, 5])
@pytest.mark.parametrize("lines", [zipf_lines(1), zipf_lines(2), ["w1 w2 w3 w1"] * 50, ["w1", "w2 w1 w3", "w3", "w2"]])
def test_the_probabilities_after_any_context_add_up_to_one(tmp_path, lines, order):
    model, vocabulary = estimate(tmp_path, lines, order)
    for size in range(3):
        for context in itertools.product(["w1", "w2", "w3", "unseen"], repeat=size):
            following = (" ".join([*context, word]) for word in vocabulary if word != "<s>")
            total = sum(10 ** list(model.full_scores(line, eos=False))[-1][0] for line in following)
            assert total == pytest.approx(1, abs=1e-4)


def test_scores_are_those_of_lmplz(tmp_path):
    """The figures come from `lmplz -o 3 --discount_fallback` on the same lines."""
    lines = [" ".join(f"w{60 // (1 + (n * n * 7 + n * k * k + k) % 61)}" for k in range(3 + n % 9)) for n in range(60)]
    lines += [f"r{n % 23} w{n % 5} r{n * n % 37}" for n in range(40)]
    model, _ = estimate(tmp_path, lines, 3, unused=["never"])
    scores = [model.score(line) for line in ("w1 w1 w2", "w60 w3 w1 r4", "w1 never w2")]
    assert scores == pytest.approx([-2.2984, -6.8475, -5.5856], abs=1e-3)
