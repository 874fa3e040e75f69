"""A cheap look at a page's bytes that spares decoding and parsing the pages in other languages."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
from w3lib.encoding import html_to_unicode

from ..corpus.records import Page
from ..text.glance import odd_stretches, shown_letters
from .language import guess_languages, load_detector
from .language_codes import label_code

VERSION = 1

_LITTLE_TEXT = 200
_STRETCH = 80
_SPREAD_STRETCHES = 3
_MOST_ODD_STRETCHES = 32
_SAME_IN_ODD_STRETCHES = 6
# Every few sentences of these languages have one of these letters, which spares most pages the detector.
_OWN_LETTERS = {"is": "ðþ", "fo": "ðøíú", "et": "õäöü"}
_DECLARED_LANGUAGE = re.compile(rb"""<html[^<>]{0,300}?lang=["']?([a-zA-Z]{2,3})\b""")


class Screen:
    """Says no only to a page that is very unlikely to be in the language."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._can_tell = load_detector(None).knows(language)
        self._own_letters = [ord(letter) for letter in _OWN_LETTERS.get(language, "")]

    def might_hold(self, page: Page) -> bool:
        # Labels are often wrong, so they can let a page in but cannot alone keep it out.
        if not self._can_tell or self._language in map(label_code, _labels(page)):
            return True
        letters, is_utf8 = shown_letters(page.body)
        if not is_utf8:
            letters = _decoded_letters(page)
        elif len(letters) >= _LITTLE_TEXT and self._lacks_own_letters(letters):
            return False
        recognised = False
        for languages in _languages_by_stretch(letters):
            if self._language in languages:
                return True
            recognised = recognised or bool(languages)
        in_doubt = len(letters) < _LITTLE_TEXT or not recognised
        return in_doubt and not page.language_hint

    def _lacks_own_letters(self, letters: np.ndarray) -> bool:
        return bool(self._own_letters) and not any(letter in letters for letter in self._own_letters)


def _labels(page: Page) -> tuple[str, ...]:
    declared = _DECLARED_LANGUAGE.search(page.body, 0, 1024)
    return (*page.language_hint, declared[1].decode()) if declared else page.language_hint


def _decoded_letters(page: Page) -> np.ndarray:
    _, html = html_to_unicode(page.content_type, page.body, url=page.origin.url)
    return shown_letters(html.replace("\0", "").replace("\x1b", "").encode(errors="replace"))[0]


def _languages_by_stretch(letters: np.ndarray) -> Iterator[list[str]]:
    """A few even stretches find the page's main language, and the odd ones an article in another."""

    def languages_at(start: int) -> list[str]:
        return guess_languages(letters[start : start + _STRETCH].tobytes().decode("utf-16-le", "ignore"))

    for number in range(1, _SPREAD_STRETCHES + 1):
        yield languages_at(max(len(letters) - _STRETCH, 0) * number // (_SPREAD_STRETCHES + 1))
    seen: Counter[str] = Counter()
    for start in islice(odd_stretches(letters, _STRETCH), _MOST_ODD_STRETCHES):
        yield (languages := languages_at(start))
        if languages:
            seen[languages[0]] += 1
            if seen[languages[0]] == _SAME_IN_ODD_STRETCHES:
                return  # past the names and codes, and into the page's ordinary text
