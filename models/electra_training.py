"""Train an ELECTRA classifier from nothing: tokenizer, pre-training, fine-tuning."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..corpus.errors import CrawlsiftError, UsageError
from .electra_batches import balanced_batches, sample, stream_batches, token_stream
from .electra_checkpoint import Checkpoint
from .electra_settings import SIZES, ElectraSettings
from .electra_tokenizer import train_tokenizer

if TYPE_CHECKING:
    from .electra_network import Network

Progress = Callable[[str, int, int], None]
Weights = dict[str, np.ndarray]

MIN_LETTERS = 1000
PRETRAIN_EPOCHS = 2
FINETUNE_EPOCHS = 3
MIN_FINETUNE_STEPS = 60
WARMUP_SHARE = 0.1
TOKENIZER_CHARACTERS_PER_PIECE = 400
# More than any language needs, so that a sample never holds too few tokens.
CHARACTERS_PER_TOKEN = 8


def train_electra(
    curated: Sequence[str],
    good: Sequence[str],
    bad: Sequence[str],
    folder: Path,
    settings: ElectraSettings,
    progress: Progress,
) -> None:
    """Pre-train on `curated`, learn to tell `good` from `bad`, and save to `folder`.

    `progress` gets a stage's name, the steps done (0 at its start) and its number of steps.
    """
    for kind, texts in (("curated", curated), ("good", good), ("bad", bad)):
        _require_enough(kind, texts)
    run = _Run(curated, settings, progress)
    weights = run.finetune(run.pretrain(curated), good, bad)
    Checkpoint(run.architecture, weights, run.tokenizer).save(folder)


def _require_enough(kind: str, texts: Sequence[str]) -> None:
    letters = len(list(islice(filter(str.isalnum, chain.from_iterable(texts)), MIN_LETTERS)))
    if letters < MIN_LETTERS:
        raise UsageError(
            f"ELECTRA needs at least {MIN_LETTERS:,} letters (about {MIN_LETTERS // 5} words) of {kind} text "
            f"and was given {letters:,}. Add more {kind} text."
        )


class _Run:
    """What the two stages share. Making one trains the tokenizer."""

    def __init__(self, curated: Sequence[str], settings: ElectraSettings, progress: Progress) -> None:
        self.settings, self.progress = settings, progress
        self.size = SIZES[settings.size]
        self.random = np.random.default_rng(0)
        pieces = self.size.architecture.vocab_size
        progress("tokenizer", 0, 1)
        self.tokenizer = train_tokenizer(sample(curated, pieces * TOKENIZER_CHARACTERS_PER_PIECE, self.random), pieces)
        progress("tokenizer", 1, 1)
        self.architecture = self.size.architecture.model_copy(update={"vocab_size": len(self.tokenizer)})
        self.length = self.architecture.max_position_embeddings

    def pretrain(self, curated: Sequence[str]) -> Weights | None:
        from .electra_pretraining import ReplacedTokenDetection, mask

        if not self.settings.pretrain_steps:
            return None
        stream = token_stream(self._usable(curated, self.settings.pretrain_steps), self.tokenizer)
        steps = min(self.settings.pretrain_steps, self._steps(PRETRAIN_EPOCHS, [stream]))
        network = ReplacedTokenDetection(self.architecture, np.bincount(stream, minlength=len(self.tokenizer)))
        rows = stream_batches(stream, self.size.batch, self.length, self.random)
        batches = ((mask(ids, self.random),) for ids in rows)
        return self._fit("pre-training", network, batches, steps, self.size.pretrain_rate)

    def finetune(self, pretrained: Weights | None, good: Sequence[str], bad: Sequence[str]) -> Weights:
        from .electra_network import SequenceClassifier

        limit = self.settings.finetune_steps
        goods, bads = ([self.tokenizer.encode(text) for text in self._usable(texts, limit)] for texts in (good, bad))
        steps = min(limit, max(MIN_FINETUNE_STEPS, self._steps(FINETUNE_EPOCHS, goods + bads)))
        network = SequenceClassifier(self.architecture)
        if pretrained:
            network.assign(pretrained, prefix="electra.")
        batches = balanced_batches(goods, bads, self.size.batch, self.length, self.random)
        return self._fit("fine-tuning", network, batches, steps, self.size.finetune_rate)

    def _usable(self, texts: Sequence[str], steps: int) -> list[str]:
        return sample(texts, steps * self.size.batch * self.length * CHARACTERS_PER_TOKEN, self.random)

    def _steps(self, epochs: int, documents: list[np.ndarray]) -> int:
        windows = sum(math.ceil(len(tokens) / (self.length - 2)) for tokens in documents)
        return math.ceil(epochs * windows / self.size.batch)

    def _fit(self, stage: str, network: "Network", batches: Iterator[Any], steps: int, peak_rate: float) -> Weights:
        from .electra_backend import keras

        self.progress(stage, 0, steps)
        optimizer = keras.optimizers.Adam(peak_rate, epsilon=1e-6, global_clipnorm=1.0)
        optimizer.build(network.trainable_weights)  # Otherwise the step is traced twice.
        network.compile(optimizer)  # pyright: ignore[reportArgumentType]
        for step, batch in enumerate(islice(batches, steps), 1):
            optimizer.learning_rate = peak_rate * min(step / math.ceil(WARMUP_SHARE * steps), 1 - (step - 1) / steps)
            if not np.isfinite(network.train_on_batch(*batch)):
                raise CrawlsiftError(f"ELECTRA's {stage} diverged at step {step}. Try other numbers of steps.")
            self.progress(stage, step, steps)
        return network.arrays()
