"""What ELECTRA learns from, given the text at hand, and whether it then earns a place in the cascade."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..corpus.training_text import Labelled
from .cascade import Cascade, useful_band
from .electra import ElectraClassifier
from .electra_settings import ElectraSettings
from .electra_training import MIN_LETTERS, Progress, train_electra

_FEWEST_OF_A_CLASS = 25
_VALIDATE_EVERY = 5


def teach_electra(
    language: str,
    curated: Sequence[str],
    crawl: Sequence[str],
    labels: Sequence[Labelled],
    label_scores: np.ndarray,
    score_limit: float,
    models: Path,
    settings: ElectraSettings,
    progress: Progress,
) -> Cascade:
    """`label_scores` are the combined scorer's, out of fold. Only labels can show that ELECTRA helps."""
    cascade, folder = Cascade(language=language), models / "electra"
    taught = [row for number, row in enumerate(labels) if number % _VALIDATE_EVERY]
    good, bad = ([row.text for row in taught if row.label == label] for label in (1, 0))
    if _is_enough(good) and _is_enough(bad):
        train_electra(curated, good, bad, folder, settings, progress)
        held = labels[::_VALIDATE_EVERY]
        keeps = ElectraClassifier.load(folder).score([row.text for row in held]) >= cascade.threshold
        is_good = np.array([row.label == 1 for row in held])
        band = useful_band(label_scores[::_VALIDATE_EVERY], score_limit, keeps, is_good)
        cascade = cascade.model_copy(update={"band": band})
    else:
        others = crawl if _is_enough(crawl) else _shuffled(curated)
        train_electra(curated, curated, others, folder, settings, progress)
    cascade.save(models)
    return cascade


def _is_enough(texts: Sequence[str]) -> bool:
    letters = (sum(map(str.isalnum, text[:MIN_LETTERS])) for text in texts)
    return len(texts) >= _FEWEST_OF_A_CLASS and sum(letters) >= MIN_LETTERS


def _shuffled(texts: Sequence[str]) -> list[str]:
    rng = random.Random(0)
    return [" ".join(rng.sample(words, len(words))) for words in map(str.split, texts)]
