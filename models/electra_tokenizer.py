"""ELECTRA's tokenizer, ours or a checkpoint's, made blind to layout.

"Já, takk." and "Já , takk ." give the same tokens, and a line break is a space.
"""

import io
from collections.abc import Sequence
from typing import Self, cast

import numpy as np
import sentencepiece
import tokenizers
from tokenizers import Regex, decoders, models, normalizers, pre_tokenizers, processors

# As BERT and ELECTRA spell them, and as RoBERTa does.
_SPELLINGS = {
    "pad": ("[PAD]", "<pad>"),
    "unk": ("[UNK]", "<unk>"),
    "cls": ("[CLS]", "<s>"),
    "sep": ("[SEP]", "</s>"),
    "mask": ("[MASK]", "<mask>"),
}
_MARK = r"[\p{P}\p{S}]"


class Tokenizer:
    def __init__(self, inner: tokenizers.Tokenizer) -> None:
        inner.no_padding()
        inner.no_truncation()
        inner.encode_special_tokens = True  # so that text cannot forge one
        self._inner = inner
        self.special = {role: self._spelling(role) for role in _SPELLINGS}
        self.pad, self.cls, self.sep, self.mask = (
            cast(int, inner.token_to_id(self.special[role])) for role in ("pad", "cls", "sep", "mask")
        )

    @classmethod
    def from_json(cls, content: str) -> Self:
        try:
            return cls(tokenizers.Tokenizer.from_str(content))
        except Exception as error:  # the library raises nothing narrower
            raise ValueError(f"tokenizer.json: {error}") from error

    @classmethod
    def from_word_pieces(cls, pieces: Sequence[str], lower_case: bool, strip_accents: bool | None) -> Self:
        """The tokenizer that a vocab.txt stands for."""
        vocabulary = {piece: number for number, piece in enumerate(pieces)}
        if missing := {spellings[0] for spellings in _SPELLINGS.values()} - vocabulary.keys():
            raise ValueError(f"vocab.txt lacks {min(missing)}")
        bert = tokenizers.BertWordPieceTokenizer(vocabulary, lowercase=lower_case, strip_accents=strip_accents)
        return cls.from_json(bert.to_str())

    def to_json(self) -> str:
        return self._inner.to_str()

    def __len__(self) -> int:
        return self._inner.get_vocab_size()

    def blind_to_layout(self) -> Self:
        """A copy that joins each punctuation mark to what precedes it, and starts a new word after it."""
        inner = tokenizers.Tokenizer.from_str(self.to_json())
        _ignore_layout(inner)
        return type(self)(inner)

    def encode(self, text: str) -> np.ndarray:
        return np.array(self._encoding(text).ids, np.int32)

    def encode_with_places(self, text: str) -> tuple[np.ndarray, np.ndarray]:
        """The tokens, and the place in the text of each one's last character."""
        encoding = self._encoding(text)
        return np.array(encoding.ids, np.int32), np.array([end - 1 for _, end in encoding.offsets], int)

    def vocabulary_of(self, texts: Sequence[np.ndarray]) -> np.ndarray:
        """The distinct tokens that the network meets when it reads these, in order."""
        return np.unique(np.concatenate([[self.pad, self.cls, self.sep, self.mask], *texts]))

    def _encoding(self, text: str) -> tokenizers.Encoding:
        return self._inner.encode(_without_surrogates(text), add_special_tokens=False)

    def _spelling(self, role: str) -> str:
        known = [token for token in _SPELLINGS[role] if self._inner.token_to_id(token) is not None]
        if not known:
            raise ValueError(f"the tokenizer has no {' or '.join(_SPELLINGS[role])}")
        return known[0]


def train_tokenizer(texts: Sequence[str], vocab_size: int) -> Tokenizer:
    """Learn about `vocab_size` pieces: fewer from a small text, more for a script of very many characters."""
    special = [spellings[0] for spellings in _SPELLINGS.values()]
    pieces = [(token, 0.0) for token in special] + _learn_pieces(texts, vocab_size - len(special))
    inner = tokenizers.Tokenizer(models.Unigram(pieces, special.index("[UNK]"), False))
    inner.add_special_tokens(special)
    inner.normalizer = normalizers.NFKC()
    inner.pre_tokenizer, inner.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    inner.post_processor = processors.BertProcessing(*((token, special.index(token)) for token in ("[SEP]", "[CLS]")))
    return Tokenizer(inner).blind_to_layout()


def _learn_pieces(texts: Sequence[str], count: int) -> list[tuple[str, float]]:
    """By SentencePiece, because the trainer of `tokenizers` gives other scores on each run."""
    splitter = tokenizers.Tokenizer(models.Unigram())
    splitter.normalizer = normalizers.NFKC()
    _ignore_layout(splitter)
    normalised = (splitter.normalizer.normalize_str(_without_surrogates(text)) for text in texts)
    sentences = [" ".join(word for word, _ in splitter.pre_tokenizer.pre_tokenize_str(text)) for text in normalised]
    sentencepiece.SetMinLogLevel(2)
    sentencepiece.SentencePieceTrainer.Train(
        sentence_iterator=iter(sentences),
        model_writer=(model := io.BytesIO()),
        normalization_rule_name="identity",
        vocab_size=max(count, 2 * len(set("".join(sentences)))),
        hard_vocab_limit=False,
        character_coverage=0.9999,
        max_sentence_length=1 << 20,
        num_threads=1,  # The pieces' scores depend on the number of threads.
    )
    learned = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    ordinary = (at for at in range(len(learned)) if not (learned.IsControl(at) or learned.IsUnknown(at)))
    return [(learned.IdToPiece(at), learned.GetScore(at)) for at in ordinary]


def _ignore_layout(tokenizer: tokenizers.Tokenizer) -> None:
    own_normalizer, own_splitter = ([step] if step else [] for step in (tokenizer.normalizer, tokenizer.pre_tokenizer))
    spaces, joined = normalizers.Replace(Regex(r"\s+"), " "), normalizers.Replace(Regex(f" +(?={_MARK})"), "")
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFC(), spaces, *own_normalizer, joined])
    words = pre_tokenizers.Split(Regex(rf"[^\s{_MARK}]*{_MARK}|[^\s{_MARK}]+"), "removed", invert=True)
    for splitter in own_splitter:
        if isinstance(splitter, pre_tokenizers.ByteLevel):
            splitter.add_prefix_space = True  # RoBERTa's pieces mark the start of a word with its space
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([words, *own_splitter])


def _without_surrogates(text: str) -> str:
    return text.encode(errors="replace").decode()  # They occur in crawled JSON.
