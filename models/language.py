"""Which language a text is in, by the built-in CLD2 or by a fastText model."""

import re
import struct
from abc import ABC, abstractmethod
from bisect import bisect
from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path

import pycld2

from ..corpus.errors import UsageError
from ..text.accents import composed
from .language_codes import UNDETERMINED, label_code

VERSION = 1

_WINDOW = 96  # characters in each piece of a sample
_SHORTEST_LINE = 30  # a shorter one is mostly a name or a heading, and detectors guess
_SHORT_TEXT = 256  # bytes of words
_MANY_LINES = 24
_CLEARLY_FOREIGN = 0.65
_LETTER = re.compile(r"[^\W\d_]")
# CLD2 refuses controls and noncharacters, no library takes a surrogate, and fastText stops reading at "</s>".
_UNREADABLE = re.compile(
    "[\0-\x09\x0b-\x1f<\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufffe\uffff"
    "\U0001fffe-\U0001ffff\U0002fffe-\U0002ffff\U0003fffe-\U0010ffff]"
)


@dataclass(frozen=True, slots=True)
class Detection:
    """`foreign_share` is the share of characters in lines of another language; None when undetermined."""

    language: str
    score: float
    foreign_share: float | None


class Detector(ABC):
    """Names the language of a text. A long text is judged by an evenly spread sample, a larger one when in doubt."""

    _languages: frozenset[str]
    _sample_sizes: tuple[int, ...]  # in characters; the next is read while the score is under _sure
    _sure: float
    _few_lines: int

    def knows(self, language: str) -> bool:
        """Whether `detect` can ever give this code."""
        return language in self._languages and language != UNDETERMINED

    @abstractmethod
    def min_score(self, language: str) -> float:
        """The default lowest score of a document that is kept."""

    def detect(self, text: str) -> Detection:
        language, score = self._label(text)
        if language == UNDETERMINED:
            return Detection(UNDETERMINED, 0.0, None)
        return Detection(language, score, self._foreign_share(text, language, score))

    def drop_foreign_lines(self, text: str, language: str) -> str:
        """The text without the lines that are clearly in another language. Every line is read."""
        if not self.knows(language):
            return text
        return "\n".join(line for line in text.split("\n") if not self._is_foreign(line, language))

    def _label(self, text: str, expected: str | None = None) -> tuple[str, float]:
        for size in self._sample_sizes[:-1]:
            language, score = self._label_sample(text, size, expected)
            if score >= self._sure or len(text) <= size:
                return language, score
        return self._label_sample(text, self._sample_sizes[-1], expected)

    def _label_sample(self, text: str, size: int, expected: str | None) -> tuple[str, float]:
        sample = _readable(_sample(text, size))
        return self._identify(sample, expected) if _LETTER.search(sample) else (UNDETERMINED, 0.0)

    def _foreign_share(self, text: str, language: str, score: float) -> float:
        lines = [line for line in text.split("\n") if len(line) >= _SHORTEST_LINE]
        # Most long texts have no foreign line, and a few lines are enough to say so.
        if score >= self._sure and len(lines) > 2 * self._few_lines:
            few = _sample_lines(lines, self._few_lines)
            if not any(self._is_foreign(line, language) for line, _ in few):
                return 0.0
        foreign = sum(size for line, size in _sample_lines(lines, _MANY_LINES) if self._is_foreign(line, language))
        return min(foreign / (len(text) - text.count("\n")), 1.0)

    def _is_foreign(self, line: str, language: str) -> bool:
        if len(line) < _SHORTEST_LINE:
            return False
        found, score = self._label_sample(line, _WINDOW, language)
        if found != language and len(line) > _WINDOW:
            found, score = self._label(line, language)
        return found not in (language, UNDETERMINED) and score >= _CLEARLY_FOREIGN

    @abstractmethod
    def _identify(self, text: str, expected: str | None) -> tuple[str, float]:
        """The language and score. `expected` is that of the document around a single line."""


class _Cld2(Detector):
    """The score is the share of the text that is in the language."""

    _sample_sizes = (1440, 5760, 24_000)
    _sure = 0.8
    _few_lines = 8

    def __init__(self) -> None:
        codes = dict(pycld2.LANGUAGES)
        self._names = {label_code(codes[name]): name for name in pycld2.DETECTED_LANGUAGES}
        self._languages = frozenset(self._names) - {"xx", "zzp"}  # bare scripts, and Pig Latin

    def min_score(self, language: str) -> float:
        return 0.5

    def _identify(self, text: str, expected: str | None) -> tuple[str, float]:
        _, size, found = pycld2.detect(text, isPlainText=True, hintLanguage=self._names[expected] if expected else None)
        # A best effort names short texts, but calls long ones in a language that it lacks English.
        if found[0][1] == "un" and size < _SHORT_TEXT and not expected:
            _, size, found = pycld2.detect(text, isPlainText=True, bestEffort=True)
        _, label, percent, _ = found[0]
        language = label_code(label)
        unrecognised = 100 - sum(each[2] for each in found)
        if language == "en" and percent < 98 and size >= _SHORT_TEXT and _is_faint(text):
            return UNDETERMINED, 0.0
        return (language, percent / 100) if self.knows(language) and percent > unrecognised else (UNDETERMINED, 0.0)


