"""What each HTML tag means to the extractor, as tables that compiled code can read."""

import numpy as np
from numba import njit

LESS, GREATER, SLASH, EQUALS, QUOTE, SPACE = b'<>/=" '

SKIPPED, RAW, VOID, SILENT, INLINE, BLOCK = range(6)

_NAMES_BY_KIND = {
    # The parser implies or repeats these. Its recovery from unclosed formatting tags is quadratic.
    SKIPPED: "html head body meta link base source track param area col colgroup wbr frame frameset embed option "
    "optgroup b big code em font i nobr s small strike strong tt u",
    # Their content is not markup, and not for reading.
    RAW: "script style title textarea iframe noembed noframes",
    VOID: "br hr img input",
    SILENT: "canvas select template datalist audio video rt rp",
    INLINE: "x a span label time cite sup button noscript",
    BLOCK: "div p h1 h2 h3 h4 h5 h6 ul ol li dl dt dd menu dir table caption thead tbody tfoot tr td th pre blockquote "
    "article main section header footer nav aside form fieldset legend figure figcaption address center details "
    "summary dialog hgroup",
}
# SVG and these old tags would put the parser in modes of their own. Any tag not named here becomes <x>.
_ALIASES = {"svg": "canvas", "annotation": "canvas", "xmp": "pre", "listing": "pre", "plaintext": "pre"}

NAMES = [name for names in _NAMES_BY_KIND.values() for name in names.split()]
TAG = {name: tag for tag, name in enumerate(NAMES)}
KINDS = np.array([kind for kind, names in _NAMES_BY_KIND.items() for _ in names.split()], np.uint8)
SPELLINGS = np.array(NAMES, "S12").view(np.uint8).reshape(len(NAMES), -1)
OTHER = TAG["x"]

_HASH_MASK = (1 << 48) - 1


def name_hash(name: str) -> int:
    """What `read_name` gives for this lower-case name."""
    return sum(ord(letter) * 131**power for power, letter in enumerate(reversed(name))) & _HASH_MASK


_TAG_OF_HASH = {name_hash(name): TAG[_ALIASES.get(name, name)] for name in [*NAMES, *_ALIASES]}
_SLOTS = next(size for size in range(1000, 9999) if len({key % size for key in _TAG_OF_HASH}) == len(_TAG_OF_HASH))
_TABLE = np.full((_SLOTS, 2), -1)
_TABLE[[key % _SLOTS for key in _TAG_OF_HASH]] = list(_TAG_OF_HASH.items())


@njit(cache=True)
def read_name(markup: np.ndarray, start: int, is_attribute: bool) -> tuple[int, int]:
    """The hash of the tag or attribute name that starts here, in any letter case, and its end."""
    key, at = 0, start
    while at < len(markup) and markup[at] > SPACE and markup[at] != SLASH and markup[at] != GREATER:
        if is_attribute and markup[at] == EQUALS and at > start:
            break
        key = (key * 131 + (markup[at] | 32)) & _HASH_MASK
        at += 1
    return key, at


@njit(cache=True)
def tag_of(key: int) -> int:
    slot = key % _SLOTS
    return _TABLE[slot, 1] if _TABLE[slot, 0] == key else OTHER
