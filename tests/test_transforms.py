import importlib
import subprocess
import sys

import apache_beam as beam
import own_pipeline
import pyarrow as pa
import pytest
from apache_beam.metrics import MetricsFilter
from apache_beam.testing.util import assert_that, equal_to
from builds import build, read_partition
from prose import PARAGRAPHS
from sample_crawl import write_sample

from crawlsift.corpus.document import Document
from crawlsift.corpus.errors import UsageError
from crawlsift.pipelines.judge import JudgeDocuments
from crawlsift.pipelines.local_runner import LocalRunner
from crawlsift.transforms.documents import DetectLanguage, MarkDuplicates, MeasureText, ReadDocuments, WriteDocuments


@pytest.fixture
def crawl(tmp_path):
    write_sample(tmp_path)
    return str(tmp_path / "crawl.warc.gz")


@pytest.mark.parametrize("recipe", ["default", "fineweb"])
def test_the_transforms_give_the_rows_of_a_build(crawl, tmp_path, recipe):
    corpus = build(tmp_path / "built", crawl, "--language", "is", "--recipe", recipe, "--set", "dedup.threshold=0.8")
    with beam.Pipeline(LocalRunner(1)) as pipeline:
        documents = pipeline | ReadDocuments(crawl, screen_for="is") | JudgeDocuments(recipe, language="is")
        _ = documents | MarkDuplicates() | WriteDocuments(tmp_path / "own")
    assert read_partition(tmp_path / "own/clean") == corpus.clean
    assert read_partition(tmp_path / "own/dirty") == corpus.dirty
    skipped = pipeline.result.metrics().query(MetricsFilter().with_namespace("crawlsift"))["counters"]
    assert {each.key.metric.name: each.result for each in skipped} == {
        f"skipped_{cause}": count for cause, count in corpus.manifest["counts"]["skipped"].items()
    }


def test_documents_keep_their_own_reasons_and_measures():
    given = [
        Document("a", PARAGRAPHS["et"][0], reasons=("mine/old",), measures={"mine": 1}),
        Document("b", PARAGRAPHS["et"][0]),
        Document("b", PARAGRAPHS["et"][0]),
    ]
    with beam.Pipeline(LocalRunner(1)) as pipeline:
        documents = pipeline | beam.Create(given) | DetectLanguage() | MeasureText() | MarkDuplicates()
        found = documents | beam.Map(
            lambda each: (each.language, each.reasons, each.measures.get("mine"), each.measures["stop_words"] > 1)
        )
        expected = [("et", ("mine/old",), 1, True), ("et", (), None, True), ("et", ("duplicate/exact",), None, True)]
        assert_that(found, equal_to(expected))


@pytest.mark.parametrize(
    "transform",
    [MarkDuplicates(threshold=80), MarkDuplicates(ngram=0), JudgeDocuments("raw", dedup={"lines": 1})],
    ids=["threshold", "ngram", "lines"],
)
def test_a_wrong_argument_is_refused_while_the_graph_is_built(transform):
    with pytest.raises(UsageError):
        _ = beam.Pipeline(LocalRunner(1)) | beam.Create([Document("a", "b")]) | transform


def test_own_modules_reach_the_workers_and_own_columns_are_written(tmp_path, monkeypatch):
    (tmp_path / "tagging.py").write_text("def tag(document):\n    return document.updated({'mine': 7})\n")
    monkeypatch.syspath_prepend(tmp_path)
    with beam.Pipeline(LocalRunner(2)) as pipeline:
        documents = pipeline | beam.Create([Document("a", "b")]) | beam.Map(importlib.import_module("tagging").tag)
        _ = documents | WriteDocuments(tmp_path / "own", own_columns={"mine": pa.int64()})
    assert [row["mine"] for row in read_partition(tmp_path / "own/clean")] == [7]


def test_the_example_runs_and_will_not_write_over_its_corpus(crawl, tmp_path):
    subprocess.run([sys.executable, own_pipeline.__file__, crawl, tmp_path / "own"], check=True)
    assert any("topic/gambling" in row["reasons"] for row in read_partition(tmp_path / "own/dirty"))
    assert len(read_partition(tmp_path / "own/clean")) >= 120
    with pytest.raises(UsageError, match="holds a corpus"):
        _ = beam.Pipeline(LocalRunner(1)) | beam.Create([]) | WriteDocuments(tmp_path / "own")
