"""crawlsift's transforms in a pipeline with a step of your own.

python examples/own_pipeline.py crawl.warc.gz corpus/
"""

import sys

import apache_beam as beam

from crawlsift.corpus.document import Document
from crawlsift.pipelines.judge import JudgeDocuments
from crawlsift.pipelines.local_runner import LocalRunner
from crawlsift.transforms.documents import MarkDuplicates, ReadDocuments, WriteDocuments


def reject_gambling(document: Document) -> Document:
    return document.rejected("topic/gambling") if "spilavíti" in document.text.lower() else document


if __name__ == "__main__":
    crawl, output = sys.argv[1:]
    with beam.Pipeline(LocalRunner()) as pipeline:
        _ = (
            pipeline
            | ReadDocuments(crawl, screen_for="is")
            | JudgeDocuments("default", language="is")
            | beam.Map(reject_gambling)
            | MarkDuplicates()
            | WriteDocuments(output)
        )
