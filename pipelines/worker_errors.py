"""Beam passes a worker's exception on as text. This brings ours back as what they were."""

import re

from ..corpus.errors import CrawlsiftError, UsageError

_KINDS = "Usage|Crawlsift|UnreadableInput|MissingInput|OS|Permission|FileNotFound"
_END = r" \[while run|\n\n(?:During handling|The above exception)|\Z"
_OUR_ERROR = re.compile(rf"\b({_KINDS})Error: (.*?)(?:{_END})", re.S)


def our_error(error: Exception) -> CrawlsiftError | None:
    found = _OUR_ERROR.search(f"{type(error).__name__}: {error}")
    return found and (UsageError if found[1] == "Usage" else CrawlsiftError)(found[2].strip())
