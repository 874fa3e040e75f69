"""The encoder that ELECTRA, BERT and RoBERTa share, and a head that judges each token, in keras.ops.

Each weight has the name and the layout that `transformers` gives it, so a checkpoint needs no conversion.
"""

from typing import Any

import numpy as np

from .electra_backend import keras, ops
from .electra_checkpoint import BAD, GOOD, LABELS, Weights
from .electra_settings import Architecture

Tensor = Any


class Network:
    """Holds weights by name. Each starts as `given`, or else new.

    Matrices are multiplied in `dtype`, and all else is float32. Only a network that `learns` needs exact matrices.
    """

    def __init__(self, given: Weights, dtype: str = "float32", learns: bool = True) -> None:
        self.dtype, self.matrix_dtype = dtype, "float32" if learns else dtype
        self._given, self._random = given, np.random.default_rng(0)
        self.named: dict[str, Tensor] = {}

    def weight(self, name: str, *shape: int, fill: Any = None, dtype: str = "float32") -> Tensor:
        if name in self._given:
            value = self._given[name]
        else:
            value = self._random.normal(0, 0.02, shape) if fill is None else np.broadcast_to(fill, shape)
        if value.shape != shape:
            raise ValueError(f"model.safetensors does not match config.json: {name} is {value.shape}, not {shape}")
        self.named[name] = keras.Variable(np.asarray(value, dtype), dtype=dtype)
        return self.named[name]

    def require_given(self) -> None:
        if missing := self.named.keys() - self._given.keys():
            raise ValueError(f"model.safetensors does not match config.json: it lacks {min(missing)}")

    def arrays(self) -> Weights:
        return {name: weight.numpy() for name, weight in self.named.items()}

    def product(self, equation: str, left: Tensor, right: Tensor) -> Tensor:
        return ops.cast(ops.einsum(equation, ops.cast(left, self.dtype), ops.cast(right, self.dtype)), "float32")

    def loss(self, batch: dict[str, Tensor]) -> Tensor:
        raise NotImplementedError


class Linear:
    def __init__(self, owner: Network, name: str, inputs: int, outputs: int) -> None:
        self.product = owner.product
        self.weight = owner.weight(f"{name}.weight", outputs, inputs, dtype=owner.matrix_dtype)
        self.bias = owner.weight(f"{name}.bias", outputs, fill=0)

    def __call__(self, x: Tensor) -> Tensor:
        return self.product("bti,oi->bto", x, self.weight) + self.bias


class Norm:
    def __init__(self, owner: Network, name: str, width: int, epsilon: float) -> None:
        self.weight = owner.weight(f"{name}.LayerNorm.weight", width, fill=1)
        self.bias = owner.weight(f"{name}.LayerNorm.bias", width, fill=0)
        self.epsilon = epsilon

    def __call__(self, x: Tensor) -> Tensor:
        centred = x - ops.mean(x, axis=-1, keepdims=True)
        variance = ops.mean(ops.square(centred), axis=-1, keepdims=True)
        return centred * ops.rsqrt(variance + self.epsilon) * self.weight + self.bias


def gelu(x: Tensor) -> Tensor:
    return 0.5 * x * (1 + ops.erf(x * 0.5**0.5))  # The built-in one uses erfc, which slows the network by a tenth.


class Embeddings:
    def __init__(self, owner: Network, shape: Architecture) -> None:
        width, self.first = shape.embedding_size, shape.first_position
        self.words = owner.weight("embeddings.word_embeddings.weight", shape.vocab_size, width)
        self.positions = owner.weight("embeddings.position_embeddings.weight", shape.max_position_embeddings, width)
        self.segments = owner.weight("embeddings.token_type_embeddings.weight", shape.type_vocab_size, width)
        self.norm = Norm(owner, "embeddings", width, shape.layer_norm_eps)

    def __call__(self, ids: Tensor) -> Tensor:
        positions = self.positions[self.first : self.first + ids.shape[1]]
        return self.norm(ops.take(self.words, ids, axis=0) + (positions + self.segments[0]))


class Block:
    def __init__(self, owner: Network, name: str, shape: Architecture) -> None:
        width, inner = shape.hidden_size, shape.intermediate_size
        self.heads, self.product = shape.num_attention_heads, owner.product
        self.query = Linear(owner, f"{name}.attention.self.query", width, width)
        self.key = Linear(owner, f"{name}.attention.self.key", width, width)
        self.value = Linear(owner, f"{name}.attention.self.value", width, width)
        self.mix = Linear(owner, f"{name}.attention.output.dense", width, width)
        self.attention_norm = Norm(owner, f"{name}.attention.output", width, shape.layer_norm_eps)
        self.widen = Linear(owner, f"{name}.intermediate.dense", width, inner)
        self.narrow = Linear(owner, f"{name}.output.dense", inner, width)
        self.output_norm = Norm(owner, f"{name}.output", width, shape.layer_norm_eps)

    def __call__(self, x: Tensor, padding: Tensor) -> Tensor:
        x = self.attention_norm(x + self.mix(self._attend(x, padding)))
        return self.output_norm(x + self.narrow(gelu(self.widen(x))))

    def _attend(self, x: Tensor, padding: Tensor) -> Tensor:
        query, key, value = (self._by_head(linear(x)) for linear in (self.query, self.key, self.value))
        affinity = self.product("bhqd,bhkd->bhqk", query * query.shape[-1] ** -0.5, key)
        attended = self.product("bhqk,bhkd->bhqd", ops.softmax(affinity + padding), value)
        return ops.reshape(ops.swapaxes(attended, 1, 2), x.shape)

    def _by_head(self, x: Tensor) -> Tensor:
        return ops.swapaxes(ops.reshape(x, (*x.shape[:2], self.heads, -1)), 1, 2)


class Encoder:
    def __init__(self, owner: Network, shape: Architecture, prefix: str = "", shared: Embeddings | None = None) -> None:
        self.embeddings = shared or Embeddings(owner, shape)
        self.project = None
        if shape.embedding_size != shape.hidden_size:
            self.project = Linear(owner, f"{prefix}embeddings_project", shape.embedding_size, shape.hidden_size)
        self.blocks = [Block(owner, f"{prefix}encoder.layer.{n}", shape) for n in range(shape.num_hidden_layers)]

    def __call__(self, ids: Tensor, present: Tensor) -> Tensor:
        """The state of each token. `present` is 0 for padding and 1 elsewhere."""
        padding = (present[:, None, None, :] - 1) * 1e9
        x = self.embeddings(ids)
        if self.project:
            x = self.project(x)
        for block in self.blocks:
            x = block(x, padding)
        return x


class TokenClassifier(Network):
    def __init__(self, shape: Architecture, given: Weights, dtype: str, learns: bool = True) -> None:
        super().__init__(given, dtype, learns)
        self.encoder = Encoder(self, shape)
        self.head = Linear(self, "classifier", shape.hidden_size, len(LABELS))

    def logits(self, batch: dict[str, Tensor]) -> Tensor:
        """Of (bad, good), for each token."""
        return self.head(self.encoder(batch["ids"], batch["present"]))

    def loss(self, batch: dict[str, Tensor]) -> Tensor:
        """Each window counts the same, however short it is."""
        logits, present = self.logits(batch), batch["present"]
        losses = ops.binary_crossentropy(batch["good"], logits[..., GOOD] - logits[..., BAD], from_logits=True)
        return ops.mean(ops.sum(losses * present, axis=1) / ops.sum(present, axis=1))
