"""Accuracy and cost of language identification.

    python benchmarks/language.py DATA_FOLDER [--model FASTTEXT_FILE]

DATA_FOLDER has languages.jsonl.gz (NTREX), tq-is.jsonl, crawl/*.jsonl.gz (HPLT excerpts) and pages.parquet.
Limits and sample sizes were chosen on the even rows, and the odd rows are reported.
"""

import argparse
import gzip
import json
import statistics
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pyarrow.parquet as pq
from w3lib.encoding import html_to_unicode

from crawlsift.models.language import Detector, load_detector
from crawlsift.models.language_codes import label_code
from crawlsift.text.extract import PageRefusedError, main_text

LANGUAGES = ("is", "fo", "et", "eu", "en")


def odd_rows(path: Path) -> list[dict]:
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        return [json.loads(line) for line in file][1::2]


def kept_as(detector: Detector, text: str) -> str | None:
    found = detector.detect(text)
    return found.language if found.score >= detector.min_score(found.language) else None


def report_news(detector: Detector, rows: list[dict]) -> None:
    pairs = [(label_code(row["lang"]), kept_as(detector, row["text"])) for row in rows]
    for language in filter(detector.knows, LANGUAGES):
        right = pairs.count((language, language))
        named, present = (sum(pair[side] == language for pair in pairs) for side in (1, 0))
        lines = [line for row in rows if label_code(row["lang"]) == language for line in row["text"].split("\n")]
        alone = sum(kept_as(detector, line) == language for line in lines)
        dropped = sum(detector.drop_foreign_lines(line, language) != line for line in lines)
        foreign = sum(detector.drop_foreign_lines(line, "is") != line for line in lines)
        print(
            f"news {language}: precision {right}/{named}, recall {right}/{present}; of {len(lines)} sentences, "
            f"{alone} are named alone, {dropped} dropped from their own language, {foreign} from Icelandic"
        )


def report_tq_is(detector: Detector, rows: list[dict]) -> None:
    def is_foreign(row: dict) -> bool:
        return sum(end - start for start, end, kind in row["spans"] if kind == "Foreign text") > 0.95 * len(row["text"])

    for name, chosen in (("foreign", is_foreign), ("good", lambda row: row["label"])):
        verdicts = [kept_as(detector, row["text"]) for row in rows if chosen(row)]
        print(f"TQ-IS {name}: {verdicts.count('is')}/{len(verdicts)} kept as Icelandic")


def report_crawl(detector: Detector, folder: Path) -> None:
    for language in ("is", "fo", "et", "eu"):
        verdicts = [kept_as(detector, row["text"]) for row in odd_rows(folder / f"{language}.jsonl.gz")]
        print(f"crawl {language}: {verdicts.count(language)}/{len(verdicts)} kept, {verdicts.count('is')} as Icelandic")


def report_sampling(detector: Detector, name: str, texts: list[str]) -> None:
    def whole(text: str) -> tuple[str, float]:
        return detector._label_sample(text, len(text), None)

    changed, errors = 0, []
    for text in texts:
        (language, score), found = whole(text), detector.detect(text)
        changed += (score >= 0.65 and language) != (found.score >= 0.65 and found.language)
        if found.foreign_share is not None:
            native = detector.drop_foreign_lines(text, found.language)
            errors.append(abs(found.foreign_share - 1 + len(native.replace("\n", "")) / len(text.replace("\n", ""))))
    rounds = [(milliseconds(detector.detect, texts), milliseconds(whole, texts)) for _ in range(5)]
    print(
        f"{name}: sampling changes {changed}/{len(texts)} verdicts at 0.65, and foreign_share by "
        f"{statistics.mean(errors):.4f} on average; {statistics.median(ours for ours, _ in rounds):.2f} ms a text, "
        f"{statistics.median(ours / full for ours, full in rounds):.2f} of one pass over the whole text"
    )


def milliseconds(work: Callable[[str], object], texts: list[str]) -> float:
    start = time.process_time()
    for text in texts:
        work(text)
    return (time.process_time() - start) * 1000 / len(texts)


def page_texts(path: Path) -> list[str]:
    texts = []
    for body in pq.read_table(path, columns=["html"])["html"].to_pylist()[1::2]:
        with suppress(PageRefusedError):
            texts.append(main_text(html_to_unicode(None, body)[1]))
    return texts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    detector, tq_is = load_detector(arguments.model), odd_rows(arguments.data / "tq-is.jsonl")
    report_news(detector, odd_rows(arguments.data / "languages.jsonl.gz"))
    report_tq_is(detector, tq_is)
    report_crawl(detector, arguments.data / "crawl")
    report_sampling(detector, "pages", page_texts(arguments.data / "pages.parquet"))
    report_sampling(detector, "TQ-IS", [row["text"] for row in tq_is])


if __name__ == "__main__":
    main()
