"""Finds real SQL, SPARQL and Cypher. RE2 reads each byte once, whatever the text."""

import re
from functools import cache
from typing import Any

from .matches import Match
from .patterns import character_span, linear_pattern
from .query_grammar import CYPHER, SPARQL, SQL

VERSION = 1

_LANGUAGES = {"sparql": SPARQL, "cypher": CYPHER, "sql": SQL}  # SQL has the loosest forms, so it is asked last
_LONGEST_QUERY = 20_000
_GOES_ON = (
    "select|from|where|and|or|on|join|left|right|inner|group|order|having|limit|offset|union|values|set|returning"
    "|match|optional|with|return|create|merge|delete|detach|unwind|skip|yield"
)
# A statement ends with a semicolon, a sentence, a closing backtick, or a line that the next does not continue.
_REST = re.compile(
    rf"""(?:[^;`\n.'",(]++|'[^'\n]{{0,200}}'|"[^"\n]{{0,200}}"|[,(]\s*+|['"]|\.(?=\S)|(?<=[\s.(])`\w+`"""
    rf"""|\n(?=[ \t]+\S|[()]|(?-i:{_GOES_ON}|{_GOES_ON.upper()})\b))*+;?"""
)
_BRACE = re.compile("[{}]")
_NEXT_GROUP = re.compile(r"\s*(?:as %\w+\s*)?(?:where|with|insert)?\s*\{", re.IGNORECASE)
_MODIFIERS = re.compile(r"(?:\s*+(?:(?:group|order) by|having)[^\n`.]*+|\s*+(?:limit|offset) \d+)*+", re.IGNORECASE)


def find_query(text: str) -> list[Match]:
    """The first query, if there is one."""
    data = text.replace("\xa0", " ").encode(errors="replace")
    if not (found := _pattern(*_LANGUAGES).search(data)):
        return []
    language = next(name for name in _LANGUAGES if name == "sql" or _pattern(name).match(data, found.start()))
    start, opened = character_span(data, found)
    start += len(text[start:opened]) - len(text[start:opened].lstrip())
    end = _sparql_end(text, start) if language == "sparql" else _end(_REST, text, start)
    if text[end:opened].strip("`. \t\r\n"):  # it cannot end before what it was known by
        end = _end(_REST, text, opened)
    return [Match(f"query/{language}", language, start, start + len(text[start:end].rstrip()))]


@cache
def _pattern(*languages: str) -> Any:
    forms = "|".join(form for language in languages for form in _LANGUAGES[language])
    return linear_pattern(forms.replace(" ", r"\s+").replace("~", r"\s*"), bytewise=True)


def _end(pattern: re.Pattern, text: str, start: int) -> int:
    found = pattern.match(text, start, start + _LONGEST_QUERY)
    return found.end() if found else start


def _sparql_end(text: str, start: int) -> int:
    depth = 0
    for brace in _BRACE.finditer(text, start, start + _LONGEST_QUERY):
        depth += 1 if brace[0] == "{" else -1
        if depth <= 0 and not _NEXT_GROUP.match(text, brace.end(), brace.end() + 80):
            return _end(_MODIFIERS, text, brace.end())
    return start
