"""The CPU scorers on TQ-IS: a held-out quarter, crawls of different quality, layout, and speed.

    python benchmarks/quality.py TQ_IS CURATED CRAWL

The features and settings were chosen on the other three quarters.
"""

import argparse
import random
import re
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from sentencepiece import SentencePieceProcessor

from crawlsift.corpus.training_text import Labelled, read_labels, read_texts
from crawlsift.models import training
from crawlsift.models.bundle import TOKENIZER_FILE
from crawlsift.models.scorers import Scorers
from crawlsift.models.train_settings import ScorerSettings
from crawlsift.pipelines.call import plain_call
from crawlsift.pipelines.chain import judge_texts
from crawlsift.pipelines.evaluation_figures import Outcome, figures

RECIPE = plain_call(None, {"language": "is"})
LAYOUTS: dict[str, Callable[[str], str]] = {
    "ordinary punctuation spacing": lambda text: re.sub(r" (?=[.,:;!?)“])|(?<=[(„]) | (?=[-/] )|(?<= [-/]) ", "", text),
    "no line breaks": lambda text: text.replace("\n", " "),
    "a line for each sentence": lambda text: re.sub(r"(?<=[.!?]) ", "\n", text),
}


def split(rows: Sequence[Labelled]) -> tuple[list[Labelled], list[Labelled]]:
    order = list(range(len(rows)))
    random.Random(2024).shuffle(order)
    held = set(order[: len(rows) // 4])
    return [row for at, row in enumerate(rows) if at not in held], [rows[at] for at in sorted(held)]


def mixed(rows: Sequence[Labelled], bad_share: float) -> list[str]:
    bad, good = ([row.text for row in rows if row.label == label] for label in (0, 1))
    odds = bad_share / (1 - bad_share)
    return good[: round(len(bad) / odds)] + bad[: round(len(good) * odds)]


def verdicts(texts: Sequence[str], folder: Path) -> dict[str, list[bool]]:
    table, limits = judge_texts(texts, RECIPE, folder).to_pydict(), Scorers.load(folder).limits
    return {
        "perplexity": [value <= limits["quality/perplexity"] for value in table["perplexity"]],
        "scorer": [value >= limits["quality/score"] for value in table["quality_score"]],
        "chain": [not reasons for reasons in table["reasons"]],
    }


def print_f1(title: str, rows: Sequence[Labelled], folder: Path) -> None:
    outcome = Outcome(verdicts([row.text for row in rows], folder), [[] for _ in rows], {})
    filters = figures(rows, outcome, title)["filters"].items()
    cells = ("{} {value:.1f} ({low:.1f}-{high:.1f})".format(name, **each["good"]["f1"]) for name, each in filters)
    print(f"{title:28}", *cells, sep="   ")


def print_layout_changes(texts: Sequence[str], folder: Path) -> None:
    before = verdicts(texts, folder)
    for name, change in LAYOUTS.items():
        after = verdicts([change(text) for text in texts], folder)
        changed = (f"{key} {np.not_equal(before[key], after[key]).sum()}" for key in before)
        print(f"Verdicts of {len(texts)} changed by {name}:", *changed, sep="   ")


def print_speed(texts: Sequence[str], folder: Path) -> None:
    scorers, tokenizer = Scorers.load(folder), SentencePieceProcessor(str(folder / TOKENIZER_FILE))
    runs = {"all scorers": lambda: scorers.score(texts), "SentencePiece alone": lambda: [*map(tokenizer.encode, texts)]}
    seconds: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(7):
        for name, run in runs.items():
            start = time.process_time()
            run()
            seconds[name].append(time.process_time() - start)
    size = sum(len(text.encode()) for text in texts) / 1e6
    print(
        "MB per CPU-second:", *(f"{name} {size / statistics.median(s):.1f}" for name, s in seconds.items()), sep="   "
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "tq_is", "curated", "crawl":
        parser.add_argument(name)
    args = parser.parse_args()
    taught, held = split(rows := read_labels(args.tq_is))
    cases = {
        "no labels, no crawl": ([], []),
        "no labels, crawl 10% bad": (mixed(taught, 0.1), []),
        "no labels, crawl 70% bad": (mixed(taught, 0.7), []),
        "no labels, CRAWL": (list(read_texts(args.crawl)), []),
        "with labels": ([], taught),
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        groundwork = training.lay_groundwork(read_texts(args.curated), folder, ScorerSettings(), lambda step: None)
        print(f"F1 of the good class on the {len(held)} held-out documents")
        for title, (crawl, labels) in cases.items():
            trained = training.learn(groundwork, groundwork.crawled(crawl), [*map(groundwork.example, labels)])
            training.save("is", groundwork, trained, folder)
            print_f1(title, held, folder)
        print_layout_changes([row.text for row in rows], folder)
        print_speed([row.text for row in rows], folder)


if __name__ == "__main__":
    main()
