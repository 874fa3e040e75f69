"""From a page's bytes to its text, by the extractor that a recipe names."""

import codecs
from typing import NamedTuple

from w3lib.encoding import html_to_unicode

from .extract import PageRefusedError, main_text
from .mojibake import repaired
from .opt_out import opts_out

OPTED_OUT = "blocked/noai"


class Job(NamedTuple):
    extractor: str
    body: bytes
    content_type: str | None = None
    url: str | None = None
    opt_outs: bool = False
    with_code: bool = False
    repair_mojibake: bool = False


def _trafilatura(html: str | bytes, with_code: bool) -> str:
    import trafilatura

    return trafilatura.extract(html, favor_precision=not with_code, include_comments=False) or ""


_EXTRACTORS = {"builtin": main_text, "trafilatura": _trafilatura}


def page_text(job: Job) -> tuple[str, str | None]:
    """The text, or no text and the reason why."""
    encoding, html = html_to_unicode(job.content_type, job.body, url=job.url)
    if job.opt_outs and opts_out(job.body, html):
        return "", OPTED_OUT
    extract = _EXTRACTORS[job.extractor]
    try:
        # Most pages are sound UTF-8 already, which spares encoding them again.
        is_sound = encoding == "utf-8" and not job.body.startswith(codecs.BOM_UTF8) and "\ufffd" not in html
        text = extract(job.body if is_sound and extract is main_text else html, job.with_code)
        # Extraction drops the controls and soft hyphens that are half of Á and í in mojibake, so mend the page itself.
        if job.repair_mojibake and repaired(text) != text:
            text = extract(repaired(html), job.with_code)
        return text, None
    except PageRefusedError as refusal:
        return "", refusal.reason
