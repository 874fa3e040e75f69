"""A trained classifier on disk: a folder that `transformers` opens as ElectraForSequenceClassification."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors
import safetensors.numpy

from ..corpus.errors import UsageError
from .electra_settings import Architecture
from .electra_tokenizer import PAD, SPECIAL_TOKENS, Tokenizer

FORMAT_VERSION = 1
LABELS = ("bad", "good")
BAD, GOOD = range(len(LABELS))


@dataclass(frozen=True)
class Checkpoint:
    architecture: Architecture
    weights: dict[str, np.ndarray]
    tokenizer: Tokenizer

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        # config.json goes first and comes back last, so a half-replaced checkpoint never loads.
        (folder / "config.json").unlink(missing_ok=True)
        (folder / "model.safetensors").write_bytes(safetensors.numpy.save(self.weights, {"format": "pt"}))
        (folder / "spiece.model").write_bytes(self.tokenizer.model)
        _write_json(folder / "tokenizer.json", self.tokenizer.for_transformers())
        _write_json(folder / "tokenizer_config.json", self._tokenizer_config())
        _write_json(folder / "config.json", self._config())

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            config = json.loads((folder / "config.json").read_bytes())
            _check_format(folder, config)
            return cls(
                Architecture.model_validate(config),
                safetensors.numpy.load_file(folder / "model.safetensors"),
                Tokenizer((folder / "spiece.model").read_bytes()),
            )
        except (OSError, ValueError, RuntimeError, safetensors.SafetensorError) as error:
            raise damaged(folder, str(error)) from error

    def _config(self) -> dict[str, Any]:
        return self.architecture.model_dump() | {
            "crawlsift_format": FORMAT_VERSION,
            "model_type": "electra",
            "architectures": ["ElectraForSequenceClassification"],
            "hidden_act": "gelu",
            "pad_token_id": PAD,
            "id2label": dict(enumerate(LABELS)),
            "label2id": {label: number for number, label in enumerate(LABELS)},
        }

    def _tokenizer_config(self) -> dict[str, Any]:
        return {f"{role}_token": token for role, token in SPECIAL_TOKENS.items()} | {
            "tokenizer_class": "PreTrainedTokenizerFast",
            "model_max_length": self.architecture.max_position_embeddings,
            "model_input_names": ["input_ids", "attention_mask"],
        }


def damaged(folder: Path, cause: str) -> UsageError:
    return UsageError(f"{folder} is not a whole ELECTRA checkpoint: {cause}. Make one with `crawlsift train`.")


def _check_format(folder: Path, config: object) -> None:
    version = config.get("crawlsift_format") if isinstance(config, dict) else None
    if not isinstance(version, int):
        raise damaged(folder, "its config.json was not written by crawlsift")
    if version > FORMAT_VERSION:
        raise UsageError(
            f"{folder} holds an ELECTRA checkpoint of format {version}, and this release reads up to "
            f"format {FORMAT_VERSION}. Upgrade crawlsift."
        )


def _write_json(path: Path, content: dict[str, Any]) -> None:
    path.write_bytes(json.dumps(content, ensure_ascii=False, indent=1).encode() + b"\n")
