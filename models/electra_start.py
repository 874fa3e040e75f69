"""What training starts from: a Hugging Face checkpoint, or a new tokenizer and no weights."""

from collections.abc import Sequence
from pathlib import Path

from ..corpus.errors import UsageError
from .electra_checkpoint import Checkpoint, reading
from .electra_settings import SIZES, Architecture, ElectraSettings
from .electra_tokenizer import train_tokenizer
from .passages import sample_passages

_CHARACTERS_PER_PIECE = 400  # of the tokenizer's training text
_FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "vocab.txt"]
_REMEDY = "electra.start_from takes an ELECTRA, BERT, RoBERTa or XLM-R checkpoint in safetensors."


def cold_start(curated: Sequence[str], settings: ElectraSettings) -> Checkpoint:
    shape = _first_layers(SIZES[settings.size], settings.layers)
    tokenizer = train_tokenizer(sample_passages(curated, shape.vocab_size * _CHARACTERS_PER_PIECE), shape.vocab_size)
    return Checkpoint(shape.model_copy(update={"vocab_size": len(tokenizer)}), {}, tokenizer)


def warm_start(source: str, layers: int | None) -> Checkpoint:
    """`source` is a folder, or a name on the hub with an optional `@revision`."""
    from .electra_network import Encoder, Network

    with reading(source, _REMEDY):
        found = Checkpoint.read(Path(source) if Path(source).is_dir() else _download(source))
        shape, network = _first_layers(found.architecture, layers), Network(found.weights)
        Encoder(network, shape)
        network.require_given()
    # Of the heads, only ELECTRA's own is of use: further pre-training goes on with it.
    kept = {name: found.weights[name] for name in found.weights if name in network.named or _is_detector(name)}
    return Checkpoint(shape, kept, found.tokenizer.blind_to_layout())


def _is_detector(name: str) -> bool:
    return name.startswith("discriminator_predictions.")


def _first_layers(shape: Architecture, layers: int | None) -> Architecture:
    if layers and layers > shape.num_hidden_layers:
        raise UsageError(f"electra.layers cannot be {layers}: the network has {shape.num_hidden_layers}.")
    return shape.model_copy(update={"num_hidden_layers": layers or shape.num_hidden_layers})


def _download(source: str) -> Path:
    from huggingface_hub import snapshot_download

    name, _, revision = source.partition("@")
    try:
        return Path(snapshot_download(name, revision=revision or None, allow_patterns=_FILES))
    except Exception as error:  # the hub's errors, and those of its HTTP client, share no narrower class
        cause = str(error).strip().partition("\n")[0]
        raise UsageError(f"electra.start_from: {source} is no folder, and the hub did not give it: {cause}") from error
