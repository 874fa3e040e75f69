"""The CPU scorers beyond Icelandic.

    python benchmarks/quality_languages.py DATA_FOLDER

DATA_FOLDER has curated/*.jsonl.gz, crawl/*.jsonl.gz and hplt-labels.jsonl.gz (HPLT excerpts), and languages.jsonl.gz
(NTREX news).
"""

import argparse
import gzip
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from crawlsift.corpus.training_text import Labelled, read_texts
from crawlsift.models import training
from crawlsift.models.scorers import Scorers
from crawlsift.models.train_settings import ScorerSettings
from crawlsift.pipelines.call import plain_call
from crawlsift.pipelines.chain import judge_texts
from crawlsift.pipelines.evaluation_figures import Outcome, figures

# Those with at least 50 unnatural excerpts and with text in NTREX, by their names in HPLT and in NTREX.
LABELLED = {"rus_Cyrl": "rus", "pes_Arab": "fas", "zho_Hans": "zho-CN"}
FOLDS = 10


def rows_of(path: Path, language: str) -> list[dict]:
    with gzip.open(path) as file:
        return [row for row in map(json.loads, file) if row["lang"] == language]


def excerpt(text: str) -> str:
    """HPLT joins the start and the end of a long page by a line of dots, which is not the page's."""
    return "\n".join(line for line in text.split("\n") if line.strip(". "))


def kept_share(texts: Sequence[str], language: str, folder: Path | None) -> str:
    reasons = judge_texts(texts, plain_call(None, {"language": language}), folder)["reasons"].to_pylist()
    return f"{np.mean([not found for found in reasons]):.1%}"


def without_labels(data: Path, language: str, news_name: str, folder: Path) -> None:
    curated = list(read_texts(data / f"curated/{language}.jsonl.gz"))
    crawl = [excerpt(text) for text in read_texts(data / f"crawl/{language}.jsonl.gz")]
    unseen = {
        "curated": [text for text in curated[::5] if len(text) >= 300],
        "news": [row["text"] for row in rows_of(data / "languages.jsonl.gz", news_name)],
        "crawl": crawl[1::2],
    }
    del curated[::5]
    for title, sample in ("no scorers", None), ("curated text alone", []), ("with a crawl", crawl[::2]):
        if sample is not None:
            training.train_scorers(language, curated, sample, [], folder, ScorerSettings(), lambda step: None)
        models = None if sample is None else folder
        shares = (f"{name} {kept_share(texts, language, models)} of {len(texts)}" for name, texts in unseen.items())
        print(f"{language}, {title:18} keeps", *shares, sep="   ")


def with_labels(data: Path, language: str, folder: Path) -> None:
    curated = [row["text"] for row in rows_of(data / "languages.jsonl.gz", LABELLED[language])]
    stored = rows_of(data / "hplt-labels.jsonl.gz", language)
    rows = [Labelled(excerpt(row["text"]), 1 - row["unnatural"]) for row in stored]
    groundwork = training.lay_groundwork(curated, folder, ScorerSettings(), lambda step: None)
    for title in "no labels", "with labels":
        scores = np.zeros(len(rows))
        for fold in range(FOLDS):
            taught = [row for at, row in enumerate(rows) if at % FOLDS != fold]
            lessons = [*map(groundwork.example, taught)] if title == "with labels" else []
            trained = training.learn(groundwork, groundwork.crawled(row.text for row in taught), lessons)
            training.save(language, groundwork, trained, folder)
            scores[fold::FOLDS] = Scorers.load(folder).score([row.text for row in rows[fold::FOLDS]])["quality_score"]
        print_scores(f"{language}, {title}", rows, scores)


def print_scores(title: str, rows: Sequence[Labelled], scores: np.ndarray) -> None:
    is_good = np.array([row.label for row in rows], bool)
    area = (1 + np.sign(scores[is_good][:, None] - scores[~is_good]).mean()) / 2
    outcome = Outcome({"scorer": (scores >= training.SCORE_LIMIT).tolist()}, [[] for _ in rows])
    result = figures(rows, outcome, title)["filters"]["scorer"]
    good, bad = (result[label]["f1"]["value"] for label in ("good", "bad"))
    print(f"{title:22} {(~is_good).sum()} of {len(rows)} unnatural   ROC area {area:.2f}   F1 good {good} bad {bad}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as name:
        for language, news_name in ("et", "est"), ("eu", "eus"):
            without_labels(data, language, news_name, Path(name))
        for language in LABELLED:
            with_labels(data, language, Path(name))


if __name__ == "__main__":
    main()
