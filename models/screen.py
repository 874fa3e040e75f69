"""A cheap look at a page's bytes that spares decoding and parsing the pages in other languages."""

from ..corpus.records import Page
from .language import load_detector
from .language_codes import label_code

VERSION = 1


class Screen:
    """Says no only to a page that is very unlikely to be in the language."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._known = load_detector(None).knows(language)

    def might_hold(self, page: Page) -> bool:
        if not self._known or not page.language_hint:
            return True
        return self._language in map(label_code, page.language_hint)
