"""The `[electra]` table of a recipe, and the networks that its sizes name."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, model_validator

Classifier = Literal["supervised", "self_supervised"]
Device = Literal["cpu", "gpu", "tpu"]
Precision = Literal["auto", "float32", "bfloat16"]

WINDOW = 128  # tokens, with the two that frame a row
# A change to one of these is no reason to train again.
RUNNING_SETTINGS = {"score_all", "device", "precision"}


class ElectraSettings(BaseModel):
    """A number left out is chosen to suit the network and the amount of text."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    train: bool = True
    classifier: Classifier | None = None  # supervised where there are labels enough
    sift_crawl: bool = True  # self-supervised: only the crawl text that the combined scorer rejects counts as bad
    size: Literal["tiny", "small"] = "tiny"
    start_from: str | None = None  # a Hugging Face checkpoint, in place of a new network of `size`
    layers: PositiveInt | None = None  # keeps only the first few
    pretrain_on: str | None = None  # text or a corpus, in place of the curated text
    pretrain_steps: int | None = Field(default=None, ge=0)
    finetune_steps: PositiveInt | None = None
    batch: int = Field(default=16, ge=2)  # windows in a step, on each device
    learning_rate: float | None = Field(default=None, gt=0)  # of fine-tuning; pre-training doubles it
    score_all: bool = False
    device: Device = "cpu"
    precision: Precision = "auto"

    @property
    def pretrains(self) -> bool:
        """A checkpoint is pre-trained further only on request."""
        if self.pretrain_steps is None:
            return bool(self.pretrain_on or not self.start_from)
        return self.pretrain_steps > 0

    def rate_for(self, shape: "Architecture") -> float:
        """Near what ELECTRA's authors use at each width: 3e-4 for Small, 1e-4 for Base."""
        return self.learning_rate or 0.064 / shape.hidden_size


class Architecture(BaseModel):
    """An encoder's dimensions, under their names in a Hugging Face config.json."""

    model_config = ConfigDict(frozen=True)

    model_type: Literal["electra", "bert", "roberta", "xlm-roberta"] = "electra"
    vocab_size: PositiveInt
    embedding_size: PositiveInt
    hidden_size: PositiveInt
    intermediate_size: PositiveInt
    num_hidden_layers: PositiveInt
    num_attention_heads: PositiveInt
    max_position_embeddings: int = WINDOW
    type_vocab_size: PositiveInt = 2
    pad_token_id: int = Field(default=0, ge=0)
    layer_norm_eps: float = 1e-12
    hidden_act: Literal["gelu"] = "gelu"
    position_embedding_type: Literal["absolute"] = "absolute"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.hidden_size % self.num_attention_heads:
            raise ValueError("num_attention_heads does not divide hidden_size")
        if self.max_position_embeddings < self.first_position + WINDOW:
            raise ValueError(f"max_position_embeddings allows fewer than {WINDOW} positions")
        return self

    @property
    def family(self) -> str:
        """What the names of the encoder's weights start with."""
        return self.model_type.removeprefix("xlm-")

    @property
    def first_position(self) -> int:
        return self.pad_token_id + 1 if self.family == "roberta" else 0


# A small text gets a smaller vocabulary.
SIZES = {
    "tiny": Architecture(
        vocab_size=4096,
        embedding_size=128,
        hidden_size=128,
        intermediate_size=256,
        num_hidden_layers=2,
        num_attention_heads=2,
    ),
    "small": Architecture(
        vocab_size=32000,
        embedding_size=128,
        hidden_size=256,
        intermediate_size=1024,
        num_hidden_layers=12,
        num_attention_heads=4,
    ),
}
