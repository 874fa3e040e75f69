"""The numbers behind the C4, Gopher and FineWeb rules, from one compiled pass over a text's tokens."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numba import njit

from ..corpus.schema import MEASURES
from .characters import ALPHANUMERIC, LETTER, PUNCTUATION, SENTENCE_END, code_points, kind_of
from .repetition import LONGEST_GRAM, gram_characters, repeated_spans
from .tokens import Tokens, tokenize

VERSION = 2

_SHORT_LINE, _LONG_LINE = 30, 200
_NEWLINE, _DOT, _ELLIPSIS, _HASH, _CURLY = map(ord, "\n.…#{")
_BULLETS = (ord("•"), ord("-"))
_CLOSERS = tuple(map(ord, "\"'“”‘’«»‹›」』)"))  # of any language: Icelandic closes with “, German with «


@lru_cache(maxsize=64)
def word_hashes(words: tuple[str, ...]) -> np.ndarray:
    return tokenize(code_points(" ".join(words))).hashes


@njit(cache=True)
def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


@njit(cache=True)
def _bounds(codes: np.ndarray, tokens: Tokens, newlines: int) -> np.ndarray:
    """The tokens that follow at least so many newlines, between a leading 0 and the token count."""
    bounds = np.zeros(len(tokens.starts) + 1, np.int64)
    count = 1
    for token in range(1, len(tokens.starts)):
        found = 0
        for at in range(tokens.ends[token - 1], tokens.starts[token]):
            found += codes[at] == _NEWLINE
        if found >= newlines:
            bounds[count] = token
            count += 1
    bounds[count] = len(tokens.starts)
    return bounds[: count + 1]


@njit(cache=True)
def _is_ellipsis(codes: np.ndarray, tokens: Tokens, token: int) -> bool:
    first = codes[tokens.starts[token]]
    return first == _ELLIPSIS or (first == _DOT and tokens.ends[token] - tokens.starts[token] >= 3)


@njit(cache=True)
def _count_words(codes: np.ndarray, tokens: Tokens, placeholder: np.ndarray) -> tuple[int, ...]:
    words = length = with_letter = hashes = ellipses = curly = placeholders = 0
    for token, kind in enumerate(tokens.kinds):
        if kind & ALPHANUMERIC or not kind & PUNCTUATION:
            words += 1
            length += tokens.ends[token] - tokens.starts[token]
            with_letter += bool(kind & LETTER)
            if token and tokens.hashes[token] == placeholder[1] and tokens.hashes[token - 1] == placeholder[0]:
                placeholders += 1
        else:
            ellipses += _is_ellipsis(codes, tokens, token)
    for at in range(len(codes)):
        hashes += codes[at] == _HASH
        curly += codes[at] == _CURLY
    return words, length, with_letter, hashes, ellipses, curly, placeholders


@njit(cache=True)
def _count_stop_words(tokens: Tokens, stop_words: np.ndarray) -> tuple[int, int]:
    distinct = occurrences = 0
    for stop_word in stop_words:
        found = 0
        for token in range(len(tokens.hashes)):
            found += tokens.hashes[token] == stop_word
        distinct += found > 0
        occurrences += found
    return distinct, occurrences


@njit(cache=True)
def _count_sentences(kinds: np.ndarray) -> int:
    sentences, ended = 1, False
    for kind in kinds:
        if kind & ALPHANUMERIC:
            sentences += ended
            ended = False
        elif kind & SENTENCE_END:
            ended = True
    return sentences


@njit(cache=True)
def _count_lines(codes: np.ndarray, tokens: Tokens, lines: np.ndarray, quoted_endings: bool) -> tuple[int, ...]:
    sentences = bulleted = trailing_off = punctuated = short = long = 0
    for line in range(len(lines) - 1):
        first, last = lines[line], lines[line + 1] - 1
        sentences += _count_sentences(tokens.kinds[first : last + 1])
        bulleted += codes[tokens.starts[first]] in _BULLETS
        trailing_off += _is_ellipsis(codes, tokens, last)
        short += tokens.ends[last] - tokens.starts[first] <= _SHORT_LINE
        long += tokens.ends[last] - tokens.starts[first] >= _LONG_LINE
        while quoted_endings and last > first and codes[tokens.starts[last]] in _CLOSERS:
            last -= 1
        punctuated += bool(kind_of(codes[tokens.ends[last] - 1]) & SENTENCE_END)
    return sentences, bulleted, trailing_off, punctuated, int(short), int(long)


@njit(cache=True)
def _measure(
    codes: np.ndarray, stop_words: np.ndarray, placeholder: np.ndarray, quoted_endings: bool, grams: bool
) -> np.ndarray:
    tokens = tokenize(codes)
    size, token_count = len(codes), len(tokens.starts)
    if not token_count:
        return np.zeros(len(MEASURES))
    lines, paragraphs = _bounds(codes, tokens, 1), _bounds(codes, tokens, 2)
    line_count, paragraph_count = len(lines) - 1, len(paragraphs) - 1
    words, length, with_letter, hashes, ellipses, curly, placeholders = _count_words(codes, tokens, placeholder)
    distinct_stop_words, stop_word_count = _count_stop_words(tokens, stop_words)
    sentences, bulleted, trailing_off, punctuated, short, long = _count_lines(codes, tokens, lines, quoted_endings)
    repeated_lines, repeated_line_size = repeated_spans(tokens, lines)
    repeated_paragraphs, repeated_paragraph_size = repeated_spans(tokens, paragraphs)
    counts = (size, words, line_count, long, sentences, distinct_stop_words, curly, placeholders)
    shares = (
        _share(length, words),
        with_letter / token_count,
        _share(stop_word_count, words),
        hashes / token_count,
        ellipses / token_count,
        (line_count - 1) / token_count,
        bulleted / line_count,
        trailing_off / line_count,
        punctuated / line_count,
        short / line_count,
        repeated_lines / line_count,
        repeated_line_size / size,
        repeated_paragraphs / paragraph_count,
        repeated_paragraph_size / size,
    )
    repeated = gram_characters(tokens) if grams else np.zeros(LONGEST_GRAM + 1)
    return np.concatenate((np.array(counts, np.float64), np.array(shares), repeated[2:] / size))


def split(text: str) -> tuple[np.ndarray, Tokens]:
    codes = code_points(text)
    return codes, tokenize(codes)


def measure(text: str, stop_words: tuple[str, ...], quoted_endings: bool = True, grams: bool = True) -> np.ndarray:
    """One value for each of MEASURES; all zero for a blank text. Those of n-grams, which `grams` adds, cost most."""
    return _measure(code_points(text), word_hashes(stop_words), word_hashes(("lorem", "ipsum")), quoted_endings, grams)


def measure_texts(texts: Sequence[str], stop_words: Sequence[str]) -> np.ndarray:
    """A row for each text and a column for each of MEASURES."""
    return np.array([measure(text, tuple(stop_words)) for text in texts]).reshape(len(texts), len(MEASURES))