def _is_faint(text: str) -> bool:
    """CLD2 counts a language that it lacks as English, given a few names. Only its best effort shows how faintly."""
    _, _, found = pycld2.detect(text, isPlainText=True, bestEffort=True)
    return not any(label == "en" and points_per_kilobyte >= 500 for _, label, _, points_per_kilobyte in found)


def guess_languages(words: str) -> list[str]:
    """Every language that the built-in detector sees a trace of in a few bare words, the likeliest first."""
    _, _, found = pycld2.detect(composed(words), isPlainText=True, bestEffort=True)
    return [label_code(label) for _, label, _, _ in found if label != "un" and not label.startswith("xx")]


class _FastText(Detector):
    """The score is the model's probability."""

    _sample_sizes = (768, 3072, 12_000)
    _sure = 0.8
    _few_lines = 5

    def __init__(self, path: str) -> None:
        import fasttext

        self._model = fasttext.load_model(path)
        self._codes = {label: _fasttext_code(label) for label in map(str, self._model.get_labels())}
        self._languages = frozenset(self._codes.values())

    def min_score(self, language: str) -> float:
        is_glotlid = len(self._codes) > 1500 and "__label__isl_Latn" in self._codes
        return {"is": 0.863, "et": 0.638, "eu": 0.701}.get(language, 0.65) if is_glotlid else 0.65

    def _identify(self, text: str, expected: str | None) -> tuple[str, float]:
        words = text.split()
        line = " ".join(words)
        # The models have seen too few capitals to tell their language.
        labels, scores = self._model.predict(line.lower() if 3 * sum(map(str.isupper, words)) > len(words) else line)
        return (self._codes[labels[0]], min(float(scores[0]), 1.0)) if labels else (UNDETERMINED, 0.0)


def _fasttext_code(label: str) -> str:
    name = label.removeprefix("__label__")
    if name == "als":  # Wikipedia's code for Alemannic, which lid.176 inherits; als_Latn is Albanian
        return "gsw"
    return UNDETERMINED if name.startswith("zxx") else label_code(name)


@cache
def _spread(count: int) -> list[float]:
    """A point in each of `count` equal parts of 0 to 1. Equal steps could fall in with alternating languages."""
    return [(part + (0.5 + part * 0.618034) % 1) / count for part in range(count)]


def _sample(text: str, size: int) -> str:
    if len(text) <= size:
        return text
    starts = (int(point * (len(text) - _WINDOW)) for point in _spread(size // _WINDOW))
    return "\n".join(text[start : start + _WINDOW] for start in starts)


def _sample_lines(lines: list[str], count: int) -> list[tuple[str, float]]:
    """At most `count` lines, each with the number of characters that it stands for."""
    if len(lines) <= count:
        return [(line, len(line)) for line in lines]
    ends = list(accumulate(map(len, lines)))
    hits = Counter(bisect(ends, point * ends[-1]) for point in _spread(count))
    return [(lines[row], times * ends[-1] / count) for row, times in hits.items()]


def _readable(text: str) -> str:
    return _UNREADABLE.sub(" ", composed(text)).replace("\N{SOFT HYPHEN}", "")


@cache
def load_detector(model: str | None) -> Detector:
    """The built-in detector for None, else the fastText model in this local file. Loaded once a process."""
    return _Cld2() if model is None else _FastText(fetch_model(model))


def fetch_model(model: str) -> str:
    """The local file of a fastText model given as a path or as `hf://owner/repo/file`."""
    path = Path(_download(model) if model.startswith("hf://") else model).expanduser().absolute()
    try:
        fault = _model_fault(path)
    except OSError as error:
        fault = f"cannot be read: {error.strerror}"
    if fault:
        raise UsageError(
            f"The language model {model} {fault}. Give a fastText language identifier (.bin or .ftz) "
            "as a path or as hf://owner/repo/file, or none for the built-in detector."
        )
    return str(path)


def _download(model: str) -> str:
    from huggingface_hub import hf_hub_download

    parts = model.removeprefix("hf://").split("/", 2)
    if len(parts) < 3 or not all(parts):
        raise UsageError(f"The language model {model} names no file. Write it as hf://owner/repo/file.")
    try:
        return hf_hub_download("/".join(parts[:2]), parts[2])
    except (OSError, ValueError) as error:
        raise UsageError(
            f"The language model {model} cannot be downloaded: {error}\n"
            "Check the name and the connection, or download the file and give its path."
        ) from error


def _model_fault(path: Path) -> str | None:
    """fastText checks nothing itself: on a cut-off file it gives wrong answers or fills the memory."""
    header = struct.Struct("<3i24xi24x8xi")
    with path.open("rb") as file:
        magic, version, width, kind, labels = header.unpack(file.read(header.size).ljust(header.size, b"\0"))
        if magic != 793712314 or version > 12 or min(width, labels) < 0:
            return "is not a fastText model"
        if kind != 3:
            return "holds word vectors, not a classifier"
        # The file ends with the output matrix: its shape, then floats or, when quantised, codes and their tables.
        shape, dense = struct.pack("<2q", labels, width), 16 + 4 * labels * width
        file.seek(max(0, path.stat().st_size - dense - 1024 * (width + 2)))
        end = file.read()
    whole = end[-dense:].startswith(shape) or b"\1\0" + shape in end or b"\1\1" + shape in end
    return None if whole else "is cut off"
