"""The FineWeb recipe in datatrove, offline. Run it with the Python of an environment that has datatrove.

    datatrove_fineweb.py build WARCS OUTPUT LID_MODEL stock|fastest
    datatrove_fineweb.py judge|judge-icelandic TEXTS.jsonl
    datatrove_fineweb.py dedup JSONL_FOLDER OUTPUT

`stock` is trafilatura and spaCy. `fastest` is resiliparse and a regular expression for words.
"""

import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

os.environ["HF_HUB_OFFLINE"] = "1"

from datatrove.data import Document
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline import dedup, filters
from datatrove.pipeline.dedup.minhash import MinhashDedupBuckets
from datatrove.pipeline.extractors import Trafilatura
from datatrove.pipeline.readers import JsonlReader, WarcReader
from datatrove.pipeline.writers import JsonlWriter
from datatrove.utils.word_tokenizers import WordTokenizer


class PatternTokenizer(WordTokenizer):
    def word_tokenize(self, text: str) -> list[str]:
        return re.findall(r"\w+(?:['’.,-]\w+)*|\.+|\S", text)

    def span_tokenize(self, text: str) -> list[tuple[int, int]]:
        return [found.span() for found in re.finditer(r"[^.!?]+[.!?]*", text)]

    def sent_tokenize(self, text: str) -> list[str]:
        return [text[start:end] for start, end in self.span_tokenize(text)]


def resiliparse_text(documents: Iterator[Document], rank: int, world_size: int) -> Iterator[Document]:
    from resiliparse.extract.html2text import extract_plain_text

    for document in documents:
        document.text = extract_plain_text(document.text, main_content=True)
        if document.text:
            yield document


def rules(words: Any, rejects: Path | None = None) -> list:
    kinds = {
        filters.GopherRepetitionFilter: {},
        filters.GopherQualityFilter: {},
        filters.C4QualityFilter: {"filter_no_terminal_punct": False},
        filters.FineWebQualityFilter: {},
    }
    return [
        kind(language=words, exclusion_writer=rejects and JsonlWriter(f"{rejects}/{kind.__name__}"), **options)
        for kind, options in kinds.items()
    ]


def icelandic_rules() -> list:
    """FineWeb-2's, with the values of its isl_Latn configuration."""
    stop_words = ["og", "í", "á", "að", "sem", "er", "var", "til", "við", "en", "af", "um", "hann", "með"]
    return [
        filters.GopherRepetitionFilter(
            language="isl_Latn",
            dup_line_frac=0.292,
            dup_para_frac=0,
            dup_line_char_frac=0,
            dup_para_char_frac=0,
            top_n_grams=tuple(enumerate((0.21, 0.183, 0.163), 2)),
            dup_n_grams=tuple(enumerate((0.157, 0.15, 0.143, 0.126, 0.114, 0.104), 5)),
        ),
        filters.FineWebQualityFilter(
            language="isl_Latn",
            short_line_thr=999,
            char_duplicates_ratio=0.1,
            line_punct_thr=0.095,
            new_line_ratio=0.25,
        ),
        filters.GopherQualityFilter(
            language="isl_Latn", stop_words=stop_words, min_avg_word_length=2, max_avg_word_length=13
        ),
    ]


def run(output: Path, name: str, steps: list, tasks: int = 1) -> None:
    LocalPipelineExecutor(steps, tasks=tasks, workers=1, logging_dir=f"{output}/logs/{name}").run()


def minhash(texts: str, output: Path, words: Any) -> None:
    signatures, pairs, losers = (f"{output}/{name}" for name in ("signatures", "pairs", "losers"))
    run(output, "sign", [JsonlReader(texts), dedup.MinhashDedupSignature(signatures, language=words)])
    run(output, "pair", [MinhashDedupBuckets(signatures, pairs)], tasks=14)
    run(output, "cluster", [dedup.MinhashDedupCluster(pairs, losers)])
    remove = dedup.MinhashDedupFilter(losers, exclusion_writer=JsonlWriter(f"{output}/rejects/minhash"))
    run(output, "remove", [JsonlReader(texts), remove, JsonlWriter(f"{output}/clean")])


def build(warcs: str, output: Path, model: str, form: str) -> None:
    words = "en" if form == "stock" else PatternTokenizer()
    extract = Trafilatura(favour_precision=True, timeout=10) if form == "stock" else resiliparse_text
    english = filters.LanguageFilter(["en"], exclusion_writer=JsonlWriter(f"{output}/rejects/language"))
    english.model.MODEL_URL = str(Path(model).resolve())
    steps = [WarcReader(warcs), extract, english, *rules(words, output / "rejects"), JsonlWriter(f"{output}/kept")]
    run(output, "filter", steps)
    minhash(f"{output}/kept", output, words)


def judge(texts: str, checks: list) -> None:
    """Prints each text's first reason, or null."""
    for line in Path(texts).read_bytes().splitlines():
        document = Document(json.loads(line)["text"], "")
        verdicts = (check.filter(document) for check in checks)
        print(json.dumps(next((verdict[1] for verdict in verdicts if verdict is not True), None)))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["build", warcs, output, model, form]:
            build(warcs, Path(output), model, form)
        case ["judge", texts]:
            judge(texts, rules("en"))
        case ["judge-icelandic", texts]:
            judge(texts, icelandic_rules())
        case ["dedup", texts, output]:
            minhash(texts, Path(output), PatternTokenizer())
        case _:
            sys.exit(__doc__)
