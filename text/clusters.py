"""From matching bands to a verdict on each document: who is linked to whom, and who survives."""

import numpy as np
from numba import njit

from .hashing import empty_table, insert
from .minhash import similarity

_MOST_COMPARISONS = 64  # in one bucket, so that a hot bucket costs linear time


def bucket_links(bands: np.ndarray, documents: np.ndarray) -> np.ndarray:
    """Rows of (document, another document) that connect the documents with an equal band."""
    order = np.argsort(bands)
    bands, documents = bands[order], documents[order]
    shared = np.flatnonzero(bands[1:] == bands[:-1])
    return np.column_stack((documents[shared], documents[shared + 1]))


def contract(links: np.ndarray) -> np.ndarray:
    """The same connected groups, as rows of (document, the smallest document of its group)."""
    documents, ends = np.unique(links.ravel(), return_inverse=True)
    stars = np.column_stack((documents, documents[_roots(ends, len(documents))]))
    return stars[stars[:, 0] != stars[:, 1]]


@njit(cache=True)
def _roots(ends: np.ndarray, count: int) -> np.ndarray:
    parents = np.arange(count)
    for link in range(0, len(ends), 2):
        one, other = _find(parents, ends[link]), _find(parents, ends[link + 1])
        parents[max(one, other)] = min(one, other)
    for node in range(count):
        parents[node] = parents[parents[node]]  # a parent is smaller, so it is done already
    return parents


@njit(cache=True)
def _find(parents: np.ndarray, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@njit(cache=True)
def find_twins(signatures: np.ndarray, buckets: np.ndarray, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """For documents in order of merit, each one's most similar survivor (or -1) and their similarity.

    Only survivors enter the buckets, so a twin always survives and nothing is lost through a chain.
    Among equally similar twins, the one found in the earlier column of `buckets` wins.
    """
    count, columns = buckets.shape
    twins, similarities = np.full(count, -1), np.zeros(count)
    table = empty_table(buckets.size)
    latest, earlier = np.full(len(table), -1, np.int32), np.empty((count, columns), np.int32)
    slots = np.empty(columns, np.int64)
    for document in range(count):
        for column in range(columns):
            slots[column] = insert(table, buckets[document, column])[0]
            survivor = latest[slots[column]]
            for _ in range(_MOST_COMPARISONS):
                if survivor < 0:
                    break
                found = similarity(signatures[document], signatures[survivor])
                if found >= threshold and found > similarities[document]:
                    twins[document], similarities[document] = survivor, found
                survivor = earlier[survivor, column]
        if twins[document] < 0:
            for column in range(columns):
                earlier[document, column], latest[slots[column]] = latest[slots[column]], document
    return twins, similarities
