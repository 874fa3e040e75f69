"""The `[electra]` table of a recipe, and the networks that its sizes name."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class ElectraSettings(BaseModel):
    """How much to train. Steps are upper bounds: a small text takes fewer."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    train: bool = True
    score_all: bool = False
    size: Literal["tiny", "small"] = "tiny"
    pretrain_steps: int = Field(default=700, ge=0)
    finetune_steps: int = Field(default=1000, ge=1)


class Architecture(BaseModel):
    """An encoder's dimensions, under their names in a Hugging Face config.json."""

    model_config = ConfigDict(frozen=True)

    vocab_size: int
    embedding_size: int
    hidden_size: int
    intermediate_size: int
    num_hidden_layers: int
    num_attention_heads: int
    max_position_embeddings: int = 128
    type_vocab_size: int = 2
    layer_norm_eps: float = 1e-12


@dataclass(frozen=True)
class Size:
    """An architecture and the training that suits it. A small text gets a smaller vocabulary."""

    architecture: Architecture
    batch: int
    pretrain_rate: float
    finetune_rate: float


SIZES = {
    "tiny": Size(
        Architecture(
            vocab_size=4096,
            embedding_size=128,
            hidden_size=128,
            intermediate_size=256,
            num_hidden_layers=2,
            num_attention_heads=2,
        ),
        batch=16,
        pretrain_rate=1e-3,
        finetune_rate=5e-4,
    ),
    "small": Size(
        Architecture(
            vocab_size=32000,
            embedding_size=128,
            hidden_size=256,
            intermediate_size=1024,
            num_hidden_layers=12,
            num_attention_heads=4,
        ),
        batch=32,
        pretrain_rate=3e-4,
        finetune_rate=1e-4,
    ),
}
