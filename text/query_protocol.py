"""The Query-Free OpenWebText protocol: twelve keywords, and three pairs of words on one line."""

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate

from .matches import Match

_KEYWORDS = "SELECT MATCH WHERE JOIN OPTIONAL FILTER RETURN INSERT DELETE SQL SPARQL CYPHER"
# The word comes first in each pattern, which lets the engine skip ahead to it.
_WORDS = {word: re.compile(rf"{word}(?<!\w{word})\b") for word in (*_KEYWORDS.split(), "FROM")}
_PAIRS = (("query/sql", "SELECT", "FROM"), ("query/cypher", "MATCH", "RETURN"), ("query/sparql", "SELECT", "WHERE"))


def find_by_protocol(text: str) -> list[Match]:
    """The first place of each keyword, and the first pair in the protocol's order."""
    upper = text.upper()
    firsts = {word: found for word in _KEYWORDS.split() if (found := _WORDS[word].search(upper))}
    matches = [Match("query/keyword", word, *found.span()) for word, found in firsts.items()]
    for rule, first, second in _PAIRS:
        if first in firsts and (span := _on_one_line(upper, first, second)):
            matches.append(Match(rule, f"{first} {second}", *span))
            break
    if not matches or len(upper) == len(text):
        return matches
    ends = list(accumulate(len(character.upper()) for character in text))  # ß becomes SS
    return [
        each._replace(start=bisect_right(ends, each.start), end=bisect_left(ends, each.end) + 1) for each in matches
    ]


def _on_one_line(text: str, first: str, second: str) -> tuple[int, int] | None:
    """Tries each line once. The published pattern tries it again from every `first`, in quadratic time."""
    position = 0
    while opening := _WORDS[first].search(text, position):
        position = end if (end := text.find("\n", opening.end())) >= 0 else len(text)
        if closings := list(_WORDS[second].finditer(text, opening.end(), position)):
            return opening.start(), closings[-1].end()
    return None
