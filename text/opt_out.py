"""Whether a page's robots tag asks that it not be used to train models."""

import re

import numpy as np
from numba import njit
from selectolax.lexbor import LexborHTMLParser

from ..corpus.records import NOAI

# What is never closed runs to the end, so that no stretch is read twice.
_META = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|textarea)\b.*?(?:</\1|\Z)|(<meta[\s/][^<>]*)", re.IGNORECASE | re.DOTALL
)
_FOR_ROBOTS = re.compile(r"\s*(?:.*bots?|x-robots-tag)\s*", re.IGNORECASE)
_LONGEST_TAG = 4096


def opts_out(body: bytes, html: str) -> bool:
    """`html` is `body`, decoded."""
    is_utf16 = b"\0" in body[:64]
    if not is_utf16 and not _mentions_noai(np.frombuffer(body, np.uint8)):
        return False
    tags = (found[2] for found in _META.finditer(html) if found[2])
    return any(_is_noai(tag[:_LONGEST_TAG]) for tag in tags if NOAI.search(tag))


@njit(cache=True)
def _mentions_noai(body: np.ndarray) -> bool:
    """Without a branch, so that the compiler compares many bytes at once."""
    n, o, a, i, found = body[:-3], body[1:-2], body[2:-1], body[3:], False
    for at in range(len(i)):
        found |= (n[at] & 95 == 78) & (o[at] & 95 == 79) & (a[at] & 95 == 65) & (i[at] & 95 == 73)
    return found


def _is_noai(tag: str) -> bool:
    meta = LexborHTMLParser(f"{tag}>").css_first("meta")
    attributes = meta.attributes if meta else {}
    name = attributes.get("name") or attributes.get("http-equiv") or ""
    return bool(_FOR_ROBOTS.fullmatch(name[:64]) and NOAI.search(attributes.get("content") or ""))
