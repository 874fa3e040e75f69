"""Describe each block by numbers: its own text, its place in the tree, and where the page's prose lies.

No feature looks at what the words say, so all of them work in any language.
"""

import numpy as np
from numba import njit

from . import html_blocks as column
from .html_blocks import FIRST, LAST, LINKED, NAME, OWNER, PARENT, STOPS
from .html_tags import NAMES

_REGIONS = (
    "nav,footer,aside,header,form,article,main,li,table,figure,button label,noscript dialog,h1,h2 h3 h4 h5 h6,pre,p,"
    "dl,blockquote"
).split(",")  # fmt: skip
_REGION_BITS = np.array(
    [sum(1 << bit for bit, names in enumerate(_REGIONS) if name in names.split()) for name in NAMES]
)
_REGION_COUNT = len(_REGIONS)
_ANCESTORS = 3
_SMALL = 6  # So few blocks are no wrapper, however much of a short page they are.
FEATURES = _REGION_COUNT + 6 + 19 + 20 + 16 + 8 * _ANCESTORS

# Columns of the running totals over blocks. A run of blocks sums to the difference of two rows.
_LENGTH, _LINKED, _IMAGES, _INPUTS, _PROSE = range(5)


@njit(cache=True)
def _put(row: np.ndarray, at: int, values: tuple[float, ...]) -> int:
    for index in range(len(values)):
        row[at + index] = values[index]
    return at + len(values)


@njit(cache=True)
def _first_with_same(keys: np.ndarray) -> np.ndarray:
    """For each key, the index at which it first occurs."""
    slots = np.zeros(2 * len(keys) + 1, np.int64)
    firsts = np.zeros(len(keys), np.int64)
    for index in range(len(keys)):
        slot, firsts[index] = keys[index] % len(slots), index
        for _ in range(64):  # Bounded, so that keys made to collide cost no more than others.
            if not slots[slot]:
                slots[slot] = index + 1
            if keys[slots[slot] - 1] == keys[index]:
                firsts[index] = slots[slot] - 1
                break
            slot = (slot + 1) % len(slots)
    return firsts


