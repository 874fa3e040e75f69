"""The ELECTRA encoder and its classification head, in keras.ops.

Each weight has the name and the layout that `transformers` gives it, so a checkpoint needs no conversion.
"""

from typing import Any

import numpy as np

from .electra_backend import keras, ops
from .electra_settings import Architecture
from .electra_tokenizer import PAD

Tensor = Any  # Its type is the back end's.


class Network(keras.Model):
    """A model that holds its weights by name. Its parts are plain objects, which trace faster than layers."""

    def __init__(self, seed: int = 0) -> None:
        super().__init__(dtype="float32")
        self._random = np.random.default_rng(seed)
        self.built = True

    def constant(self, name: str, value: np.ndarray) -> Tensor:
        """A new trainable weight that starts at `value`."""
        return self.add_weight(value.shape, lambda shape, dtype: ops.convert_to_tensor(value, dtype), name=name)

    def normal(self, name: str, *shape: int) -> Tensor:
        return self.constant(name, self._random.normal(0, 0.02, shape))

    def arrays(self) -> dict[str, np.ndarray]:
        return {weight.name: weight.numpy() for weight in self.weights}

    def assign(self, arrays: dict[str, np.ndarray], prefix: str = "") -> None:
        """Set every weight whose name starts with `prefix`."""
        weights = {weight.name: weight for weight in self.weights if weight.name.startswith(prefix)}
        if unmatched := weights.keys() ^ {name for name in arrays if name.startswith(prefix)}:
            raise ValueError(f"{min(unmatched)} is missing or unexpected")
        for name, weight in weights.items():
            weight.assign(arrays[name])


class Linear:
    def __init__(self, owner: Network, name: str, inputs: int, outputs: int) -> None:
        self.weight = owner.normal(f"{name}.weight", outputs, inputs)
        self.bias = owner.constant(f"{name}.bias", np.zeros(outputs))

    def __call__(self, x: Tensor) -> Tensor:
        return ops.matmul(x, ops.transpose(self.weight)) + self.bias


class Norm:
    def __init__(self, owner: Network, name: str, width: int, epsilon: float) -> None:
        self.weight = owner.constant(f"{name}.LayerNorm.weight", np.ones(width))
        self.bias = owner.constant(f"{name}.LayerNorm.bias", np.zeros(width))
        self.epsilon = epsilon

    def __call__(self, x: Tensor) -> Tensor:
        centred = x - ops.mean(x, axis=-1, keepdims=True)
        variance = ops.mean(ops.square(centred), axis=-1, keepdims=True)
        return centred * ops.rsqrt(variance + self.epsilon) * self.weight + self.bias


def gelu(x: Tensor) -> Tensor:
    return ops.gelu(x, approximate=False)


class Embeddings:
    def __init__(self, owner: Network, name: str, shape: Architecture) -> None:
        width = shape.embedding_size
        self.words = owner.normal(f"{name}.word_embeddings.weight", shape.vocab_size, width)
        self.positions = owner.normal(f"{name}.position_embeddings.weight", shape.max_position_embeddings, width)
        self.segments = owner.normal(f"{name}.token_type_embeddings.weight", shape.type_vocab_size, width)
        self.norm = Norm(owner, name, width, shape.layer_norm_eps)

    def __call__(self, ids: Tensor) -> Tensor:
        return self.norm(ops.take(self.words, ids, axis=0) + (self.positions[: ids.shape[1]] + self.segments[0]))


class Block:
    def __init__(self, owner: Network, name: str, shape: Architecture) -> None:
        width, inner = shape.hidden_size, shape.intermediate_size
        self.heads = shape.num_attention_heads
        self.query = Linear(owner, f"{name}.attention.self.query", width, width)
        self.key = Linear(owner, f"{name}.attention.self.key", width, width)
        self.value = Linear(owner, f"{name}.attention.self.value", width, width)
        self.mix = Linear(owner, f"{name}.attention.output.dense", width, width)
        self.attention_norm = Norm(owner, f"{name}.attention.output", width, shape.layer_norm_eps)
        self.widen = Linear(owner, f"{name}.intermediate.dense", width, inner)
        self.narrow = Linear(owner, f"{name}.output.dense", inner, width)
        self.output_norm = Norm(owner, f"{name}.output", width, shape.layer_norm_eps)

    def __call__(self, x: Tensor, context: Tensor, padding: Tensor) -> Tensor:
        """The new states of the positions `x`, each attending to all of `context`."""
        x = self.attention_norm(x + self.mix(self._attend(x, context, padding)))
        return self.output_norm(x + self.narrow(gelu(self.widen(x))))

    def _attend(self, x: Tensor, context: Tensor, padding: Tensor) -> Tensor:
        query, key, value = map(self._by_head, (self.query(x), self.key(context), self.value(context)))
        affinity = ops.einsum("bhqd,bhkd->bhqk", query * query.shape[-1] ** -0.5, key)
        attended = ops.matmul(ops.softmax(affinity + padding), value)
        return ops.reshape(ops.swapaxes(attended, 1, 2), (-1, *x.shape[1:]))

    def _by_head(self, x: Tensor) -> Tensor:
        _, length, width = x.shape
        return ops.swapaxes(ops.reshape(x, (-1, length, self.heads, width // self.heads)), 1, 2)


class Encoder:
    def __init__(self, owner: Network, name: str, shape: Architecture, shared: Embeddings | None = None) -> None:
        self.embeddings = shared or Embeddings(owner, f"{name}.embeddings", shape)
        self.project = None
        if shape.embedding_size != shape.hidden_size:
            self.project = Linear(owner, f"{name}.embeddings_project", shape.embedding_size, shape.hidden_size)
        self.blocks = [Block(owner, f"{name}.encoder.layer.{n}", shape) for n in range(shape.num_hidden_layers)]

    def __call__(self, ids: Tensor, first: int | None = None) -> Tensor:
        """The states of all positions, or of the `first` few, which spares most of the last block's work."""
        padding = ops.cast(ops.equal(ids, PAD), "float32")[:, None, None, :] * -1e9
        x = self.embeddings(ids)
        if self.project:
            x = self.project(x)
        for block in self.blocks[:-1]:
            x = block(x, x, padding)
        return self.blocks[-1](x[:, :first], x, padding)


class SequenceClassifier(Network):
    """Rows of token ids to the logits of (bad, good)."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.encoder = Encoder(self, "electra", shape)
        self.dense = Linear(self, "classifier.dense", shape.hidden_size, shape.hidden_size)
        self.out = Linear(self, "classifier.out_proj", shape.hidden_size, 2)

    def call(self, ids: Tensor) -> Tensor:
        return self.out(gelu(self.dense(self.encoder(ids, first=1)[:, 0])))

    def compute_loss(self, x: Tensor = None, y: Tensor = None, y_pred: Tensor = None, *_: Any, **__: Any) -> Tensor:
        return ops.mean(ops.sparse_categorical_crossentropy(y, y_pred, from_logits=True))
