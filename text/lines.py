"""C4's line cleaning, as FineWeb applies it."""

import re

from ..corpus.schema import MEASURES
from .characters import IDEOGRAPHS, UNSPACED_ALPHABETS

# FineWeb runs Gopher's rules before the cleaning, and these after it.
_AFTER_CLEANING = {
    "characters",
    "lines",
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
_RANGES = "".join(f"{chr(start)}-{chr(end - 1)}" for start, end in IDEOGRAPHS + UNSPACED_ALPHABETS)
_UNSPACED_WORD = re.compile(f"[{_RANGES}]{{2}}")


def clean_lines(text: str, min_words: int, boilerplate: tuple[str, ...]) -> str:
    """Delete citation marks, and drop lines that are short, hold a giant word or hold a boilerplate phrase."""
    lowered = text.lower()
    phrases = [phrase for phrase in ("javascript", *boilerplate) if phrase in lowered]
    kept = "\n".join(line.strip() for line in text.splitlines() if _is_prose(line, min_words, phrases))
    return _CITATION.sub("", kept).strip()


def _is_prose(line: str, min_words: int, phrases: list[str]) -> bool:
    is_short = len(line.split(maxsplit=min_words)) < min_words
    has_giant_word = len(line) > _LONGEST_WORD and max(map(len, line.split()), default=0) > _LONGEST_WORD
    if (is_short or has_giant_word) and len(_UNSPACED_WORD.findall(line)) < min_words:
        return False
    return not (phrases and any(phrase in line.lower() for phrase in phrases))
