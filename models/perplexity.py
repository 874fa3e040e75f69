"""A SentencePiece tokenizer and a KenLM n-gram model, which say how surprising each word of a text is."""

import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from operator import itemgetter
from pathlib import Path

import kenlm
import numpy as np
from numba import njit
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from ..corpus.errors import UsageError
from .train_settings import Normaliser
from .words import Words

_BYTE_PIECES = 256
_DIGIT = re.compile(r"\d")
_ACCENT = re.compile("[\u0300-\u036f]")
_CCNET_MARKS = str.maketrans("„“”«»´’–—，。：；？！（）", '"""""\'\'--,.:;?!()')


class NgramModel:
    def __init__(self, tokenizer: Path, ngrams: Path, normaliser: Normaliser) -> None:
        self._tokenizer, self._ngrams = _load_tokenizer(tokenizer), _load_ngrams(ngrams)
        self._normaliser = normaliser
        self._names = np.array([name.encode() for name in piece_names(self._tokenizer)], object)
        self._opens_word = np.array([name.startswith("▁".encode()) for name in self._names])
        self._rarities = np.array([-self._ngrams.score(name, bos=False, eos=False) for name in self._names])

    def knows(self, text: str, words: Words) -> float:
        """The share of the text's pieces that the n-gram model has: low when the two files do not belong together."""
        ids = self._tokenizer.encode(self._normalised(text, words))
        return sum(self._names[id] in self._ngrams for id in ids) / max(len(ids), 1)

    def read(self, texts: Sequence[str], words: Sequence[Words]) -> list[np.ndarray]:
        """For each word: surprisal, rarity, pieces, those that the context makes less likely, and far likelier.

        Surprisal is minus the base-10 logarithm of a probability, and rarity is the surprisal without context.
        """
        normalised = list(map(self._normalised, texts, words))
        ids = [self._tokenizer.encode(text, return_type="numpy") for text in normalised]
        return list(map(self._by_word, normalised, words, ids, list(map(self._surprisals, ids))))

    def _surprisals(self, ids: np.ndarray) -> np.ndarray:
        scores = self._ngrams.full_scores(b" ".join(self._names.take(ids).tolist()), eos=False)
        return -np.fromiter(map(itemgetter(0), scores), np.float64, len(ids))

    def _by_word(self, normalised: str, words: Words, ids: np.ndarray, surprisals: np.ndarray) -> np.ndarray:
        rarities = self._rarities.take(ids)
        owners = self._opens_word.take(ids).cumsum() - 1
        if self._normaliser != "crawlsift" or not len(ids) or (owners[0], owners[-1] + 1) != (0, len(words.starts)):
            owners, charges = self._align(normalised, ids, words)
            surprisals, rarities = surprisals * charges, rarities * charges
        return _sum_by_word(owners, surprisals, rarities, len(words.starts))

    def _normalised(self, text: str, words: Words) -> str:
        if self._normaliser == "crawlsift":
            return words.spaced
        text = " ".join(text.encode("utf-8", "replace").decode().replace("\0", " ").split())
        if self._normaliser == "none":
            return text
        decomposed = "".join(unicodedata.normalize("NFD", text[at : at + 1000]) for at in range(0, len(text), 1000))
        return _DIGIT.sub("0", _ACCENT.sub("", decomposed.lower())).translate(_CCNET_MARKS)

    def _align(self, normalised: str, ids: np.ndarray, words: Words) -> tuple[np.ndarray, np.ndarray]:
        """Someone else's tokenizer cuts elsewhere, so its pieces are given to our words by position."""
        sizes = np.array([len(piece.replace("▁", "")) for piece in self._tokenizer.encode(normalised, return_type=str)])
        word_ends = np.cumsum(words.ends - words.starts)
        places = (sizes.cumsum() - sizes) * word_ends[-1] / max(sizes.sum(), 1)
        # A run of unknown characters is one piece, which would make a foreign script look fluent.
        charges = np.where(ids == self._tokenizer.unk_id(), sizes, 1)
        return np.searchsorted(word_ends[:-1], places, side="right"), charges


@njit(cache=True)
def _sum_by_word(owners: np.ndarray, surprisals: np.ndarray, rarities: np.ndarray, count: int) -> np.ndarray:
    sums = np.zeros((count, 5))
    for word, surprisal, rarity in zip(owners, surprisals, rarities):  # noqa: B905
        for at, amount in enumerate(
            (surprisal, rarity, 1.0, 1.0 * (surprisal > rarity), 1.0 * (surprisal < rarity - 1.5))
        ):
            sums[word, at] += amount
    return sums


def piece_names(tokenizer: SentencePieceProcessor) -> list[str]:
    return tokenizer.id_to_piece(list(range(len(tokenizer))))


def train_tokenizer(spaced: Iterable[str], vocabulary: int) -> SentencePieceProcessor:
    """A unigram model in which any character that the text lacks is spelt in bytes, so nothing is unknown."""
    counts = Counter(word for text in spaced for word in text.split(" "))
    characters = len(set("".join(counts)))
    model = io.BytesIO()
    SentencePieceTrainer.train(  # pyright: ignore[reportAttributeAccessIssue]
        sentence_iterator=(f"{word}\t{count}" for word, count in sorted(counts.items())),
        input_format="tsv",
        model_writer=model,
        vocab_size=max(vocabulary, characters + _BYTE_PIECES + 10),
        hard_vocab_limit=False,
        byte_fallback=True,
        character_coverage=0.9999,
        normalization_rule_name="identity",
        user_defined_symbols=["▁.", "▁,", "▁0"],  # the trainer would make two pieces of each
        num_threads=1,  # the result varies with the number
        minloglevel=2,
    )
    return SentencePieceProcessor(model_proto=model.getvalue())


def _load_tokenizer(path: Path) -> SentencePieceProcessor:
    try:
        return SentencePieceProcessor(model_proto=path.read_bytes() or b"empty")
    except (OSError, RuntimeError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not a SentencePiece model"
        raise UsageError(f"{path} cannot be read: {cause}. Give the .model file that SentencePiece wrote.") from error


def _load_ngrams(path: Path) -> kenlm.Model:
    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    try:
        return kenlm.Model(str(path), config)
    except (OSError, UnicodeError) as error:
        cause = "it is not a whole KenLM model" if path.exists() else "there is no such file"
        raise UsageError(f"{path} cannot be read: {cause}. Give an ARPA or binary file of order 2 to 6.") from error
