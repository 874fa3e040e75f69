"""An encoder or a classifier on disk, as a folder that `transformers` opens."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import ml_dtypes  # noqa: F401  NumPy reads bfloat16 weights only once this is imported.
import numpy as np
import pydantic
import safetensors
import safetensors.numpy

from ..corpus.errors import UsageError
from .electra_settings import WINDOW, Architecture
from .electra_tokenizer import Tokenizer

Weights = dict[str, np.ndarray]

FORMAT_VERSION = 2
LABELS = ("bad", "good")
BAD, GOOD = range(len(LABELS))
WORDS = "embeddings.word_embeddings.weight"
ENCODER = ("embeddings", "encoder.")  # what the names of its weights start with

_CLASSES = {"electra": "Electra", "bert": "Bert", "roberta": "Roberta", "xlm-roberta": "XLMRoberta"}


@dataclass(frozen=True)
class Checkpoint:
    architecture: Architecture
    weights: Weights  # by their names in `transformers`, less the family's prefix
    tokenizer: Tokenizer

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        # config.json goes first and comes back last, so a half-replaced checkpoint never loads.
        (folder / "config.json").unlink(missing_ok=True)
        prefix = f"{self.architecture.family}."
        named = {prefix * name.startswith(ENCODER) + name: array for name, array in self.weights.items()}
        (folder / "model.safetensors").write_bytes(safetensors.numpy.save(named, {"format": "pt"}))
        (folder / "tokenizer.json").write_text(self.tokenizer.to_json(), "utf-8")
        _write_json(folder / "tokenizer_config.json", self._tokenizer_config())
        _write_json(folder / "config.json", self._config())

    @classmethod
    def load(cls, folder: Path) -> Self:
        """One that crawlsift wrote."""
        with reading(folder, "Make one with `crawlsift train`."):
            _check_format(folder, _read_json(folder / "config.json").get("crawlsift_format"))
            return cls.read(folder)

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Anyone's. Call it within `reading`."""
        architecture = _read_architecture(folder)
        checkpoint = cls(architecture, _read_weights(folder, architecture.family), _read_tokenizer(folder))
        if WORDS not in checkpoint.weights or len(checkpoint.weights[WORDS]) < len(checkpoint.tokenizer):
            raise ValueError("model.safetensors does not match the tokenizer")
        return checkpoint

    def _config(self) -> dict[str, Any]:
        head = "ForTokenClassification" if "classifier.weight" in self.weights else "Model"
        return self.architecture.model_dump() | {
            "crawlsift_format": FORMAT_VERSION,
            "architectures": [_CLASSES[self.architecture.model_type] + head],
            "id2label": dict(enumerate(LABELS)),
            "label2id": {label: number for number, label in enumerate(LABELS)},
        }

    def _tokenizer_config(self) -> dict[str, Any]:
        return {f"{role}_token": token for role, token in self.tokenizer.special.items()} | {
            "tokenizer_class": "PreTrainedTokenizerFast",
            "model_max_length": WINDOW,
            "model_input_names": ["input_ids", "attention_mask"],
            "split_special_tokens": True,
        }


@contextmanager
def reading(source: object, remedy: str) -> Iterator[None]:
    """Turns whatever is wrong with a checkpoint's files into one line."""
    try:
        yield
    except (OSError, ValueError, safetensors.SafetensorError) as error:
        raise UsageError(f"{source} is not a checkpoint that crawlsift can use: {error}. {remedy}") from error


def _check_format(folder: Path, version: object) -> None:
    if not isinstance(version, int):
        raise ValueError("its config.json was not written by crawlsift")
    if version != FORMAT_VERSION:
        raise UsageError(
            f"{folder} holds an ELECTRA checkpoint of format {version}, and this release reads format "
            f"{FORMAT_VERSION}. {'Upgrade crawlsift' if version > FORMAT_VERSION else 'Train it again'}."
        )


def _read_architecture(folder: Path) -> Architecture:
    config = _read_json(folder / "config.json")
    try:
        return Architecture.model_validate({"embedding_size": config.get("hidden_size")} | config)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        setting = "".join(f"{name} is {config.get(str(name))!r}: " for name in first["loc"])
        raise ValueError(f"in config.json, {setting}{first['msg']}") from None


def _read_weights(folder: Path, family: str) -> Weights:
    if not (folder / "model.safetensors").exists():
        raise ValueError("it has no model.safetensors, and other formats can run code when they are read")

    def plain(name: str) -> str:
        """The first BERT checkpoints call a norm's weights gamma and beta."""
        return re.sub(r"\.beta$", ".bias", re.sub(r"\.gamma$", ".weight", name.removeprefix(f"{family}.")))

    stored = safetensors.numpy.load_file(folder / "model.safetensors")
    return {plain(name): array.astype(np.float32, copy=False) for name, array in stored.items()}


def _read_tokenizer(folder: Path) -> Tokenizer:
    if (folder / "tokenizer.json").exists():
        return Tokenizer.from_json((folder / "tokenizer.json").read_text("utf-8"))
    if not (folder / "vocab.txt").exists():
        raise ValueError("it has neither tokenizer.json nor vocab.txt")
    config = _read_json(path) if (path := folder / "tokenizer_config.json").exists() else {}
    pieces = (folder / "vocab.txt").read_text("utf-8").removesuffix("\n").split("\n")
    return Tokenizer.from_word_pieces(pieces, config.get("do_lower_case", True), config.get("strip_accents"))


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        raise ValueError(f"{path.name} is not a JSON object") from None


def _write_json(path: Path, content: dict[str, Any]) -> None:
    path.write_bytes(json.dumps(content, ensure_ascii=False, indent=1).encode() + b"\n")
