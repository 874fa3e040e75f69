"""The scorers that run on a CPU, loaded from a folder that `crawlsift train` wrote."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from ..text.profile import Profile
from .bundle import CARD_FILE, NGRAMS_FILE, TOKENIZER_FILE, read_bundle
from .features import HIGHEST_SURPRISAL, features_of
from .perplexity import NgramModel

COLUMNS = ("perplexity", "perplexity_bucket", "quality_score", "bad_spans")
BUCKETS = ("head", "middle", "tail")


class Scorers:
    def __init__(self, folder: Path) -> None:
        card, self._combined = read_bundle(folder)
        self._ngrams = NgramModel(folder / TOKENIZER_FILE, folder / NGRAMS_FILE, card.normaliser)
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
        """A list for each of COLUMNS. A text's scores do not depend on the others."""
        rows = [self._score(text) for text in texts]
        return {name: [row[at] for row in rows] for at, name in enumerate(COLUMNS)}

    def _score(self, text: str) -> tuple[float, str, float, list[tuple[int, int]]]:
        features = features_of(text, self._ngrams)
        if features is None:
            return 10**HIGHEST_SURPRISAL, BUCKETS[-1], 0.0, []
        bucket = BUCKETS[bisect_right(self._buckets, features.perplexity)]
        return features.perplexity, bucket, *self._combined.judge(features)


@lru_cache(maxsize=2)
def _load(folder: Path, card: bytes) -> Scorers:
    return Scorers(folder)
