"""C4's line cleaning."""

import re

from ..corpus.schema import MEASURES
from .characters import IDEOGRAPHS, SENTENCE_ENDS, UNSPACED_ALPHABETS

# FineWeb runs Gopher's rules before the cleaning, and these after it.
_AFTER_CLEANING = {
    "characters",
    "lines",
    "long_lines",
    "sentences",
    "curly_brackets",
    "lorem_ipsums",
    "newlines_per_word",
    "punctuated_line_share",
    "short_line_share",
    "repeated_line_character_share",
}
MEASURED_BEFORE_CLEANING = [column for column, name in enumerate(MEASURES) if name not in _AFTER_CLEANING]

_CITATION = re.compile(r"\[(?:\d*|edit|citation needed)]")
_LONGEST_WORD = 1000
_ENDINGS = tuple(SENTENCE_ENDS + '"“”«»」』')  # C4 knows only the English ones
_RANGES = "".join(f"{chr(start)}-{chr(end - 1)}" for start, end in IDEOGRAPHS + UNSPACED_ALPHABETS)
_UNSPACED_WORD = re.compile(f"[{_RANGES}]{{2}}")


def clean_lines(text: str, min_words: int, boilerplate: tuple[str, ...], whole_sentences: bool = False) -> str:
    """Delete citation marks, and drop lines that are short, hold a giant word or hold a boilerplate phrase."""
    lowered = text.lower()
    lines = text.splitlines()
    if phrases := [phrase for phrase in ("javascript", *boilerplate) if phrase in lowered]:
        unwanted = re.compile("|".join(map(re.escape, phrases))).search
        lines = [line for line, lower in zip(lines, lowered.splitlines(), strict=True) if not unwanted(lower)]
    if whole_sentences:
        lines = [_CITATION.sub("", line).strip() for line in lines]
        lines = [line for line in lines if line.endswith(_ENDINGS) and not line.endswith("...")]
    kept = [line.strip() for line in lines if _has_words(line, min_words)]
    return _CITATION.sub("", "\n".join(kept)).strip()


def _has_words(line: str, min_words: int) -> bool:
    if len(line) <= _LONGEST_WORD:
        spaced = len(line.split(None, min_words - 1)) == min_words
    else:
        spaced = len(words := line.split()) >= min_words and max(map(len, words)) <= _LONGEST_WORD
    return spaced or (not line.isascii() and len(_UNSPACED_WORD.findall(line)) >= min_words)
