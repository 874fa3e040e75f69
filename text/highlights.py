"""Where a reader should look in a rejected text. The marks illustrate a rule; its verdict comes from the measures."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

Span = tuple[int, int]

_WORD, _LINE = re.compile(r"\w+"), re.compile(r"\S.*")
_PATTERNS = {
    "symbols/hashes": r"#+",
    "symbols/ellipses": r"\.{3,}|…",
    "symbols/curly_brackets": r"[{}]",
    "words/lorem_ipsum": r"(?i)lorem\s+ipsum",
    "words/long": r"\w{16,}",
    "words/short": r"\b\w\b",
    "words/few_letters": r"(?<!\S)[^\w\s]+(?!\S)|\d+",
    "lines/bullets": r"(?m)^[ \t]*[•-]",
    "lines/ellipses": r"(?m)(\.\.\.|…)$",
    "lines/short": r"(?m)^.{1,30}$",
    "lines/list": r"(?m)^.{1,30}$",
    "lines/unpunctuated": r"(?m)\b\w+$",
}


def offending_spans(reason: str, text: str) -> list[Span]:
    if reason in _PATTERNS:
        return [found.span() for found in re.finditer(_PATTERNS[reason], text)]
    if gram := re.fullmatch(r"repetition/(top_)?(\d+)grams?", reason):
        grams = list(_grams(text, int(gram[2])))
        if not gram[1]:
            return _seen_before(grams)
        commonest = {key for key, _ in Counter(key for key, _ in grams).most_common(1)}
        return [span for key, span in grams if key in commonest]
    if reason.startswith("repetition/"):
        return _seen_before((line[0].rstrip(), line.span()) for line in _LINE.finditer(text))
    return []


def marked_pieces(text: str, spans: Iterable[Span]) -> list[tuple[str, bool]]:
    """The whole text in pieces, each with whether a span covers it."""
    covered = bytearray(len(text))
    for start, end in spans:
        start, end = max(start, 0), max(end, 0)
        covered[start:end] = b"\1" * len(covered[start:end])
    return [(text[run.start() : run.end()], run[0][0] == 1) for run in re.finditer(b"\0+|\1+", covered)]


def _grams(text: str, size: int) -> Iterator[tuple[object, Span]]:
    words = list(_WORD.finditer(text))
    lowered = [word[0].lower() for word in words]
    for at in range(len(words) - size + 1):
        yield tuple(lowered[at : at + size]), (words[at].start(), words[at + size - 1].end())


def _seen_before(items: Iterable[tuple[object, Span]]) -> list[Span]:
    first: dict[object, Span] = {}
    return [span for key, span in items if first.setdefault(key, span) != span]
