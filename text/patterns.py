"""Regular expressions that run in linear time, by RE2."""

from collections.abc import Sequence
from typing import Any

from .matches import MOST_MATCHES, Match


def linear_pattern(pattern: str, bytewise: bool = False) -> Any:
    """For UTF-8 bytes, in any letter case. Raises ValueError with the cause."""
    import re2

    options: Any = re2.Options()
    options.case_sensitive, options.never_capture, options.log_errors = False, True, False
    options.max_mem = 256 << 20
    if bytewise:
        options.encoding = options.Encoding.LATIN1
    try:
        return re2.compile(pattern.encode(), options)
    except re2.error as error:
        raise ValueError(error.args[0].decode(errors="replace")) from None


def character_span(data: bytes, found: Any) -> tuple[int, int]:
    start, end = (len(data[:at].decode(errors="ignore")) for at in found.span())
    return start, end


class Patterns:
    """A `Finder` for each pattern's first match. Most texts have none, which one pass shows."""

    def __init__(self, rule: str, patterns: Sequence[str]) -> None:
        self._rule, self._each = rule, {pattern: _checked(pattern) for pattern in patterns}
        self._any = linear_pattern("|".join(f"(?m:{pattern})" for pattern in patterns))

    def __call__(self, text: str) -> list[Match]:
        data, matches = text.encode(errors="replace"), []
        for name, pattern in self._each.items() if self._any.search(data) else ():
            if len(matches) < MOST_MATCHES and (found := pattern.search(data)):
                matches.append(Match(self._rule, name, *character_span(data, found)))
        return matches


def _checked(pattern: str) -> Any:
    try:
        compiled = linear_pattern(f"(?m){pattern}")
    except ValueError as error:
        cause = str(error).replace("(?m)", "", 1)
        raise ValueError(
            f"{pattern} is not an RE2 pattern ({cause}); RE2 has no look-around or back-references"
        ) from None
    if compiled.search(b""):
        raise ValueError(f"{pattern} matches an empty text, and so could reject every document")
    return compiled
