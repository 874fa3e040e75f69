"""What makes two URLs, or two runs of lines, the same, and how unlike two duplicates may be."""

import re
from typing import Literal

import xxhash

from .accents import composed

Ignoring = Literal["nothing", "case", "case_and_digits"]
LOWEST_THRESHOLD = 0.55  # below it, bands are so short that unrelated texts link into one group

_SCHEME_AND_WWW = re.compile(r"^([a-z][a-z0-9+.-]*://)?(www\.)?", re.IGNORECASE)
_HOST = re.compile(r"[^/?]*")
_TRACKING_QUERY = re.compile(r"\?(utm_|ref|feed).*", re.DOTALL)
_DIGIT = re.compile(r"\d")


def url_key(url: str) -> str:
    """C4's: no scheme, `www.`, trailing slash or tracking query. A host's letter case does not count either."""
    bare = _TRACKING_QUERY.sub("", _SCHEME_AND_WWW.sub("", url.strip())).rstrip("/")
    return _HOST.sub(lambda host: host[0].lower(), bare, count=1)


def window_keys(text: str, size: int, ignoring: Ignoring) -> list[int]:
    """An unsigned 64-bit key for each run of `size` lines. Blank lines and the space around a line do not count."""
    text = composed(text) if ignoring == "nothing" else composed(text).lower()
    text = _DIGIT.sub("0", text) if ignoring == "case_and_digits" else text
    lines = [bare.encode() for line in text.split("\n") if (bare := line.strip())]
    return [xxhash.xxh3_64_intdigest(b"\n".join(lines[at : at + size])) for at in range(len(lines) - size + 1)]


def without_windows(text: str, starts: list[int], size: int) -> tuple[str, int]:
    """The text without the runs that start at these places in `window_keys`, and how many lines went."""
    if not starts:
        return text, 0
    lines = text.split("\n")
    filled = [number for number, line in enumerate(lines) if line.strip()]
    gone = {filled[start + step] for start in starts for step in range(size)}
    return "\n".join(line for number, line in enumerate(lines) if number not in gone).strip(), len(gone)
