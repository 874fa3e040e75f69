"""Writes small WARC files for tests. The same call always gives the same bytes."""

import gzip
import hashlib
import json
import uuid
from pathlib import Path

import zstandard

DATE = "2026-06-01T00:00:00Z"


def record(kind, url, block, headers=None):
    """One uncompressed record. `headers` adds or replaces WARC headers; a value of None removes one."""
    digest = hashlib.sha256(f"{kind} {url} ".encode() + block).digest()
    fields = {
        "WARC-Type": kind,
        "WARC-Record-ID": f"<{uuid.UUID(bytes=digest[:16]).urn}>",
        "WARC-Date": DATE,
        "WARC-Target-URI": url,
        "Content-Length": len(block),
    }
    return _head("WARC/1.0", fields | (headers or {})) + block + b"\r\n\r\n"


def response(url, body, *, status=200, content_type="text/html", http_headers=None, warc_headers=None):
    """A captured HTTP response. A `body` given as text is stored as UTF-8."""
    head = _head(f"HTTP/1.1 {status} Status", {"Content-Type": content_type} | (http_headers or {}))
    block = head + (body.encode() if isinstance(body, str) else body)
    return record("response", url, block, {"Content-Type": "application/http; msgtype=response"} | (warc_headers or {}))


def metadata(url, *languages):
    """Common Crawl's note on the response before it, with ISO 639-3 codes as the language hint."""
    hint = json.dumps({"reliable": True, "languages": [{"code-iso-639-3": code} for code in languages]})
    block = f"fetchTimeMs: 100\r\nlanguages-cld2: {hint}\r\n\r\n".encode()
    return record("metadata", url, block, {"Content-Type": "application/warc-fields"})


def conversion(url, text):
    """A WET record."""
    return record("conversion", url, text.encode(), {"Content-Type": "text/plain"})


def write_warc(path, responses):
    """Write records after a warcinfo one, each compressed by itself if the name ends in .gz or .zst."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    records = [record("warcinfo", None, b"isPartOf: tests\r\n"), *responses]
    path.write_bytes(b"".join(compress(each, path.suffix) for each in records))
    return path


def compress(data, suffix):
    if suffix.lower() == ".gz":
        return gzip.compress(data, compresslevel=6, mtime=0)
    if suffix.lower() == ".zst":
        return zstandard.ZstdCompressor(write_checksum=True).compress(data)
    return data


def _head(first_line, fields):
    lines = [first_line, *(f"{name}: {value}" for name, value in fields.items() if value is not None)]
    return "".join(f"{line}\r\n" for line in [*lines, ""]).encode()