@njit(cache=True, error_model="numpy")
def _inherit(elements: np.ndarray, totals: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What elements take from above: regions, the nearest ancestor with more blocks, and summaries of label scores."""
    regions, wider = np.zeros(len(elements), np.int64), np.zeros(len(elements), np.int64)
    scores = np.zeros((len(elements), 5), np.float64)
    for element in range(1, len(elements)):
        parent, first, last = elements[element, PARENT], elements[element, FIRST], elements[element, LAST]
        regions[element] = regions[parent] | _REGION_BITS[elements[element, NAME]]
        wider[element] = parent if elements[parent, LAST] - elements[parent, FIRST] > last - first else wider[parent]
        # The label of a wrapper around the whole page ("has-sidebar") says nothing about any part of it.
        score = labels[element] * (1 - (totals[last, _LENGTH] - totals[first, _LENGTH]) / totals[-1, _LENGTH])
        scores[element, 0] = scores[parent, 0] + score
        scores[element, 1], scores[element, 2] = min(scores[parent, 1], score), max(scores[parent, 2], score)
        scores[element, 3] = 0.6 * scores[parent, 3] + labels[element]
        scores[element, 4] = min(scores[parent, 4], labels[element] if last - first < _SMALL else 0)
    return regions, wider, scores


@njit(cache=True, error_model="numpy")
def _tightest_container(elements: np.ndarray, totals: np.ndarray) -> tuple[int, int, float]:
    """The blocks of the element that holds most of the prose and least else, and its F1 at that."""
    best_first, best_last, best = 0, len(totals) - 1, 0.0
    for element in range(len(elements)):
        first, last = elements[element, FIRST], elements[element, LAST]
        prose, length = totals[last, _PROSE] - totals[first, _PROSE], totals[last, _LENGTH] - totals[first, _LENGTH]
        fit = 2 * prose / (length + totals[-1, _PROSE])
        if fit > best:
            best_first, best_last, best = first, last, fit
    return best_first, best_last, best


@njit(cache=True, error_model="numpy")
def block_features(blocks: np.ndarray, elements: np.ndarray, paths: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A row of `FEATURES` numbers for each block. `labels` scores each element's own words for being main text."""
    count = len(blocks)
    totals, lengths = np.zeros((count + 1, 5), np.float64), np.zeros(count, np.float64)
    block_paths, digests = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for b in range(count):
        for kind in range(column.SPACES):
            lengths[b] += blocks[b, kind]
        totals[b + 1, _LENGTH] = totals[b, _LENGTH] + lengths[b]
        totals[b + 1, _LINKED] = totals[b, _LINKED] + blocks[b, LINKED]
        totals[b + 1, _IMAGES] = totals[b, _IMAGES] + blocks[b, column.IMAGES]
        totals[b + 1, _INPUTS] = totals[b, _INPUTS] + blocks[b, column.INPUTS]
        block_paths[b], digests[b] = paths[blocks[b, OWNER]], blocks[b, column.DIGEST]
    regions, wider, scores = _inherit(elements, totals, labels)

    # Prose is a first guess: long, unlinked, punctuated, and under labels that main text tends to have.
    # Peers are the blocks with one path from the root, such as the paragraphs of an article or the items of a menu.
    peer, twin = _first_with_same(block_paths), _first_with_same(digests)
    peers, copies = np.zeros((count, 5), np.float64), np.zeros(count, np.float64)
    prose, holder, held = np.zeros(count, np.float64), np.zeros(count, np.int64), np.zeros(len(elements), np.float64)
    most_held = most_prose = 1e-9
    for b in range(count):
        owner, length = blocks[b, OWNER], lengths[b]
        odds = scores[owner, 0] + min(scores[owner, 1], scores[owner, 4]) + 1
        trust = 0.5 + 0.5 * odds / np.sqrt(3 + odds * odds)
        prose[b] = trust * (length - blocks[b, LINKED]) / (length + 60) * (1.0 if blocks[b, STOPS] else 0.5)
        totals[b + 1, _PROSE] = totals[b, _PROSE] + prose[b] * length
        holder[b] = wider[owner] if elements[owner, LAST] - elements[owner, FIRST] == 1 else owner
        held[holder[b]] += prose[b] * length
        most_held, most_prose = max(most_held, held[holder[b]]), max(most_prose, prose[b])
        copies[twin[b]] += 1
        own = (1.0, length, 1.0 * blocks[b, LINKED], 1.0 * (blocks[b, column.ENDING] == STOPS), prose[b] * length)
        for index in range(5):
            peers[peer[b], index] += own[index]
    page_length, page_prose = totals[count, _LENGTH], totals[count, _PROSE] + 1e-3
    best_first, best_last, best_fit = _tightest_container(elements, totals)

    features = np.zeros((count, FEATURES), np.float32)
    for b in range(count):
        row, owner, length = features[b], blocks[b, OWNER], lengths[b]
        before, after = max(b - 1, 0), min(b + 1, count - 1)
        for bit in range(_REGION_COUNT):
            row[bit] = regions[owner] >> bit & 1
        for index in range(5):
            row[_REGION_COUNT + index] = scores[owner, index]
        row[_REGION_COUNT + 5] = labels[owner]
        at = _REGION_COUNT + 6

        for kind in range(column.UPPER, LINKED + 1):
            row[at] = blocks[b, kind] / length
            at += 1
        for kind in (column.LINKS, column.IMAGES, column.INPUTS, column.BREAKS):
            row[at] = blocks[b, kind]
            at += 1
        ending = blocks[b, column.ENDING]
        at = _put(row, at, (length, 1.0 * (ending == STOPS), 1.0 * (ending == column.SYMBOLS), prose[b]))
        at = _put(row, at, (prose[b] / most_prose, copies[twin[b]], 1.0 * (twin[b] != b), 1.0 * (peer[b] == b)))

        group = peer[b]
        members, group_length, group_prose = peers[group, 0], peers[group, 1], peers[group, 4]
        at = _put(row, at, (members, group_length / members, peers[group, 2] / group_length, peers[group, 3] / members))
        at = _put(row, at, (group_length / page_length, group_prose / group_length, group_prose / page_prose, best_fit))
        at = _put(row, at, (page_length, totals[count, _LINKED] / page_length, page_prose, page_prose / page_length))
        outside = min(b - best_first, 0) + max(b + 1 - best_last, 0)
        at = _put(row, at, (1.0 * outside, 1.0 * (outside == 0), held[holder[b]] / most_held, most_held / page_prose))
        alike = 1.0 * (peer[before] == group) + 1.0 * (peer[after] == group)
        place, prose_before = totals[b, _LENGTH] / page_length, totals[b, _PROSE] / page_prose
        at = _put(row, at, (alike, place, prose_before, 1 - totals[b + 1, _PROSE] / page_prose))
        for neighbour in (before, after):
            size = lengths[neighbour]
            images = 1.0 * blocks[neighbour, column.IMAGES]
            at = _put(row, at, (size, blocks[neighbour, LINKED] / size, prose[neighbour], images))
        for first, last in (
            (max(b - 4, 0), b),
            (b + 1, min(b + 5, count)),
            (max(b - 15, 0), b),
            (b + 1, min(b + 16, count)),
        ):
            nearby = totals[last, _PROSE] - totals[first, _PROSE]
            row[at], row[at + 1] = nearby / (totals[last, _LENGTH] - totals[first, _LENGTH] + 1), nearby / page_prose
            at += 2

        ancestor = holder[b]
        for _ in range(_ANCESTORS):
            first, last = elements[ancestor, FIRST], elements[ancestor, LAST]
            size, within = totals[last, _LENGTH] - totals[first, _LENGTH], totals[last, _PROSE] - totals[first, _PROSE]
            linked, images = (
                totals[last, _LINKED] - totals[first, _LINKED],
                totals[last, _IMAGES] - totals[first, _IMAGES],
            )
            inputs, members = totals[last, _INPUTS] - totals[first, _INPUTS], 1.0 * (last - first)
            at = _put(row, at, (size / page_length, linked / size, within / size, within / page_prose))
            at = _put(row, at, (members, images / members, inputs, (b - first) / (members - 0.99)))
            ancestor = wider[ancestor]
    return features
