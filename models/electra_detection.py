"""Replaced-token detection: a small generator fills in masked tokens, and the encoder finds its wrong guesses."""

import math

import numpy as np

from .electra_backend import ops
from .electra_checkpoint import Weights
from .electra_network import Encoder, Linear, Network, Norm, Tensor, gelu
from .electra_settings import Architecture

MASKED_SHARE = 0.15
DETECTION_WEIGHT = 50.0
GENERATOR_NARROWING = 4


def choose_masked(rows: int, length: int, random: np.random.Generator) -> dict[str, np.ndarray]:
    """All the chance of a step is drawn here, so a seed fixes it on any device."""
    inner_positions = np.tile(np.arange(1, length - 1, dtype=np.int32), (rows, 1))
    positions = random.permuted(inner_positions, axis=1)[:, : round(MASKED_SHARE * length)]
    return {"positions": positions, "draws": random.random(positions.shape, np.float32)}


class ReplacedTokenDetection(Network):
    def __init__(self, shape: Architecture, given: Weights, dtype: str, mask: int, token_counts: np.ndarray) -> None:
        super().__init__(given, dtype)
        self.mask, self.encoder = mask, Encoder(self, shape)
        self.dense = Linear(self, "discriminator_predictions.dense", shape.hidden_size, shape.hidden_size)
        self.detect = Linear(self, "discriminator_predictions.dense_prediction", shape.hidden_size, 1)
        narrow = _narrowed(shape)
        self.generator = Encoder(self, narrow, "generator.", shared=self.encoder.embeddings)
        self.to_embedding = Linear(self, "generator_predictions.dense", narrow.hidden_size, shape.embedding_size)
        self.norm = Norm(self, "generator_predictions", shape.embedding_size, shape.layer_norm_eps)
        # The generator starts out knowing which tokens are common.
        self.token_bias = self.weight("generator_lm_head.bias", shape.vocab_size, fill=np.log(token_counts + 1.0))

    def loss(self, batch: dict[str, Tensor]) -> Tensor:
        """Of unpadded rows, with what `choose_masked` drew for them."""
        ids, present, positions = batch["ids"], batch["present"], batch["positions"]
        places = ops.one_hot(positions, ids.shape[1], dtype="float32")
        originals = ops.take_along_axis(ids, positions, axis=1)
        logits = self._guess(self.generator(_put(ids, places, ops.full_like(originals, self.mask)), present), places)
        corrupted = _put(ids, places, _sample(logits, batch["draws"]))
        replaced = ops.cast(ops.not_equal(corrupted, ids), "float32")
        detected = self.detect(gelu(self.dense(self.encoder(corrupted, present))))[..., 0]
        guess_loss = ops.sparse_categorical_crossentropy(originals, logits, from_logits=True)
        detection_loss = ops.binary_crossentropy(replaced, detected, from_logits=True)
        return ops.mean(guess_loss) + DETECTION_WEIGHT * ops.mean(detection_loss)

    def _guess(self, states: Tensor, places: Tensor) -> Tensor:
        masked = self.norm(gelu(self.to_embedding(ops.matmul(places, states))))
        return self.product("bti,oi->bto", masked, self.encoder.embeddings.words) + self.token_bias


def _narrowed(shape: Architecture) -> Architecture:
    widths = ("hidden_size", "intermediate_size", "num_attention_heads")
    narrow = {name: max(1, getattr(shape, name) // GENERATOR_NARROWING) for name in widths}
    narrow["num_attention_heads"] = math.gcd(narrow["num_attention_heads"], narrow["hidden_size"])
    return shape.model_copy(update=narrow)


def _put(ids: Tensor, places: Tensor, tokens: Tensor) -> Tensor:
    """`ids` with each of `tokens` at its one-hot place."""
    places = ops.cast(places, "int32")
    return ids * (1 - ops.sum(places, axis=1)) + ops.sum(places * tokens[..., None], axis=1)


def _sample(logits: Tensor, draws: Tensor) -> Tensor:
    """The token at which the cumulative probability passes each uniform draw."""
    cumulative = ops.cumsum(ops.softmax(ops.stop_gradient(logits)), axis=-1)
    return ops.sum(ops.cast(cumulative[..., :-1] < draws[..., None], "int32"), axis=-1)
