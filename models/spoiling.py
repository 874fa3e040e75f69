"""Bad text made from good. It has the same subject, so a classifier must learn from form to tell them apart."""

import random
import re

from .passages import text_hash

_FURTHEST_MOVE = 5  # words
_MISSPELT_SHARE = 0.06  # of the letters


def spoiled(text: str) -> str:
    """The text chooses how, so it is always spoiled the same way."""
    chance = random.Random(text_hash(text))
    changed = chance.choice((_jumbled, _jumbled, _run_on, _misspelt))(text, chance)
    return changed if changed.split() != text.split() else _misspelt(text, chance)


def _jumbled(text: str, chance: random.Random) -> str:
    places = sorted((at + chance.uniform(0, _FURTHEST_MOVE), word) for at, word in enumerate(text.split()))
    return " ".join(word for _, word in places)


def _run_on(text: str, chance: random.Random) -> str:
    return re.sub(r"[^\w\s]", lambda mark: chance.choice((mark[0], " ", " ")), text.lower())


def _misspelt(text: str, chance: random.Random) -> str:
    return "".join(
        chance.choice(text) if each.isalpha() and chance.random() < _MISSPELT_SHARE else each for each in text
    )
