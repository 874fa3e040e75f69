"""Write WARC files of a chosen size from real pages."""

import io
from collections.abc import Iterable, Iterator
from itertools import count, islice
from pathlib import Path

from timing import bodies
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter


def distinct_pages(folder: Path, without: str = "\0") -> Iterator[tuple[str, bytes]]:
    """The folder's pages over and over, each time with other words in their paragraphs."""
    for lap in count():
        for url, body in bodies(folder):
            if without not in url:
                yield f"{url}#{lap}", body.replace(b"</p>", b" lap%d</p>" % lap) if lap else body


def write_crawl(folder: Path, pages: Iterable[tuple[str, bytes]], sizes: Iterable[int]) -> Path:
    """One file for each size, with a request, a response and a metadata record for each page."""
    folder.mkdir(parents=True)
    pages = iter(pages)
    for number, size in enumerate(sizes):
        with (folder / f"{number}.warc.gz").open("wb") as file:
            writer = WARCWriter(file)
            for url, body in islice(pages, size):
                asked = StatusAndHeaders("GET / HTTP/1.1", [], is_http_request=True)
                answered = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], protocol="HTTP/1.1")
                for kind, payload, headers in (
                    ("request", b"", asked),
                    ("response", body, answered),
                    ("metadata", b"", None),
                ):
                    stream = io.BytesIO(payload)
                    writer.write_record(
                        writer.create_warc_record(url, kind, stream, len(payload), http_headers=headers)
                    )
    return folder
