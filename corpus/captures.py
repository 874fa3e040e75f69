"""Decides what a captured record is: a page, a text, or something to count and pass."""

import re
from dataclasses import replace

from fastwarc.warc import WarcHeader

from .bodies import decode_body, trim_cut_character
from .compression import CorruptError
from .framing import Block, header_end
from .origins import derived_id, iso_date
from .records import MAX_BODY_BYTES, NOAI, Origin, Oversized, Page, Record, Skipped, Text

CAPTURES = frozenset({"response", "resource", "conversion", "revisit"})
_HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})
_GENERIC_TYPE = re.compile(r"[^/]*|.*/(octet-stream|unknown|\*|xml)|text/plain")
_MEDIA_TYPE_END = re.compile(r"[;, ]")
_HTML_START = re.compile(rb"<(!doctype html|html|head|body)[\s>]", re.IGNORECASE)
_STATUS = re.compile(rb"HTTP/[\d.]+ +(\d{3})")
_FIELDS = (b"content-type", b"content-encoding", b"transfer-encoding", b"x-robots-tag")
_HTTP_FIELD = re.compile(rb"\n(%b)[ \t]*:([^\n]*(?:\n[ \t][^\n]*)*)" % b"|".join(_FIELDS), re.IGNORECASE)
_LANGUAGES = re.compile(rb"^languages-cld2:.*", re.MULTILINE)
_LANGUAGE_CODE = re.compile(rb'"code-iso-639-3": *"([a-z]{3})"')
_COMMON_CRAWL_CUTS = (1 << 20, 5 << 20)


def read_capture(block: Block, source: str) -> Record:
    if block.kind == "revisit":
        return Skipped("revisit", block.offset)
    content_type = block.headers.get(WarcHeader.CONTENT_TYPE)
    if block.kind == "conversion" and _media_type(content_type) in ("text/plain", ""):
        return _read_text(block, source)
    if (block.kind == "response" and _STATUS.match(block.content)) or _media_type(content_type) == "application/http":
        return _read_response(block, source)
    return _read_page(block, source, content_type, [], 0)


def language_hint(metadata: Block, page: Page) -> tuple[str, ...]:
    """The languages that Common Crawl's metadata record gives, if it is about this page."""
    line = _LANGUAGES.search(metadata.content)
    if not line or _bare(metadata.headers.get(WarcHeader.WARC_TARGET_URI)) not in (page.origin.url, None):
        return ()
    return tuple(code.decode() for code in _LANGUAGE_CODE.findall(line[0]))


def _read_text(block: Block, source: str) -> Text | Oversized:
    if block.length > MAX_BODY_BYTES:
        return Oversized(_origin(block, source))
    stored = bytes(block.content)
    body = trim_cut_character(stored, "text/plain; charset=utf-8")
    return Text(_origin(block, source, cut=len(body) < len(stored)), body.decode("utf-8-sig", "replace"))


def _read_response(block: Block, source: str) -> Record:
    start = 0
    while (status := _STATUS.match(block.content, start)) and (end := header_end(block.content, start)):
        if status[1] in (b"200", b"203"):
            content_type, codings, opts_out = _read_fields(block.content[start:end])
            page = _read_page(block, source, content_type, codings, end)
            return replace(page, opts_out=True) if opts_out and isinstance(page, Page) else page
        if status[1] not in (b"100", b"102", b"103"):  # these come before the real response
            return Skipped("http_status", block.offset, status[1].decode())
        start = end
    return Skipped("damaged", block.offset, "a response has no valid HTTP header")


def _read_fields(http_header: memoryview) -> tuple[str | None, list[str], bool]:
    """The content type, the encodings in the order in which they were applied, and whether it says `noai`."""
    fields: dict[bytes, list[str]] = {name: [] for name in _FIELDS}
    for name, value in _HTTP_FIELD.findall(http_header):
        fields[name.lower()].append(value.strip().decode("latin-1"))
    types, content, transfer, robots = fields.values()
    codings = [coding.strip() for value in content + transfer for coding in value.lower().split(",")]
    return types[-1] if types else None, codings, any(map(NOAI.search, robots))


def _read_page(block: Block, source: str, content_type: str | None, codings: list[str], start: int) -> Record:
    media_type = _media_type(content_type)
    undecided = False
    if _GENERIC_TYPE.fullmatch(media_type):
        identified = _media_type(block.headers.get(WarcHeader.WARC_IDENTIFIED_PAYLOAD_TYPE))
        media_type, undecided = identified or media_type, not identified
    if media_type not in _HTML_TYPES and not undecided:
        return Skipped("not_html", block.offset, media_type)
    if block.content[start : start + 2] == b"\r\n":  # crawls before September 2018 have one too many
        start += 2
    stored_size = block.length - start
    # The start of an oversized body is enough to tell what it is.
    stored = block.content[start:] if stored_size <= MAX_BODY_BYTES else block.content[start : start + 4096]
    try:
        body, cut = decode_body(bytes(stored), codings)
    except CorruptError as error:
        if undecided:
            return Skipped("not_html", block.offset, media_type)
        return Skipped("damaged", block.offset, f"the HTTP body has {error}")
    if body.startswith(b"%PDF-") or (undecided and not _HTML_START.search(body, 0, 1024)):
        return Skipped("not_html", block.offset, media_type)
    if max(stored_size, len(body)) > MAX_BODY_BYTES:
        return Oversized(_origin(block, source))
    trimmed = trim_cut_character(body, content_type)
    # The CRLF dropped above may have been the page's own.
    cut = cut or len(trimmed) < len(body) or any(0 <= size - stored_size <= 2 for size in _COMMON_CRAWL_CUTS)
    return Page(_origin(block, source, cut), trimmed, content_type)


def _origin(block: Block, source: str, cut: bool = False) -> Origin:
    headers = block.headers
    return Origin(
        id=_bare(headers.get(WarcHeader.WARC_RECORD_ID)) or derived_id(block.content, source, block.offset),
        source=source,
        offset=block.offset,
        url=_bare(headers.get(WarcHeader.WARC_TARGET_URI)),
        date=iso_date(headers.get(WarcHeader.WARC_DATE)),
        truncated=cut or WarcHeader.WARC_TRUNCATED in headers or WarcHeader.WARC_SEGMENT_NUMBER in headers,
    )


def _media_type(content_type: str | None) -> str:
    return _MEDIA_TYPE_END.split(content_type or "", 1)[0].lower()


def _bare(uri: str | None) -> str | None:
    """Ids stand in angle brackets, and so do addresses in Wget's files."""
    return uri[1:-1] if uri and uri[0] == "<" and uri[-1] == ">" else uri or None
