"""Counts tokens with a user's SentencePiece or Hugging Face tokenizer."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from ..corpus.errors import UsageError

_FILES = ("tokenizer.json", "spiece.model", "sentencepiece.bpe.model", "tokenizer.model")
_HUB_NAME = re.compile(r"(?:hf://)?(\w[\w.-]*(?:/\w[\w.-]*)?)(?<!\.model)(?<!\.json)")
_REMEDY = "Give a SentencePiece file, a tokenizer.json, a folder with one, or a hub name such as google-t5/t5-small."

Counter = Callable[[list[str]], list[int]]


def fetch_tokenizer(name: str) -> Path:
    """The local file, once it has been seen to load."""
    path = Path(name).expanduser().absolute()
    if path.is_dir():
        path = next((path / file for file in _FILES if (path / file).is_file()), path)
    elif not path.exists() and (hub_name := _HUB_NAME.fullmatch(name)):
        path = _download(hub_name[1])
    if not path.is_file():
        raise UsageError(f"There is no tokenizer at {name}. {_REMEDY}")
    try:
        load_counter(str(path))(["A test."])
    except Exception as error:  # tokenizers raises nothing narrower
        raise UsageError(f"{name} is not a tokenizer. {_REMEDY}") from error
    return path


def _download(repository: str) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    cause = None
    for file in _FILES:
        try:
            return Path(hf_hub_download(repository, file))
        except (EntryNotFoundError, OSError, ValueError) as error:
            cause = cause or str(error).strip().partition("\n")[0]
    raise UsageError(f"The tokenizer {repository} is no file, and cannot be downloaded ({cause}). {_REMEDY}")


@cache
def load_counter(path: str) -> Counter:
    """Whole texts are counted, without special tokens."""
    content = Path(path).read_bytes()
    if not content.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"{") or not content.rstrip().endswith(b"}"):
        from sentencepiece import SentencePieceProcessor

        pieces = SentencePieceProcessor(model_proto=content)
        return lambda texts: [len(pieces.EncodeAsIds(text)) for text in texts]
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(content.decode("utf-8-sig"))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return lambda texts: [len(each) for each in tokenizer.encode_batch_fast(texts, add_special_tokens=False)]
