"""A language profile from curated text, so that a new language needs no code."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..corpus.schema import MEASURES
from ..text.characters import LETTER
from ..text.measures import measure_texts, split
from ..text.profile import Profile, neutral_profile
from ..text.rules import RULES

_STOP_WORDS = 25
_MOST_PASSAGES = 3000
_OUTLIERS = 0.01
_MARGIN = 1.3  # good web pages vary more than edited text does
# The limits that depend on the language, each at its strictest. Line rules stay neutral: a source's layout is its own.
_STRICTEST = {
    "words/short": 3.0,
    "words/long": 10.0,
    "words/few_letters": 0.8,
    "words/few_stop_words": 2.0,
    "repetition/top_2gram": 0.2,
    "repetition/top_3gram": 0.18,
    "repetition/top_4gram": 0.16,
}


def derive_profile(passages: Sequence[str]) -> Profile:
    passages = passages[:: len(passages) // _MOST_PASSAGES + 1]
    stop_words = _stop_words(passages)
    measures = dict(zip(MEASURES, measure_texts(passages, stop_words).T, strict=True))
    limits = dict(neutral_profile().limits)
    for rule in (rule for rule in RULES if rule.name in _STRICTEST):
        low, high = np.quantile(measures[rule.measure], [_OUTLIERS, 1 - _OUTLIERS]).tolist()
        strictest = _STRICTEST[rule.name]
        limit = min(low / _MARGIN, strictest) if rule.keeps == "at_least" else max(high * _MARGIN, strictest)
        limits[rule.name] = float(int(limit)) if rule.measure == "stop_words" else round(limit, 3)
    return Profile(stop_words, limits)


def _stop_words(passages: Sequence[str]) -> tuple[str, ...]:
    """The words that occur in most passages, which favours grammar over any one subject."""
    counts = Counter(word for passage in passages for word in _distinct_words(passage))
    return tuple(sorted(counts, key=lambda word: (-counts[word], word))[:_STOP_WORDS])


def _distinct_words(passage: str) -> set[str]:
    codes, tokens = split(passage)
    text, is_word = codes.tobytes().decode("utf-32-le"), (tokens.kinds & LETTER) > 0
    spans = zip(tokens.starts[is_word].tolist(), tokens.ends[is_word].tolist(), strict=True)
    return {text[start:end].lower() for start, end in spans}
