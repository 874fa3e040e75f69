"""The scorers that run on a CPU, loaded from a folder that `crawlsift train` wrote."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ..text.profile import Profile
from .bundle import CARD_FILE, NGRAMS_FILE, TOKENIZER_FILE, read_bundle
from .combined import Combined
from .features import HIGHEST_MEASURE, Features, Reader
from .perplexity import NgramModel

BUCKETS = ("head", "middle", "tail")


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

    def score(self, texts: Sequence[str]) -> dict[str, Sequence]:
        """The columns of `Scores`, and `perplexity_bucket`. A text's scores do not depend on the others."""
        rows = [score_features(self._reader.features(text), self._combined) for text in texts]
        buckets = [BUCKETS[bisect_right(self._buckets, row.perplexity)] for row in rows]
        columns: dict[str, Sequence] = {name: [row[at] for row in rows] for at, name in enumerate(Scores._fields)}
        return {**columns, "perplexity_bucket": buckets}


@lru_cache(maxsize=2)
def _load(folder: Path, card: bytes) -> Scorers:
    return Scorers(folder)
