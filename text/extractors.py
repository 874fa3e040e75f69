"""From a page's bytes to its text, by the extractor that a recipe names."""

from typing import NamedTuple

from w3lib.encoding import html_to_unicode

from .extract import PageRefusedError, main_text


class Job(NamedTuple):
    extractor: str
    body: bytes
    content_type: str | None = None
    url: str | None = None


def _trafilatura(html: str) -> str:
    import trafilatura

    return trafilatura.extract(html, favor_precision=True, include_comments=False) or ""


_EXTRACTORS = {"builtin": main_text, "trafilatura": _trafilatura}


def page_text(job: Job) -> tuple[str, str | None]:
    """The text, or no text and the reason why."""
    _, html = html_to_unicode(job.content_type, job.body, url=job.url)
    try:
        return _EXTRACTORS[job.extractor](html), None
    except PageRefusedError as refusal:
        return "", refusal.reason
