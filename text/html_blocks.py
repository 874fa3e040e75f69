"""Cut the parser's own serialisation of a page into blocks: the lines of text, each with the element that holds it.

That markup is well formed, so one compiled pass reads it, where visiting each node from Python would cost more than
parsing.
"""

import numpy as np
from numba import njit

from .html_tags import BLOCK, GREATER, KINDS, LESS, QUOTE, SILENT, SLASH, SPACE, TAG, VOID, read_name, tag_of

# Columns of the element table. Parents come before children, and an element holds blocks FIRST to LAST - 1.
PARENT, NAME, OFFSET, FIRST, LAST = range(5)
# Columns of the block table. The counts of characters come first, and a character's class is its column.
LOWER, UPPER, DIGITS, STOPS, COMMAS, SYMBOLS, SPACES, LINKED, LINKS, IMAGES, INPUTS = range(11)
START, END, OWNER, ENDING, DIGEST, BREAKS = range(11, 17)
_UNSEEN = 17

_A, _BR, _HR, _IMG, _PRE, _BUTTON = (TAG[name] for name in ("a", "br", "hr", "img", "pre", "button"))
_TR, _TD, _TH = TAG["tr"], TAG["td"], TAG["th"]
_AMPERSAND, _SEMICOLON, _NEWLINE, _TAB = b"&;\n\t"
_ENTITY_BY_INITIAL = np.zeros(128, np.uint8)
_ENTITY_BY_INITIAL[list(b"algn")] = list(b"&<> ")  # The only four that the serialiser writes in text.
_SHORT_ROW = 400


def _character_classes() -> np.ndarray:
    characters = np.arange(0x10000, dtype=np.uint32).view("U1")
    classes = np.full(0x10000, SYMBOLS, np.uint8)
    classes[np.strings.isalpha(characters)] = LOWER
    classes[np.strings.isupper(characters)] = UPPER
    classes[np.strings.isdigit(characters)] = DIGITS
    classes[[*map(ord, ".!?。！？।؟۔։።")]] = STOPS
    classes[[*map(ord, ",;，、،")]] = COMMAS
    classes[[*range(0x20), *range(0x7F, 0xA0), 0xAD, 0x200B, 0x2060, 0xFEFF]] = _UNSEEN
    classes[np.strings.isspace(characters)] = SPACES
    return classes


_CLASSES = _character_classes()


@njit(cache=True)
def _add_text(
    markup: np.ndarray, at: int, text: np.ndarray, size: int, block: np.ndarray, is_pre: bool
) -> tuple[int, int, int]:
    """Copy the text up to the next tag. Gives the tag's place, the new size and how many characters were visible."""
    visible, digest = 0, block[DIGEST]
    while markup[at] != LESS:
        character = markup[at]
        if character == _AMPERSAND:
            character = _ENTITY_BY_INITIAL[markup[at + 1]]
            while markup[at] != _SEMICOLON:
                at += 1
        at += 1
        kind = _CLASSES[character] if character < 0x10000 else SYMBOLS
        if kind == SPACES:
            if is_pre and character == _NEWLINE and not block[END]:
                size = block[START]
            elif is_pre or (size > block[START] and text[size - 1] != SPACE):
                text[size] = character if is_pre and (character in (_NEWLINE, _TAB)) else SPACE
                block[SPACES] += size > block[START] and text[size - 1] > SPACE
                size += 1
        elif kind != _UNSEEN:
            text[size] = character
            size, visible, digest = size + 1, visible + 1, (digest * 31 + character) & 0x7FFFFFFF
            block[kind] += 1
            block[END] = size
    block[DIGEST] = digest
    return at, size, visible


@njit(cache=True)
def _read_tag(markup: np.ndarray, at: int) -> tuple[int, int, int]:
    """The tag whose name starts here, the offset that html_trim gave it as its one attribute, and the tag's end."""
    key, at = read_name(markup, at, False)
    offset = shift = 0
    if markup[at] != GREATER:
        at += 4  # Past ` o="`.
        while markup[at] != QUOTE:
            offset, shift, at = offset | (markup[at] - 97) << shift, shift + 4, at + 1
        at += 1
    return tag_of(key), offset, at + 1


