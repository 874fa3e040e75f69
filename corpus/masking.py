"""Replaces personal data by placeholders. A compiled scan finds the few places that are worth a closer look."""

import re
from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple, get_args
from urllib.parse import unquote

import numpy as np
from numba import njit

from . import personal_data

VERSION = 1

Kind = Literal["email", "ip", "phone", "iban", "identity"]
KINDS: tuple[Kind, ...] = get_args(Kind)
_EMAIL, _IP, _PHONE, _IBAN, _IDENTITY = range(len(KINDS))
_READERS = (personal_data.email, personal_data.ip, personal_data.phone, personal_data.iban, personal_data.identity)

_AT, _WIDE_AT, _PERCENT, _PLUS, _DOT, _COLON, _ZERO, _FOUR = map(ord, "@＠%+.:04")
_OPENERS, _CLOSERS = tuple(map(ord, "([{")), tuple(map(ord, ")]}"))
_GAPS = tuple(map(ord, " \xa0\u2009\u202f.-‐‑–/()"))
_IS_MARK = np.zeros(_WIDE_AT + 1, np.bool_)
_IS_MARK[[*b"0123456789", _AT, _WIDE_AT, _PERCENT, *_OPENERS]] = True
_MARGIN = 48  # of blanks after the text, so that the scan can look both ways without checking bounds
_AUTHORITY = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*://)(?:[^/?#]*@)?([^/?#]*)")


class Mask(NamedTuple):
    start: int
    end: int
    placeholder: str


def masked(text: str, kinds: Collection[Kind] = KINDS) -> str:
    return with_masks(text, find_masks(text, kinds))


def masked_url(url: str, kinds: Collection[Kind] = KINDS) -> str:
    """The host stays, since it is the page's source. A user name and password before it go."""
    authority = _AUTHORITY.match(url)
    site, rest = (authority[1] + authority[2], url[authority.end() :]) if authority else ("", url)
    plain = unquote(unquote(rest))  # a link inside a link is escaped twice
    masks = find_masks(plain, kinds)
    return site + (with_masks(plain, masks) if masks else rest)


def find_masks(text: str, kinds: Collection[Kind] = KINDS) -> list[Mask]:
    """In order. Those that overlap are joined."""
    codes = np.frombuffer((text + " " * _MARGIN).encode("utf-32-le", "replace"), np.uint32)
    found = ((_READERS[kind](text, at), KINDS[kind]) for kind, at in _places(codes) if KINDS[kind] in kinds)
    masks: list[Mask] = []
    for (start, end), kind in sorted((span, kind) for span, kind in found if span):
        if masks and start < masks[-1].end:
            masks[-1] = masks[-1]._replace(end=max(end, masks[-1].end))
        else:
            masks.append(Mask(start, end, f"[{kind.upper()}]"))
    return masks


def with_masks(text: str, masks: Sequence[Mask]) -> str:
    pieces, done = [], 0
    for start, end, placeholder in masks:
        pieces += text[done:start], placeholder
        done = end
    return "".join([*pieces, text[done:]])


def moved(position: int, masks: Sequence[Mask]) -> int:
    """Where a position is once the masks are applied."""
    earlier = (mask for mask in masks if mask.start < position)
    return position + sum(len(mask.placeholder) - (min(mask.end, position) - mask.start) for mask in earlier)


@njit(cache=True)
def _is_digit(code: int) -> bool:
    return 48 <= code <= 57


@njit(cache=True)
def _is_letter(code: Any) -> bool:
    return 97 <= code | 32 <= 122


@njit(cache=True)
def _number_places(codes: np.ndarray, at: int, places: list[tuple[int, int]]) -> None:
    """For the run of digits that starts here."""
    digits = dots = 0
    for code in codes[at : at + 32]:
        if not _is_digit(code) and code not in _GAPS:
            break
        digits += _is_digit(code)
        dots += code == _DOT
    if (dots >= 3 and digits >= 4) or codes[at + 4] == _COLON:
        places.append((_IP, at))
    if digits >= 7 and _PLUS in (codes[at - 1], codes[at - 2]):
        places.append((_PHONE, at - 1 if codes[at - 1] == _PLUS else at - 2))
    if digits >= 9 and codes[at] == _ZERO and codes[at + 1] == _ZERO:
        places.append((_PHONE, at))
    if digits >= 10:
        places.append((_IDENTITY, at))
    country = at - 2 - (codes[at - 1] == 32)
    if digits >= (2 if at - country == 2 else 10) and _is_letter(codes[country]) and _is_letter(codes[country + 1]):
        places.append((_IBAN, country))


@njit(cache=True)
def _places(codes: np.ndarray) -> list[tuple[int, int]]:
    """Pairs of kind and position."""
    places = [(0, 0)][:0]
    for at in range(len(codes) - _MARGIN):
        code = codes[np.uintp(at)]
        if code >= len(_IS_MARK) or not _IS_MARK[code]:
            continue
        if _is_digit(code):
            if not _is_digit(codes[at - 1]):
                _number_places(codes, at, places)
        elif code in (_AT, _WIDE_AT) or (code == _PERCENT and codes[at + 1] == _FOUR and codes[at + 2] == _ZERO):
            places.append((_EMAIL, at))
        elif code == _PERCENT and codes[at + 2] | 32 == 98:
            places.append((_PHONE, at))
        elif code in _OPENERS and (codes[at + 2] in _CLOSERS or codes[at + 3] in _CLOSERS or codes[at + 4] in _CLOSERS):
            places.append((_EMAIL, at))
    return places
