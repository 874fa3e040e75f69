"""ELECTRA's part of training, for `train` and for each fold of `evaluate`."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from ..corpus.training_text import Labelled, read_texts
from ..models.cascade import Cascade
from ..models.cascade_fitting import calibrated, mended, unsure_band
from ..models.electra import ElectraClassifier
from ..models.electra_checkpoint import Checkpoint
from ..models.electra_devices import find_devices
from ..models.electra_finetuning import finetune
from ..models.electra_lessons import check_labels, course_for
from ..models.electra_pretraining import pretrain
from ..models.electra_start import cold_start, warm_start
from ..models.passages import sample_passages, text_hash
from ..models.scorers import Scorers
from ..models.training import SCORE_LIMIT, Trained
from . import terminal
from .recipe import Recipe
from .train_inputs import pretraining_texts


class ElectraTrainer:
    """Making one finds the devices and the checkpoint, so that a wrong one is refused before any work."""

    def __init__(self, recipe: Recipe, labels: Sequence[Labelled]) -> None:
        check_labels(recipe.electra, labels)
        self._language, self._settings = recipe.language, recipe.electra
        self._devices = find_devices(recipe.electra.device, recipe.electra.precision)
        self._curated = sample_passages(read_texts(recipe.curated or ""), recipe.train.max_characters)
        terminal.say(f"Loading {source}" if (source := recipe.electra.start_from) else "Training ELECTRA's tokenizer")
        self._encoder = (
            warm_start(source, recipe.electra.layers) if source else cold_start(self._curated, recipe.electra)
        )

    def pretrain(self, work: Path) -> Checkpoint | None:
        """None if the settings ask for no pre-training."""
        if not self._settings.pretrains:
            return None
        terminal.say(f"Pre-training ELECTRA on {self._devices}")
        with terminal.step_progress() as progress:
            self._encoder = pretrain(self._encoder, self._texts, work, self._settings, self._devices, progress)
        return self._encoder

    def teach(self, models: Path, trained: Trained, crawl: Sequence[str], labels: Sequence[Labelled]) -> None:
        """Adds a classifier and its cascade to `models`, which holds the CPU scorers that were just `trained`."""
        scorers = Scorers.load(models)
        course = course_for(self._settings, self._curated, _sifted(crawl, scorers.judging_by(trained.unaided)), labels)
        terminal.say(f"Fine-tuning the {course.classifier.replace('_', '-')} ELECTRA classifier on {self._devices}")
        with terminal.step_progress() as progress:
            checkpoint = finetune(self._encoder, course.lessons, self._settings, self._devices, progress)
        checkpoint.save(models / "electra")
        cascade = Cascade(language=self._language, classifier=course.classifier)
        if course.held_out:
            band = unsure_band([trained.out_of_fold_scores, _quality_scores(crawl, scorers)])
            held, held_scores = [labels[at] for at in course.held_out], trained.out_of_fold_scores[course.held_out]
            classifier = ElectraClassifier(checkpoint, self._settings.device, self._settings.precision)
            cascade = _validated(cascade.model_copy(update={"band": band}), classifier, held, held_scores)
        else:
            terminal.say("ELECTRA has too few labels to prove itself on, so it is kept but the cascade is empty.")
        cascade.save(models)

    def _texts(self) -> Iterable[str]:
        source = self._settings.pretrain_on
        # In their own order, a short run would meet only the first passages.
        return pretraining_texts(source) if source else sorted(self._curated, key=text_hash)


def _quality_scores(texts: Sequence[str], scorers: Scorers) -> np.ndarray:
    return np.array(scorers.score(texts)["quality_score"])


def _sifted(crawl: Sequence[str], scorers: Scorers) -> list[Labelled]:
    kept = _quality_scores(crawl, scorers) >= SCORE_LIMIT
    return [Labelled(text, int(is_kept)) for text, is_kept in zip(crawl, kept, strict=True)]


def _validated(
    cascade: Cascade, classifier: ElectraClassifier, held: Sequence[Labelled], quality_scores: np.ndarray
) -> Cascade:
    """Calibrated, and with its band only if that improves the verdicts."""
    scores, is_good = classifier.score([row.text for row in held]), np.array([row.label == 1 for row in held])
    cascade = calibrated(cascade, scores, is_good)
    if cascade.band and (gain := mended(cascade, quality_scores, scores, is_good)) > 0:
        terminal.say(
            f"With ELECTRA, the chain agrees with {gain} more of {len(held)} held-out labels. "
            f"It will be asked about each quality_score from {cascade.band[0]:.2f} to {cascade.band[1]:.2f}."
        )
        return cascade
    terminal.say(
        f"ELECTRA did not improve the chain on {len(held)} held-out labels, so it is kept but the cascade is empty."
    )
    return cascade.model_copy(update={"band": None})
