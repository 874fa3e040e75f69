"""From verdicts on labelled text to precision, recall and F1, as JSON and as tables."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table

from ..corpus.training_text import Labelled

FORMAT = 1
_RESAMPLES = 2000
_METRICS = ("precision", "recall", "f1")
_UNMARKED = "(outside any span)"


class Outcome(NamedTuple):
    kept: dict[str, list[bool]]  # by filter, for each document; the last filter is the most complete
    spans: list[list[tuple[int, int]]]  # what the combined scorer marked
    asked: dict[str, list[bool]]  # by chain, whether each document is in its cascade's band


def figures(rows: Sequence[Labelled], outcome: Outcome, method: str) -> dict[str, Any]:
    is_good = np.array([row.label for row in rows], bool)
    kept = {name: np.array(verdicts, bool) for name, verdicts in outcome.kept.items()}
    return {
        "format": FORMAT,
        "method": method,
        "documents": {"good": int(is_good.sum()), "bad": int((~is_good).sum())},
        "filters": {name: _both_classes(is_good, verdicts) for name, verdicts in kept.items()},
        "in_cascade_band": {name: round(100 * float(np.mean(asked)), 2) for name, asked in outcome.asked.items()},
        "categories": _categories(rows, kept, outcome.spans),
    }


def _both_classes(is_good: np.ndarray, kept: np.ndarray) -> dict[str, Any]:
    counts = np.bincount(2 * ~is_good + ~kept, minlength=4)
    # Resampling the documents only ever changes these four counts.
    resampled = np.random.default_rng(0).multinomial(len(kept), counts / len(kept), _RESAMPLES)
    tables = np.vstack((counts, resampled))
    named = dict(zip(("good_kept", "good_rejected", "bad_kept", "bad_rejected"), counts.tolist(), strict=True))
    return {"good": _one_class(tables), "bad": _one_class(tables[:, ::-1]), "counts": named}


def _one_class(tables: np.ndarray) -> dict[str, Any]:
    found, missed, mistaken, _ = tables.T
    wholes = found + mistaken, found + missed, found + (missed + mistaken) / 2
    return {name: _estimate(found, whole) for name, whole in zip(_METRICS, wholes, strict=True)}


def _estimate(part: np.ndarray, whole: np.ndarray) -> dict[str, float] | None:
    """In per cent, with the 95% interval of the resamples that follow the first. None for a share of nothing."""
    if not whole[0]:
        return None
    shares = 100 * part[whole > 0] / whole[whole > 0]
    low, high = np.quantile(shares[1:], [0.025, 0.975]).tolist()
    return {"value": round(float(shares[0]), 2), "low": round(low, 2), "high": round(high, 2)}


def _categories(
    rows: Sequence[Labelled], kept: dict[str, np.ndarray], spans: Sequence[Sequence[tuple[int, int]]]
) -> dict[str, Any]:
    """A bad document counts under the category that covers most of it. Characters count wherever they are."""
    sizes, marked, members = Counter[str](), Counter[str](), dict[str, list[int]]()
    for at, (row, found) in enumerate(zip(rows, spans, strict=True)):
        is_marked, is_outside, own = np.zeros(len(row.text), bool), np.ones(len(row.text), bool), Counter[str]()
        for start, end in found:
            is_marked[start:end] = True
        for start, end, category in row.spans:
            own[category] += end - start
            marked[category] += int(is_marked[start:end].sum())
            is_outside[start:end] = False
        sizes.update(own)
        if row.label or row.spans:
            sizes[_UNMARKED] += int(is_outside.sum())
            marked[_UNMARKED] += int(is_marked[is_outside].sum())
        if own and not row.label:
            members.setdefault(own.most_common(1)[0][0], []).append(at)
    return {
        category: {
            "bad_documents": len(documents := members.get(category, [])),
            "rejected": {name: int((~verdicts[documents]).sum()) for name, verdicts in kept.items()},
            "characters": sizes[category],
            "characters_marked": marked[category],
        }
        for category in sorted(sizes, key=lambda name: (name == _UNMARKED, -sizes[name], name))
    }


def print_figures(result: dict[str, Any]) -> None:
    console, (good, bad) = Console(markup=False, emoji=False, highlight=False), result["documents"].values()
    console.print(f"{good:,} good and {bad:,} bad documents, by {result['method']}.", soft_wrap=True)
    console.print("Per cent, with 95% bootstrap intervals.")
    for label in "good", "bad":
        rows = [(name, *map(_interval, each[label].values())) for name, each in result["filters"].items()]
        console.print(_table((f"The {label} class", "precision", "recall", "F1"), rows))
    for name, share in result["in_cascade_band"].items():
        console.print(f"The cascade asks ELECTRA about {share:.1f}% of the documents ({name}).", soft_wrap=True)
    if len(result["categories"]) > 1:
        console.print(_category_table(result["categories"], list(result["filters"])))


def _category_table(categories: dict[str, Any], filters: Sequence[str]) -> Table:
    shown = [name for name in filters if name.startswith("whole chain")]
    rows = [
        (
            "".join(filter(str.isprintable, category)),
            str(each["bad_documents"]),
            *(_share(each["rejected"][name], each["bad_documents"]) for name in shown),
            _share(each["characters_marked"], each["characters"]),
        )
        for category, each in categories.items()
    ]
    rejected = (name.replace("whole chain", "rejected").replace(", ", ",\n") for name in shown)
    return _table(("Span category", "bad\ndocuments", *rejected, "characters\nmarked"), rows)


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=0, show_edge=False, title=" ")
    for place, heading in enumerate(headings):
        table.add_column(heading, justify="right" if place else "left", overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def _interval(estimate: dict[str, float] | None) -> str:
    return "{value:.1f} ({low:.1f}-{high:.1f})".format(**estimate).replace("100.0", "100") if estimate else "-"


def _share(part: int, whole: int) -> str:
    return f"{100 * part / whole:.1f}" if whole else "-"
