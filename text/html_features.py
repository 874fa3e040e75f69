"""Describe each block by numbers: its own text, its place in the tree, and the prose around it.

No feature looks at what the words say, so all of them work in any language. Each `_describe` function fills the
columns from `start` on and gives the next free one.
"""

import numpy as np
from numba import njit

from . import html_blocks as column
from .html_blocks import FIRST, LAST, LINKED, NAME, OWNER, PARENT, STOPS
from .html_layout import (
    IMAGE_COUNT,
    INPUT_COUNT,
    LENGTH,
    LINK_TEXT,
    PROSE,
    Layout,
    first_with_same,
    lay_out,
    tightest_container,
)
from .html_tags import NAMES

_REGIONS = (
    *("nav", "footer", "aside", "header", "form", "article", "main", "li", "table", "figure", "pre", "p", "dl"),
    *("blockquote", "button label", "noscript dialog", "h1", "h2 h3 h4 h5 h6"),
)
_REGION_BITS = np.array([sum(1 << i for i, names in enumerate(_REGIONS) if name in names.split()) for name in NAMES])
_REGION_COUNT = len(_REGIONS)
_FEATURES = 102
_NO_PROSE = 1e-3  # Keeps shares defined on a page of nothing but links.


def block_features(blocks: np.ndarray, elements: np.ndarray, paths: np.ndarray, label_scores: np.ndarray) -> np.ndarray:
    """A row for each block. `label_scores` says how much each element's own words speak for main text."""
    layout = lay_out(blocks, elements, label_scores)
    out = np.empty((len(blocks), _FEATURES), np.float32)
    peers = first_with_same(paths[blocks[:, OWNER]])
    twins = first_with_same(blocks[:, column.DIGEST].astype(np.int64))
    filled = _describe_markup(out, 0, blocks, elements, layout)
    filled = _describe_text(out, filled, blocks, layout, twins)
    filled = _describe_peers(out, filled, blocks, layout, peers)
    filled = _describe_place(out, filled, elements, layout)
    filled = _describe_neighbours(out, filled, blocks, layout)
    filled = _describe_ancestors(out, filled, elements, layout)
    assert filled == _FEATURES
    return out


@njit(cache=True)
def _put(out: np.ndarray, block: int, at: int, *values: float | np.ndarray) -> int:
    for index in range(len(values)):
        out[block, at + index] = values[index]
    return at + len(values)


@njit(cache=True)
def _describe_markup(out: np.ndarray, start: int, blocks: np.ndarray, elements: np.ndarray, layout: Layout) -> int:
    regions, labels = np.zeros(len(elements), np.int64), layout.labels
    for element in range(1, len(elements)):
        regions[element] = regions[elements[element, PARENT]] | _REGION_BITS[elements[element, NAME]]
    for b in range(len(blocks)):
        for bit in range(_REGION_COUNT):
            out[b, start + bit] = regions[blocks[b, OWNER]] >> bit & 1
        for index in range(labels.shape[1]):
            out[b, start + _REGION_COUNT + index] = labels[blocks[b, OWNER], index]
    return start + _REGION_COUNT + labels.shape[1]


@njit(cache=True, error_model="numpy")
def _describe_text(out: np.ndarray, start: int, blocks: np.ndarray, layout: Layout, twins: np.ndarray) -> int:
    lengths, prose, copies, most_prose, at = layout.lengths, layout.prose, np.zeros(len(out), np.float64), 1e-9, start
    for b in range(len(out)):
        copies[twins[b]] += 1
        most_prose = max(most_prose, prose[b])
    for b in range(len(out)):
        at, ending = start, blocks[b, column.ENDING]
        for kind in range(column.UPPER, column.INPUTS + 1):
            out[b, at] = blocks[b, kind] / (lengths[b] if kind <= LINKED else 1.0)
            at += 1
        at = _put(out, b, at, lengths[b], 1.0 * blocks[b, column.BREAKS], prose[b], prose[b] / most_prose)
        is_copy = twins[b] != b
        at = _put(
            out, b, at, 1.0 * (ending == STOPS), 1.0 * (ending == column.SYMBOLS), copies[twins[b]], 1.0 * is_copy
        )
    return at


