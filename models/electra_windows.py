"""From a text to the windows that ELECTRA reads, and from windows to the network's input."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from .electra_settings import WINDOW
from .electra_tokenizer import Tokenizer

WIDTH = WINDOW - 2  # of the text's own tokens
# A text of more words than these stretches hold is judged by them alone, which bounds its cost.
STRETCHES, STRETCH_WORDS = 4, 160
_WORD = re.compile(r"\w{1,16}|\S")  # or mark. Counted so, the stretches do not depend on spacing.


def windows(text: str, tokenizer: Tokenizer) -> list[np.ndarray]:
    """Runs of at most WIDTH tokens, none of them empty."""
    stretches = map(tokenizer.encode, _stretches(unicodedata.normalize("NFC", text)))
    return [tokens[start : start + WIDTH] for tokens in stretches for start in range(0, len(tokens), WIDTH)]


def framed(rows: Sequence[np.ndarray], length: int, tokenizer: Tokenizer) -> dict[str, np.ndarray]:
    """Each row between the two special tokens, and padded."""
    ids, present = np.full((len(rows), length), tokenizer.pad, np.int32), np.zeros((len(rows), length), np.float32)
    for at, tokens in enumerate(rows):
        ids[at, : len(tokens) + 2] = np.concatenate(([tokenizer.cls], tokens, [tokenizer.sep]))
        present[at, : len(tokens) + 2] = 1
    return {"ids": ids, "present": present}


def _stretches(text: str) -> list[str]:
    starts = np.fromiter((word.start() for word in _WORD.finditer(text)), int)
    if len(starts) <= STRETCHES * STRETCH_WORDS:
        return [text]
    starts = np.append(starts, len(text))
    firsts = np.linspace(0, len(starts) - 1 - STRETCH_WORDS, STRETCHES, dtype=int)
    return [text[starts[first] : starts[first + STRETCH_WORDS]] for first in firsts]
