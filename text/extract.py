"""The main text of an HTML page."""

import unicodedata

from selectolax.lexbor import LexborHTMLParser

VERSION = 0

MAX_TAGS = 500_000
_JUNK = ["script", "style", "svg", "noscript", "template", "iframe", "select", "nav", "footer", "aside"]
_BLOCKS = "p,div,li,tr,br,h1,h2,h3,h4,h5,h6,pre,blockquote,dd,dt"


class PageRefusedError(Exception):
    """The page is past a stated limit. `reason` is the rejection reason to record."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def main_text(html: str) -> str:
    """The page's main text, one paragraph a line."""
    if html.count("<") > MAX_TAGS:
        raise PageRefusedError("extraction/too_many_tags")
    page = LexborHTMLParser(html)
    page.strip_tags(_JUNK, recursive=True)
    if page.body is None:
        return ""
    for block in page.body.css(_BLOCKS):
        block.insert_before("\x1e")
        block.insert_after("\x1e")
    lines = (" ".join(line.split()) for line in page.body.text().replace("\xad", "").split("\x1e"))
    return unicodedata.normalize("NFC", "\n".join(filter(None, lines)))
