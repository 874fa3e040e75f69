"""Sums over a page's tree that the features of many blocks share, above all of where its prose lies."""

from typing import NamedTuple

import numpy as np
from numba import njit

from .html_blocks import FIRST, IMAGES, INPUTS, LAST, LINKED, OWNER, PARENT, SPACES, STOPS

# Columns of the running totals. A run of blocks sums to the difference of two rows.
LENGTH, LINK_TEXT, IMAGE_COUNT, INPUT_COUNT, PROSE = range(5)
# Columns that sum up the label scores of an element and its ancestors.
_SUM, _WORST, _BEST, _NEAREST, _WORST_SMALL, _OWN = range(6)
_SMALL = 6  # So few blocks are no wrapper, however much of a short page they are.


class Layout(NamedTuple):
    totals: np.ndarray
    lengths: np.ndarray  # By block: visible characters.
    prose: np.ndarray  # By block: a first guess, from 0 to 1, at its being main text.
    holders: np.ndarray  # By block: the nearest element that holds other blocks too.
    wider: np.ndarray  # By element: the nearest ancestor with more blocks.
    labels: np.ndarray  # By element.


@njit(cache=True, error_model="numpy")
def _inherit(elements: np.ndarray, totals: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    wider, labels = np.zeros(len(elements), np.int64), np.zeros((len(elements), _OWN + 1), np.float64)
    for element in range(1, len(elements)):
        parent, first, last = elements[element, PARENT], elements[element, FIRST], elements[element, LAST]
        wider[element] = parent if elements[parent, LAST] - elements[parent, FIRST] > last - first else wider[parent]
        own = labels[element, _OWN] = scores[element]
        # The label of a wrapper around the whole page ("has-sidebar") says nothing about any part of it.
        telling = own * (1 - (totals[last, LENGTH] - totals[first, LENGTH]) / totals[-1, LENGTH])
        labels[element, _SUM] = labels[parent, _SUM] + telling
        labels[element, _WORST] = min(labels[parent, _WORST], telling)
        labels[element, _BEST] = max(labels[parent, _BEST], telling)
        labels[element, _NEAREST] = 0.6 * labels[parent, _NEAREST] + own
        labels[element, _WORST_SMALL] = min(labels[parent, _WORST_SMALL], own if last - first < _SMALL else 0.0)
    return wider, labels


@njit(cache=True, error_model="numpy")
def lay_out(blocks: np.ndarray, elements: np.ndarray, label_scores: np.ndarray) -> Layout:
    totals, lengths = np.zeros((len(blocks) + 1, PROSE + 1), np.float64), np.zeros(len(blocks), np.float64)
    for block in range(len(blocks)):
        for kind in range(SPACES):
            lengths[block] += blocks[block, kind]
        totals[block + 1, LENGTH] = totals[block, LENGTH] + lengths[block]
        totals[block + 1, LINK_TEXT] = totals[block, LINK_TEXT] + blocks[block, LINKED]
        totals[block + 1, IMAGE_COUNT] = totals[block, IMAGE_COUNT] + blocks[block, IMAGES]
        totals[block + 1, INPUT_COUNT] = totals[block, INPUT_COUNT] + blocks[block, INPUTS]
    wider, labels = _inherit(elements, totals, label_scores)

    # Prose is long, unlinked, punctuated, and under labels that main text tends to have.
    prose, holders = np.zeros(len(blocks), np.float64), np.zeros(len(blocks), np.int64)
    for block in range(len(blocks)):
        owner, length = blocks[block, OWNER], lengths[block]
        odds = labels[owner, _SUM] + min(labels[owner, _WORST], labels[owner, _WORST_SMALL]) + 1
        trust = 0.5 + 0.5 * odds / np.sqrt(3 + odds * odds)
        prose[block] = trust * (length - blocks[block, LINKED]) / (length + 60) * (1.0 if blocks[block, STOPS] else 0.5)
        totals[block + 1, PROSE] = totals[block, PROSE] + prose[block] * length
        holders[block] = wider[owner] if elements[owner, LAST] - elements[owner, FIRST] == 1 else owner
    return Layout(totals, lengths, prose, holders, wider, labels)


@njit(cache=True, error_model="numpy")
def tightest_container(elements: np.ndarray, totals: np.ndarray) -> tuple[int, int, float]:
    """The blocks of the element that holds most of the prose and least else, and its F1 at that."""
    best_first, best_last, best = 0, len(totals) - 1, 0.0
    for element in range(len(elements)):
        first, last = elements[element, FIRST], elements[element, LAST]
        prose, length = totals[last, PROSE] - totals[first, PROSE], totals[last, LENGTH] - totals[first, LENGTH]
        fit = 2 * prose / (length + totals[-1, PROSE])
        if fit > best:
            best_first, best_last, best = first, last, fit
    return best_first, best_last, best


@njit(cache=True)
def first_with_same(keys: np.ndarray) -> np.ndarray:
    """For each key, the index at which it first occurs."""
    slots, firsts = np.zeros(2 * len(keys) + 1, np.int64), np.zeros(len(keys), np.int64)
    for index in range(len(keys)):
        slot, firsts[index] = keys[index] % len(slots), index
        for _ in range(64):  # Bounded, so that keys made to collide cost little more than others.
            if not slots[slot]:
                slots[slot] = index + 1
            if keys[slots[slot] - 1] == keys[index]:
                firsts[index] = slots[slot] - 1
                break
            slot = (slot + 1) % len(slots)
    return firsts
