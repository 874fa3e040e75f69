"""The blocks of a page that hold code, which the choice of main text can pass over."""

import numpy as np

from .html_blocks import END, FIRST, LAST, NAME, START
from .html_tags import TAG
from .query_syntax import find_query


def code_blocks(text: str, blocks: np.ndarray, elements: np.ndarray) -> np.ndarray:
    """Those inside <pre>, and those of the first query, since highlighters also set code in tables and <div>s."""
    is_code = np.zeros(len(blocks), bool)
    for first, last in elements[elements[:, NAME] == TAG["pre"], FIRST : LAST + 1].tolist():
        is_code[first:last] = True
    for query in find_query(text):
        is_code |= (blocks[:, START] < query.end) & (blocks[:, END] > query.start)
    return is_code
