"""Fit the extractor's weights on labelled pages (see extraction.py for their form). Needs scikit-learn.

python benchmarks/fit_extractor.py PAGES.parquet --cross-validate        # to choose features and settings
python benchmarks/fit_extractor.py PAGES.parquet --hold-out --output F   # to be scored by extraction.py
python benchmarks/fit_extractor.py PAGES.parquet --output text/html_weights.json
"""

import argparse
import json
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from extraction import SETS, Row, f1_line, is_held_out, percentile_of, read_rows, runs_of_four, squeezed
from plain_pages import PlainPages
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from crawlsift.text.extract import Page, choose_text, page_features, read_page
from crawlsift.text.html_blocks import END, FIRST, LAST, START, STOPS
from crawlsift.text.html_model import FORMAT, Model
from crawlsift.text.html_words import BUCKETS

FOLDS = 5
PLAIN_PAGES = 3000
LEAST_SITES = 3  # A word of fewer sites would describe those sites, not the web.
PAGE_WEIGHTS = {"zyte": 2.0, "wcxb": 1.0, "plain": 0.4}
SNIPPET_WEIGHT = 0.15
NETWORKS, UNITS, STEPS, BATCH = 2, 32, 4000, 256
LEARNING_RATE, WEIGHT_DECAY, INPUT_NOISE = 0.005, 0.5, 0.35


class Example(NamedTuple):
    row: Row
    page: Page
    wanted: np.ndarray  # For each block, the share of it that is main text,
    weights: np.ndarray  # and how much a mistake on it counts.


def label(row: Row) -> Example:
    page = read_page(row["html"])
    lines = [page.text[start:end] for start, end in page.blocks[:, [START, END]]]
    return Example(row, page, *(_label_by_snippets if row["must_have"] is not None else _label_by_gold)(row, lines))


def _label_by_snippets(row: Row, lines: list[str]) -> tuple[np.ndarray, np.ndarray]:
    lines = [squeezed(line) for line in lines]
    wanted, weights = np.zeros(len(lines)), np.zeros(len(lines))
    for is_wanted, snippets in enumerate([row["must_lack"], row["must_have"]]):
        for snippet in map(squeezed, snippets):
            holders = [index for index, line in enumerate(lines) if snippet in line]
            if len(holders) == 1 or not is_wanted:
                wanted[holders], weights[holders] = is_wanted, SNIPPET_WEIGHT
    return wanted, weights


def _label_by_gold(row: Row, lines: list[str]) -> tuple[np.ndarray, np.ndarray]:
    gold = re.findall(r"\w+", row["gold"] or "")
    gold_runs, words = set(runs_of_four(gold)), [re.findall(r"\w+", line) for line in lines]
    sizes = np.array([len(line) for line in words], int)
    is_gold = np.zeros(sizes.sum())
    for start, run in enumerate(runs_of_four([word for line in words for word in line])):
        is_gold[start : start + 4] += run in gold_runs
    found = _sums(is_gold > 0, sizes.cumsum() - sizes, sizes.cumsum())
    wanted, weights = found / np.maximum(sizes, 1), sizes**0.6
    # Pages count alike, as in the measure, except those whose gold text is mostly not in their markup.
    presence = min(1, 2 * found.sum() / max(len(gold), 1))
    return wanted, weights * presence * PAGE_WEIGHTS[row["set"]] / max(weights @ wanted, 0.05 * weights.sum(), 20)


def plain_examples() -> list[Example]:
    maker, examples = PlainPages(seed=0), []
    for index in range(PLAIN_PAGES):
        html, content = maker.page()
        page, main_lines = read_page(html), read_page(content).text
        lines = [page.text[start:end] for start, end in page.blocks[:, [START, END]]]
        wanted = np.array([f"\n{line}\n" in f"\n{main_lines}" for line in lines], float)
        # A banner or a footer's sentence is the hard case, and there is only one among many other blocks.
        is_hard = (wanted == 0) & (page.blocks[:, STOPS] > 0)
        weights = PAGE_WEIGHTS["plain"] * np.where(is_hard, 0.5, 1 / max(len(lines), 1))
        examples.append(Example({"set": "plain", "site": f"plain-{index}"}, page, wanted, weights))
    return examples


