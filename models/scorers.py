"""The scorers that run on a CPU, loaded from a folder that `crawlsift train` wrote."""

import copy
import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import NamedTuple

from ..text.profile import Profile
from .bundle import CARD_FILE, NGRAMS_FILE, TOKENIZER_FILE, read_bundle
from .combined import Combined
from .features import HIGHEST_MEASURE, Features, Reader
from .perplexity import NgramModel

BUCKETS = ("head", "middle", "tail")
_AT_ONCE = 100_000  # characters; bounds memory


class Scores(NamedTuple):
    perplexity: float
    quality_score: float
    bad_spans: list[tuple[int, int]]


def score_features(features: Features | None, combined: Combined) -> Scores:
    """A text without words gets the worst scores."""
    return Scores(features.perplexity, *combined.judge(features)) if features else Scores(10**HIGHEST_MEASURE, 0.0, [])


class Scorers:
    def __init__(self, folder: Path) -> None:
        card, self._combined, grammar = read_bundle(folder)
        self._reader = Reader(NgramModel(folder / TOKENIZER_FILE, folder / NGRAMS_FILE, card.normaliser), grammar)
        self._buckets = card.buckets
        self.language = card.language
        self.profile = Profile(card.stop_words, card.rule_limits)
        self.limits = card.limits

    @staticmethod
    def load(folder: str | Path) -> "Scorers":
        """Loaded once a process, and again if the folder is trained anew."""
        card = Path(folder).absolute() / CARD_FILE
        return _load(card.parent, card.read_bytes() if card.is_file() else b"")

    def judging_by(self, combined: Combined) -> "Scorers":
        other = copy.copy(self)
        other._combined = combined
        return other

    def score(self, texts: Sequence[str]) -> dict[str, Sequence]:
        """The columns of `Scores`, and `perplexity_bucket`. A text's scores do not depend on the others."""
        rows = [row for group in _groups(texts) for row in self._score_group(group)]
        buckets = [BUCKETS[bisect_right(self._buckets, row.perplexity)] for row in rows]
        columns: dict[str, Sequence] = {name: [row[at] for row in rows] for at, name in enumerate(Scores._fields)}
        return {**columns, "perplexity_bucket": buckets}

    def _score_group(self, texts: Sequence[str]) -> list[Scores]:
        if len(texts[0]) > _AT_ONCE:
            return [self._score_in_parts(texts[0])]
        return [score_features(features, self._combined) for features in self._reader.features(texts)]

    def _score_in_parts(self, text: str) -> Scores:
        count = math.ceil(len(text) / _AT_ONCE)
        cuts = [at * len(text) // count for at in range(count + 1)]
        parts = {start: self._score_group([text[start:end]])[0] for start, end in pairwise(cuts)}
        return Scores(
            geometric_mean(part.perplexity for part in parts.values()),
            fmean(part.quality_score for part in parts.values()),
            [(shift + start, shift + end) for shift, part in parts.items() for start, end in part.bad_spans],
        )


def _groups(texts: Sequence[str]) -> Iterator[list[str]]:
    """Runs of texts that fit in `_AT_ONCE`, and each longer text by itself."""
    group, size = [], 0
    for text in texts:
        if group and size + len(text) > _AT_ONCE:
            yield group
            group, size = [], 0
        group.append(text)
        size += len(text)
    if group:
        yield group


@lru_cache(maxsize=2)
def _load(folder: Path, card: bytes) -> Scorers:
    return Scorers(folder)
