"""A loopback server laid out like Common Crawl's, with a real columnar index, and faults on request."""

import gzip
import hashlib
import io
import json
import re
import threading
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
from archives import response


class Capture(NamedTuple):
    url: str
    html: bytes
    languages: str = "eng"


class Request(NamedTuple):
    time: float
    path: str
    headers: dict


def crawl_files(name, warcs, rows_in_group=100, index_files=2):
    """Path -> bytes, for a crawl with a WARC file for each list of captures."""
    files, rows = {}, []
    for number, captures in enumerate(warcs):
        path, offset, members = f"crawl-data/{name}/segments/1/warc/{name}-{number:05}.warc.gz", 0, []
        for capture in captures:
            members.append(gzip.compress(response(capture.url, capture.html), 1))
            rows.append(_index_row(capture, path, offset, len(members[-1])))
            offset += len(members[-1])
        files[path] = b"".join(members)
    listings = {"warc": list(files), "cc-index-table": []}
    table, share = pa.Table.from_pylist(rows).sort_by("url_surtkey"), -(-len(rows) // index_files)
    for number in range(index_files):
        path, out = f"cc-index/table/cc-main/warc/crawl={name}/subset=warc/part-{number}.parquet", io.BytesIO()
        pq.write_table(table.slice(number * share, share), out, row_group_size=rows_in_group, compression="gzip")
        files[path] = out.getvalue()
        listings["cc-index-table"] += [path, path.replace("subset=warc", "subset=robotstxt")]
    for kind, paths in listings.items():
        files[f"crawl-data/{name}/{kind}.paths.gz"] = gzip.compress("".join(f"{path}\n" for path in paths).encode())
    return files


def _index_row(capture, path, offset, length):
    parts = urlsplit(capture.url)
    labels = parts.hostname.removeprefix("www.").split(".")
    return {
        "url_surtkey": f"{','.join(reversed(labels))}){parts.path}",
        "url": capture.url,
        "url_host_tld": labels[-1],
        "fetch_status": 200,
        "content_digest": hashlib.sha1(capture.html).hexdigest(),
        "content_mime_detected": "application/pdf" if capture.html.startswith(b"%PDF") else "text/html",
        "content_languages": capture.languages,
        "warc_filename": path,
        "warc_record_offset": offset,
        "warc_record_length": length,
    }


class Server(ThreadingHTTPServer):
    """`faults[path]` is used up one a request: a status, (status, headers), ("cut", bytes) or "ignore range"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.faults, self.requests, self.sent = {}, defaultdict(list), [], 0

    def add_crawl(self, name, warcs, **layout):
        self.files |= crawl_files(name, warcs, **layout)
        names = sorted({path.split("/")[1] for path in self.files if path.startswith("crawl-data/")}, reverse=True)
        self.files["collinfo.json"] = json.dumps([{"id": name} for name in names]).encode()
        return [path for path in self.files if name in path and path.endswith(".warc.gz")]

    def asked_for(self, ending):
        return [request for request in self.requests if request.path.endswith(ending)]

    def handle_error(self, request, client_address):
        """A client may hang up."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        path, server = self.path[1:].partition("?")[0], self.server
        server.requests.append(Request(time.time(), path, dict(self.headers)))
        fault = server.faults[path].pop(0) if server.faults[path] else None
        match fault if path in server.files else 404:
            case int(status):
                return self._answer(status, {}, b"")
            case (int(status), headers):
                return self._answer(status, headers, b"")
        data = server.files[path]
        status, headers = 200, {"ETag": f'"{len(data)}-{hash(data)}"'}
        if fault != "ignore range" and (asked := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))):
            start, last = int(asked[1]), min(int(asked[2] or len(data)), len(data) - 1)
            status, headers["Content-Range"], data = 206, f"bytes {start}-{last}/{len(data)}", data[start : last + 1]
        return self._answer(status, headers, data, fault[1] if isinstance(fault, tuple) else None)

    def _answer(self, status, headers, data, cut=None):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(data)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.close_connection = cut is not None
        with suppress(ConnectionError):
            for at in range(0, len(data := data[:cut]), 1 << 16):
                self.wfile.write(data[at : at + (1 << 16)])
                self.server.sent += len(data[at : at + (1 << 16)])

    def log_message(self, *arguments):
        pass


@contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