def _sums(values: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    running = np.concatenate([[0], np.cumsum(values)])
    return running[ends] - running[starts]


def fit_words(examples: list[Example]) -> np.ndarray:
    """Logistic regression from an element's own words to whether its text is main text."""
    uses = {(example.row["site"], word) for example in examples for word in set(example.page.words.tolist())}
    known = sorted(word for word, sites in Counter(word for _, word in uses).items() if sites >= LEAST_SITES)
    bags, targets, importances = [], [], []
    for _, page, wanted, weights in examples:
        first, last, counts = page.elements[:, FIRST], page.elements[:, LAST], np.diff(page.word_bounds)
        bags.append(
            sparse.csr_matrix((np.repeat(counts**-0.5, counts), page.words, page.word_bounds), (len(counts), BUCKETS))
        )
        weight, lengths = np.maximum(_sums(weights, first, last), 0), page.blocks[:, END] - page.blocks[:, START]
        targets.append(_sums(weights * wanted, first, last) > weight / 2)
        importances.append(weight**0.5 * (1 - _sums(lengths, first, last) / lengths.sum()))
    importance = np.concatenate(importances)
    used = importance > 1e-4
    inputs = sparse.csr_matrix(sparse.vstack(bags))[used][:, known]
    regression = LogisticRegression(C=4, max_iter=200, tol=1e-3).fit(
        inputs, np.concatenate(targets)[used], importance[used]
    )
    words = np.zeros(BUCKETS, np.float32)
    words[known] = regression.coef_[0].round(2)
    return words


def fit_network(inputs: np.ndarray, wanted: np.ndarray, weights: np.ndarray, seed: int) -> list[np.ndarray]:
    """AdamW on blocks drawn by weight, with noise on the inputs against learning single sites."""
    random = np.random.default_rng(seed)
    shapes = [(inputs.shape[1], UNITS), (UNITS,), (UNITS,), (1,)]
    layers = hidden, biases, output, bias = [random.normal(0, 0.05, shape).astype(np.float32) for shape in shapes]
    means, squares = [0 * layer for layer in layers], [0 * layer for layer in layers]
    for step, batch in enumerate(random.choice(len(inputs), (STEPS, BATCH), p=weights / weights.sum())):
        noisy = inputs[batch] + INPUT_NOISE * random.standard_normal((BATCH, inputs.shape[1]), np.float32)
        units = np.maximum(noisy @ hidden + biases, 0)
        errors = (0.5 + 0.5 * np.tanh((units @ output + bias) / 2) - wanted[batch]).astype(np.float32) / BATCH
        unit_errors = np.outer(errors, output) * (units > 0)
        slopes = [noisy.T @ unit_errors, unit_errors.sum(0), units.T @ errors, errors.sum()]
        for layer, mean, square, slope in zip(layers, means, squares, slopes, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            layer -= LEARNING_RATE * (1 - step / STEPS) * (mean / (np.sqrt(square) + 1e-8) + WEIGHT_DECAY * layer)
    return layers


def fit(examples: list[Example]) -> Model:
    examples = sorted((example for example in examples if example.weights.any()), key=_fold)
    # The network must see word scores as good as those of an unknown site, and no better.
    words = [fit_words([example for example in examples if _fold(example) != fold]) for fold in range(FOLDS)]
    inputs = np.vstack([page_features(example.page, words[_fold(example)]) for example in examples])
    wanted, weights = np.concatenate([e.wanted for e in examples]), np.concatenate([e.weights for e in examples])
    bounds = np.quantile(inputs, [0.001, 0.999], axis=0, weights=weights, method="inverted_cdf")
    inputs = inputs.clip(*bounds)
    centre, scale = inputs[weights > 0].mean(0), inputs[weights > 0].std(0) + 1e-3
    networks = [fit_network((inputs - centre) / scale, wanted, weights, seed) for seed in range(NETWORKS)]
    # Side by side, the networks are one wider network that gives their mean.
    hidden, biases, output, bias = (np.hstack(layers) for layers in zip(*networks, strict=True))
    hidden = hidden / scale[:, None]
    return Model(
        fit_words(examples),
        bounds,
        np.vstack([hidden, biases - centre @ hidden]),
        np.append(output, bias.sum()) / NETWORKS,
    )


def _fold(example: Example) -> int:
    return percentile_of(example.row) // FOLDS % FOLDS


def cross_validate(examples: list[Example], plain: list[Example]) -> str:
    rows, texts = [], []
    for fold in range(FOLDS):
        model = fit([example for example in examples if percentile_of(example.row) % FOLDS != fold] + plain)
        for example in examples:
            if percentile_of(example.row) % FOLDS == fold:
                rows.append(example.row)
                texts.append(choose_text(example.page, model))
    return f1_line(rows, texts)


def save(model: Model, path: Path) -> None:
    buckets = np.flatnonzero(model.words)
    arrays = {"words": model.words[buckets], "bounds": model.bounds, "hidden": model.hidden, "output": model.output}
    stored = {name: array.astype(float).round(4).tolist() for name, array in arrays.items()}
    path.write_text(json.dumps({"format": FORMAT, "buckets": buckets.tolist(), **stored}, separators=(",", ":")) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pages", type=Path)
    parser.add_argument("--hold-out", action="store_true", help="leave out 30%% of sites")
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument("--cross-validate", action="store_true", help="by site; never reads the held-out sites")
    task.add_argument("--output", type=Path)
    arguments = parser.parse_args()
    holds_out = arguments.hold_out or arguments.cross_validate
    rows = [row for row in read_rows(arguments.pages) if row["set"] in SETS and not (holds_out and is_held_out(row))]
    examples = [label(row) for row in rows]
    if arguments.cross_validate:
        print(cross_validate(examples, plain_examples()))
    else:
        save(fit(examples + plain_examples()), arguments.output)


if __name__ == "__main__":
    main()
