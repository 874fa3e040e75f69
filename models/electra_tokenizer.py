"""ELECTRA's tokenizer: a SentencePiece model whose own normaliser sets every punctuation mark apart.

"Já, takk." and "Já , takk ." therefore give the same tokens, and a line break is a space.
"""

import base64
import io
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import sentencepiece

SPECIAL_TOKENS = {"pad": "[PAD]", "unk": "[UNK]", "cls": "[CLS]", "sep": "[SEP]", "mask": "[MASK]"}
PAD, UNK, CLS, SEP, MASK = range(len(SPECIAL_TOKENS))

# At four bytes a character, this stays under the length at which the trainer skips a sentence.
_SENTENCE_CHARACTERS = 1000


class Tokenizer:
    def __init__(self, model: bytes) -> None:
        self.model = model
        self._processor = sentencepiece.SentencePieceProcessor()
        self._processor.LoadFromSerializedProto(model)

    def __len__(self) -> int:
        return len(self._processor)

    def encode(self, text: str) -> np.ndarray:
        return np.array(self._processor.EncodeAsIds(_utf8(text)), np.int32)

    def for_transformers(self) -> dict[str, Any]:
        """The same tokenizer, as the content of a tokenizer.json."""
        from sentencepiece import sentencepiece_model_pb2

        model = sentencepiece_model_pb2.ModelProto.FromString(self.model)  # pyright: ignore[reportAttributeAccessIssue]
        rules = base64.b64encode(model.normalizer_spec.precompiled_charsmap).decode()
        word_starts = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"}
        return {
            "version": "1.0",
            "added_tokens": [],
            "normalizer": {"type": "Precompiled", "precompiled_charsmap": rules},
            "pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, word_starts]},
            "model": {"type": "Unigram", "unk_id": UNK, "vocab": [[p.piece, p.score] for p in model.pieces]},
            "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", CLS], "sep": ["[SEP]", SEP]},
            "decoder": word_starts,
        }


def train_tokenizer(texts: Sequence[str], vocab_size: int) -> Tokenizer:
    """Learn about `vocab_size` pieces: fewer from a small text, more for a script of very many characters."""
    sentencepiece.SetMinLogLevel(2)
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.Train(
        sentence_iterator=(_utf8(sentence) for text in texts for sentence in cut(text, _SENTENCE_CHARACTERS)),
        model_writer=model,
        normalizer=_normalizer(),
        vocab_size=max(vocab_size, 2 * len(set("".join(texts)))),
        hard_vocab_limit=False,
        character_coverage=0.9999,
        pad_id=PAD,
        unk_id=UNK,
        bos_id=CLS,
        eos_id=SEP,
        pad_piece=SPECIAL_TOKENS["pad"],
        unk_piece=SPECIAL_TOKENS["unk"],
        bos_piece=SPECIAL_TOKENS["cls"],
        eos_piece=SPECIAL_TOKENS["sep"],
        control_symbols=[SPECIAL_TOKENS["mask"]],
        num_threads=1,  # The pieces' scores depend on the number of threads.
    )
    return Tokenizer(model.getvalue())


def cut(text: str, limit: int) -> Iterable[str]:
    """Parts of near-equal length, none longer than `limit`."""
    parts = -(-len(text) // limit)
    return (text[len(text) * part // parts : len(text) * (part + 1) // parts] for part in range(parts))


def frame(tokens: np.ndarray, length: int) -> np.ndarray:
    """One row of model input, from at most `length - 2` tokens."""
    row = np.full(length, PAD, np.int32)
    row[: len(tokens) + 2] = np.concatenate(([CLS], tokens, [SEP]))
    return row


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")  # Lone surrogates occur in crawled JSON.


def _normalizer() -> sentencepiece.SentencePieceNormalizer:
    """SentencePiece's NFKC rules, with a space on either side of each punctuation mark and symbol."""
    characters = [chr(code) for code in range(sys.maxunicode + 1)]
    marks = {mark: f" {mark} " for mark in characters if unicodedata.category(mark)[0] in "PS"}
    spaces = {space: " " for space in characters if space.isspace() and space != " "}
    set_apart = str.maketrans(marks)
    nfkc = sentencepiece.SentencePieceNormalizer(rule_name="nmt_nfkc").Decompile()
    rules = marks | {source: target.translate(set_apart).replace("  ", " ") for source, target in nfkc} | spaces
    return sentencepiece.SentencePieceNormalizer(
        norm_map=list(rules.items()), add_dummy_prefix=True, escape_whitespaces=True, remove_extra_whitespaces=True
    )