@njit(cache=True)
def _join_row(blocks: np.ndarray, first: int, last: int, row: int, text: np.ndarray) -> None:
    """Make one block of blocks `first` to `last - 1`, and move the open block down to follow it."""
    for block in range(first + 1, last):
        text[blocks[block, START] - 1] = SPACE
        for column in range(START):
            blocks[first, column] += blocks[block, column]
        blocks[first, SPACES] += 1
        blocks[first, DIGEST] = (blocks[first, DIGEST] * 31 + blocks[block, DIGEST]) & 0x7FFFFFFF
    blocks[first, END], blocks[first, ENDING], blocks[first, OWNER] = (
        blocks[last - 1, END],
        blocks[last - 1, ENDING],
        row,
    )
    for column in range(blocks.shape[1]):
        blocks[first + 1, column] = blocks[last, column]
        for block in range(first + 2, last + 1):
            blocks[block, column] = 0


@njit(cache=True)
def _is_data_row(elements: np.ndarray, row: int, count: int, length: int) -> bool:
    """Rows that lay out a page, with whole articles in their cells, keep their lines."""
    cells = 0
    for element in range(row + 1, count):
        name = elements[element, NAME]
        if name in (_TR, _PRE):
            return False
        if name in (_TD, _TH):
            cells += 1
            if elements[element, LAST] - elements[element, FIRST] > 1 and length > _SHORT_ROW:
                return False
    return cells > 1


@njit(cache=True)
def read_blocks(markup: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """The text, the block table, the table of elements that hold text, and the depth of the deepest element.

    Takes and gives code points. The markup is one whole element.
    """
    tags = 0
    for at in range(len(markup)):
        tags += markup[at] == LESS
    text = np.empty(len(markup), np.uint32)
    blocks = np.zeros((tags + 1, _UNSEEN), np.int32)
    elements = np.empty((tags, LAST + 1), np.int32)
    at = size = block = count = depth = deepest = silent = links = pres = 0
    current = -1
    while at < len(markup):
        if markup[at] != LESS:
            if silent:
                at += 1
                continue
            is_first = blocks[block, END] == 0
            at, size, visible = _add_text(markup, at, text, size, blocks[block], pres > 0)
            if visible:
                blocks[block, LINKED] += visible if links else 0
                blocks[block, OWNER] = current if is_first else blocks[block, OWNER]
                # The owner is the innermost element that holds the whole block.
                while elements[blocks[block, OWNER], LAST] >= 0:
                    blocks[block, OWNER] = elements[blocks[block, OWNER], PARENT]
            continue

        is_end = markup[at + 1] == SLASH
        name, offset, at = _read_tag(markup, at + 1 + is_end)
        kind = KINDS[name]
        step = 0 if kind == VOID else -1 if is_end else 1
        depth += step
        deepest = max(deepest, depth)
        if silent or kind == SILENT:
            silent += step
            continue

        if name == _BR and pres:
            text[size] = _NEWLINE
            size = size + 1 if blocks[block, END] else blocks[block, START]
        elif kind == BLOCK or name in (_BR, _HR) or depth == 0:
            if blocks[block, END]:
                size = blocks[block, END] + 1
                blocks[block, ENDING], text[size - 1] = _CLASSES[min(text[size - 2], 0xFFFF)], _NEWLINE
                block += 1
                blocks[block, START] = size
            size = blocks[block, START]
            blocks[block, BREAKS] += name == _BR
        elif kind == VOID:
            blocks[block, IMAGES if name == _IMG else INPUTS] += 1
        links += step if name in (_A, _BUTTON) else 0
        pres += step if name == _PRE else 0

        if step > 0:
            blocks[block, LINKS] += name == _A
            elements[count, PARENT], elements[count, NAME], elements[count, OFFSET] = current, name, offset
            elements[count, FIRST], elements[count, LAST] = block, -1
            current, count = count, count + 1
        elif step < 0:
            first = elements[current, FIRST]
            if (
                name == _TR
                and block > first + 1
                and _is_data_row(elements, current, count, size - blocks[first, START])
            ):
                _join_row(blocks, first, block, current, text)
                block, count = first + 1, current + 1
            elements[current, LAST] = block + (blocks[block, END] > 0)
            if elements[current, LAST] == first and current:
                count = current
            current = elements[current, PARENT]
    return text[:size], blocks[:block], elements[:count], deepest
