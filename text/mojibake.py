"""Repairs UTF-8 that was read as Windows-1252 or Latin-1.

Sound text can look like it: the end of „ÞAÐ“ is the two bytes of a Cyrillic letter. So a stretch changes only if no
language writes it, or if the text has such a stretch and nothing else on the line is sound.
"""

import re

import numpy as np
from numba import njit

VERSION = 1

_BYTE_OF = {ord(bytes([byte]).decode("cp1252", "ignore") or chr(byte)): byte for byte in range(0x80, 0xC0)}
_LATER = f"[\x80-\xbf{''.join(map(chr, _BYTE_OF))}]"
_IS_LATER = np.zeros(max(_BYTE_OF) + 2, np.bool_)
_IS_LATER[[*_BYTE_OF, *range(0x80, 0xC0)]] = True

# A pattern that opens with one class is searched for much faster.
_CHARACTER = f"[Â-ô]{_LATER}(?:(?<=[Â-ß].)|(?<=[à-ï].){_LATER}|(?<=[ð-ô].){_LATER}{{2}})"
_RUN = re.compile(f"{_CHARACTER}(?:{_CHARACTER})*")
_TELLING_START = re.compile("[ÂÃÄÅ]|È[™›˜š]|â|Ê[»¼]|ï[»¿¬]|ð[Ÿ\x9f]|á[º»]")
_AFTER_A_WORD = "“”‘’»«›‹…–—\xa0\xad®™·°²³"
_LOST_QUOTE = re.compile(f"â€(?!{_LATER})[\ufffd?]?")  # the last byte of ” has no character in Windows-1252
_MOST_LAYERS = 3


def repaired(text: str) -> str:
    for _ in range(_MOST_LAYERS):
        if text.isascii() or not _has_run(np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)):
            break
        if not any(map(_is_certain, _RUN.finditer(text))):
            break
        text = _LOST_QUOTE.sub("”", "\n".join(map(_repaired_line, text.split("\n"))))
    return text


def repaired_utf8(body: bytes) -> bytes | None:
    """None, after a very quick look, unless Latin letters in it were encoded twice."""
    is_twice = _has_twice_encoded(np.frombuffer(body, np.uint8))
    return repaired(body.decode(errors="replace")).encode() if is_twice else None


@njit(cache=True)
def _has_twice_encoded(body: np.ndarray) -> bool:
    first, second, third, found = body[:-2], body[1:-1], body[2:], False
    for at in range(len(third)):
        found |= (first[at] == 0xC3) & (second[at] == 0x83) & (third[at] == 0xC2)
    return found


@njit(cache=True)
def _has_run(codes: np.ndarray) -> bool:
    for at in range(len(codes) - 1):
        later = codes[np.uintp(at + 1)]
        if later >= 0x80 and 0xC2 <= codes[at] <= 0xF4 and _IS_LATER[min(later, len(_IS_LATER) - 1)]:
            third = codes[min(at + 2, len(codes) - 1)]
            if codes[at] < 0xE0 or _IS_LATER[min(third, len(_IS_LATER) - 1)]:
                return True
    return False


def _repaired_line(line: str) -> str:
    if line.isascii():
        return line
    nothing_is_sound = _RUN.sub("", line).isascii()
    return _RUN.sub(lambda run: _decoded(run[0]) if nothing_is_sound or _is_certain(run) else run[0], line)


def _decoded(run: str) -> str:
    try:
        return run.translate(_BYTE_OF).encode("latin-1").decode()
    except UnicodeDecodeError:
        return run


def _is_certain(run: re.Match) -> bool:
    decoded = _decoded(run[0])
    if decoded == run[0] or (len(decoded) == 1 and (decoded < "\xa0" or not _TELLING_START.match(run[0]))):
        return False
    if len(run[0]) > 2:
        return True
    # Capitals end in these letters too, as in “IRMÃ” and ”HYVÄ”, and Swedish has the word Å.
    before, after = run.string[max(run.start() - 1, 0) : run.start()], run.string[run.end() : run.end() + 1]
    if run[0][0] in "ÄÅ":
        return before.islower() or (after.isalpha() and run[0][1] not in "\xa0\xad’–—ŠŽšž")
    ends_capitals = run[0][0] == "Ã" and before.isupper() and run[0][1] in _AFTER_A_WORD and not after.isalpha()
    return not ends_capitals