@njit(cache=True, error_model="numpy")
def _describe_peers(out: np.ndarray, start: int, blocks: np.ndarray, layout: Layout, peers: np.ndarray) -> int:
    """Peers have one path from the root, like the paragraphs of an article or the items of a menu."""
    sums, lengths, totals, at = np.zeros((len(out), 5), np.float64), layout.lengths, layout.totals, start
    for b in range(len(out)):
        is_closed = blocks[b, column.ENDING] == STOPS
        own = (1.0, lengths[b], 1.0 * blocks[b, LINKED], 1.0 * is_closed, layout.prose[b] * lengths[b])
        for index in range(len(own)):
            sums[peers[b], index] += own[index]
    for b in range(len(out)):
        group = peers[b]
        count, length, prose = sums[group, 0], sums[group, 1], sums[group, 4]
        adjacent = 1.0 * (peers[max(b - 1, 0)] == group) + 1.0 * (peers[min(b + 1, len(out) - 1)] == group)
        at = _put(out, b, start, count, length / count, sums[group, 2] / length, sums[group, 3] / count)
        at = _put(
            out, b, at, length / totals[-1, LENGTH], prose / length, prose / (totals[-1, PROSE] + _NO_PROSE), adjacent
        )
    return at


@njit(cache=True, error_model="numpy")
def _describe_place(out: np.ndarray, start: int, elements: np.ndarray, layout: Layout) -> int:
    totals, holders, held, most_held, at = (
        layout.totals,
        layout.holders,
        np.zeros(len(elements), np.float64),
        1e-9,
        start,
    )
    for b in range(len(out)):
        held[holders[b]] += totals[b + 1, PROSE] - totals[b, PROSE]
        most_held = max(most_held, held[holders[b]])
    length, prose = totals[-1, LENGTH], totals[-1, PROSE] + _NO_PROSE
    first, last, fit = tightest_container(elements, totals)
    for b in range(len(out)):
        outside = 1.0 * (min(b - first, 0) + max(b + 1 - last, 0))
        at = _put(out, b, start, length, totals[-1, LINK_TEXT] / length, prose, prose / length)
        at = _put(out, b, at, outside, 1.0 * (outside == 0), held[holders[b]] / most_held, most_held / prose)
        at = _put(
            out, b, at, fit, totals[b, LENGTH] / length, totals[b, PROSE] / prose, 1 - totals[b + 1, PROSE] / prose
        )
    return at


@njit(cache=True, error_model="numpy")
def _describe_neighbours(out: np.ndarray, start: int, blocks: np.ndarray, layout: Layout) -> int:
    totals, lengths, prose, count, at = layout.totals, layout.lengths, layout.prose, len(out), start
    for b in range(count):
        at = start
        for other in (max(b - 1, 0), min(b + 1, count - 1)):
            linked, images = blocks[other, LINKED] / lengths[other], 1.0 * blocks[other, column.IMAGES]
            at = _put(out, b, at, lengths[other], linked, prose[other], images)
        for reach in (4, 15):
            for first, last in ((max(b - reach, 0), b), (b + 1, min(b + 1 + reach, count))):
                nearby = totals[last, PROSE] - totals[first, PROSE]
                out[b, at] = nearby / (totals[last, LENGTH] - totals[first, LENGTH] + 1)
                out[b, at + 1] = nearby / (totals[-1, PROSE] + _NO_PROSE)
                at += 2
    return at


@njit(cache=True, error_model="numpy")
def _describe_ancestors(out: np.ndarray, start: int, elements: np.ndarray, layout: Layout) -> int:
    totals, sums, at = layout.totals, np.zeros(PROSE + 1, np.float64), start
    for b in range(len(out)):
        at, ancestor = start, layout.holders[b]
        for _ in range(3):
            first, last = elements[ancestor, FIRST], elements[ancestor, LAST]
            for index in range(PROSE + 1):
                sums[index] = totals[last, index] - totals[first, index]
            count, length, prose = 1.0 * (last - first), sums[LENGTH], sums[PROSE]
            share_of_prose = prose / (totals[-1, PROSE] + _NO_PROSE)
            at = _put(out, b, at, length / totals[-1, LENGTH], sums[LINK_TEXT] / length, prose / length, share_of_prose)
            at = _put(out, b, at, count, sums[IMAGE_COUNT] / count, sums[INPUT_COUNT], (b - first) / (count - 0.99))
            ancestor = layout.wider[ancestor]
    return at
