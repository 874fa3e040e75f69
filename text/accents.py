"""One spelling for each accented letter."""

import unicodedata

_BLOCK = 500


def composed(text: str) -> str:
    """NFC, in blocks that end at a space where they can: a long run of accents takes quadratic time otherwise."""
    if text.isascii():
        return text
    blocks, start = [], 0
    while start < len(text):
        space = text.find(" ", start + _BLOCK, start + 2 * _BLOCK)
        end = space if space >= 0 else start + 2 * _BLOCK
        blocks.append(unicodedata.normalize("NFC", text[start:end]))
        start = end
    return "".join(blocks)
