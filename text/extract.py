"""The main text of an HTML page.

The page is thinned out, parsed by Lexbor and cut into blocks, and a small learned model chooses among the blocks.
"""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from .accents import composed
from .html_blocks import END, NAME, START, read_blocks
from .html_code import code_blocks
from .html_features import block_features
from .html_model import Model, compress, load_model, score_blocks, score_labels
from .html_tags import TAG
from .html_trim import trim
from .html_words import read_words

# Raise this with any change to the text that comes out, new weights included.
VERSION = 2

MAX_TAGS = 300_000
MAX_DEPTH = 4_000
# So few tags parse quickly however they nest.
_PIECE_TAGS = 10_000
# A block is kept when it is at least half as likely as the page's best, so that unusual pages still yield their text.
_SHARE_OF_BEST = 0.5
# The exception is a page of nothing but a little furniture.
_LEAST_CHANCE, _LITTLE_TEXT = 0.15, 1000

_shipped_model = cache(load_model)


class PageRefusedError(Exception):
    """The page is past a stated limit. `reason` is the rejection reason to record."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class Page(NamedTuple):
    """All of a page's text, with the tables that describe it (see html_blocks and html_words)."""

    text: str
    blocks: np.ndarray
    elements: np.ndarray
    words: np.ndarray
    word_bounds: np.ndarray
    paths: np.ndarray


def main_text(html: str | bytes, with_code: bool = False) -> str:
    """The page's main text, one paragraph a line. Raises PageRefusedError for a page past the limits.

    Bytes must be valid UTF-8.
    """
    page = read_page(html)
    return choose_text(
        page, _shipped_model(), code_blocks(page.text, page.blocks, page.elements) if with_code else None
    )


def read_page(html: str | bytes) -> Page:
    source = np.frombuffer(html.encode(errors="ignore") if isinstance(html, str) else html, np.uint8)
    markup, tag_starts = trim(source, MAX_TAGS)
    _check_limits(markup, tag_starts)
    text, blocks, elements, depth = _parse(markup.tobytes())
    _check_depth(depth)
    return Page(text.tobytes().decode("utf-32-le"), blocks, elements, *read_words(source, elements))


def page_features(page: Page, word_weights: np.ndarray) -> np.ndarray:
    labels = score_labels(page.words, page.word_bounds, word_weights)
    return compress(block_features(page.blocks, page.elements, page.paths, labels))


def choose_text(page: Page, model: Model, required: np.ndarray | None = None) -> str:
    """`required` marks the blocks to keep whatever the model says."""
    if not len(page.blocks):
        return ""
    chances = score_blocks(page_features(page, model.words), model.bounds, model.hidden, model.output)
    best = chances.max()
    chosen = (chances >= _SHARE_OF_BEST * best) & (best >= _LEAST_CHANCE or len(page.text) >= _LITTLE_TEXT)
    kept = page.blocks[chosen if required is None else chosen | required, START : END + 1]
    return composed("\n".join([page.text[start:end] for start, end in kept.tolist()]))


def _parse(markup: bytes) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    body = LexborHTMLParser(b"<body>" + markup, options=LexborDocumentOptions.WO_EVENTS).body
    serialised = (body and body.html) or "<body></body>"
    return read_blocks(np.frombuffer(serialised.encode("utf-32-le"), np.uint32))


def _check_limits(markup: np.ndarray, tag_starts: np.ndarray) -> None:
    """The parser's time grows as tags times depth, so a long page's depth is first bounded from pieces of it."""
    if len(tag_starts) > MAX_TAGS:
        raise PageRefusedError("extraction/too_many_tags")
    if len(tag_starts) <= _PIECE_TAGS:
        return
    depth, opening = 0, b""
    for start, end in pairwise([*tag_starts[::_PIECE_TAGS], len(markup)]):
        _, _, elements, piece_depth = _parse(opening + markup[start:end].tobytes() + b"<tr><td>.")
        depth += piece_depth
        _check_depth(depth)
        # Cells close what was left open in them, but only inside a table. The added cell shows whether one is open.
        opening = b"<table><td>" if elements[-1, NAME] == TAG["td"] else b""


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise PageRefusedError("extraction/too_deep")
