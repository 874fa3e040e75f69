"""What each of the two classifiers learns from, and which labels are left to check it on."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

from ..corpus.errors import UsageError
from ..corpus.training_text import Labelled
from .electra_settings import Classifier, ElectraSettings
from .passages import text_hash
from .spoiling import spoiled

FEWEST_OF_A_CLASS = 25
_HOLD_OUT_EVERY = 5
_FEWEST_CURATED = 1000  # passages, where there are so many


class Course(NamedTuple):
    classifier: Classifier
    lessons: list[Labelled]
    held_out: list[int]  # places among the labels


def check_labels(settings: ElectraSettings, labels: Sequence[Labelled]) -> None:
    if settings.classifier == "supervised" and not _are_enough(labels):
        raise UsageError(
            f"The supervised ELECTRA classifier needs --labels with {FEWEST_OF_A_CLASS} good and "
            f"{FEWEST_OF_A_CLASS} bad texts. Label more, or use --set electra.classifier=self_supervised."
        )


def course_for(
    settings: ElectraSettings, curated: Sequence[str], crawl: Sequence[Labelled], labels: Sequence[Labelled]
) -> Course:
    """The labels of `crawl` are the verdicts of a scorer that has seen no real ones."""
    if settings.classifier == "self_supervised" or not _are_enough(labels):
        held_out = list(range(len(labels))) if _are_enough(labels) else []
        return Course("self_supervised", _self_made(curated, crawl, settings.sift_crawl), held_out)
    # By hash, so that copies of a text stay on one side.
    is_held = [text_hash(row.text) % _HOLD_OUT_EVERY == 0 for row in labels]
    lessons = [row for row, held in zip(labels, is_held, strict=True) if not held]
    # From a few hundred labels alone, a pre-trained network learns which subjects are bad.
    good = _some_curated(curated, len(lessons))
    lessons += good + _all_spoiled(good[::2])
    return Course("supervised", lessons, [at for at, held in enumerate(is_held) if held])


def _self_made(curated: Sequence[str], crawl: Sequence[Labelled], sift: bool) -> list[Labelled]:
    """Curated text against the crawl. Unsifted, the crawl's good pages teach that a subject or a style is bad."""
    good = _some_curated(curated, max(len(crawl), _FEWEST_CURATED))
    lessons = good + [row if sift else Labelled(row.text, 0) for row in crawl]
    return lessons if _count(lessons, 0) >= FEWEST_OF_A_CLASS else lessons + _all_spoiled(good)


def _some_curated(curated: Sequence[str], count: int) -> list[Labelled]:
    return [Labelled(text, 1) for text in heapq.nsmallest(count, curated, text_hash)]


def _all_spoiled(rows: Sequence[Labelled]) -> list[Labelled]:
    return [Labelled(spoiled(row.text), 0) for row in rows]


def _are_enough(labels: Sequence[Labelled]) -> bool:
    return min(_count(labels, 0), _count(labels, 1)) >= FEWEST_OF_A_CLASS


def _count(rows: Sequence[Labelled], label: int) -> int:
    """Of distinct texts with something to read."""
    return len({row.text for row in rows if row.label == label and any(map(str.isalnum, row.text[:1000]))})
