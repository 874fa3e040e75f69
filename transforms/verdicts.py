"""The last stage, which stores the policy's reasons, and the rows of the corpus that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..corpus.schema import SCHEMA
from ..text.rules import OTHERS
from .policy import Policy
from .stages import Columns, typed
from .survivors import Duplicate, duplicate_columns


@dataclass(frozen=True)
class Judge:
    """Every reason but a duplicate's, so that a later build need not open the text to know the candidates."""

    policy: Policy
    version: int = field(default=1, init=False)

    def __call__(self, batch: Columns) -> Columns:
        unidentified = {"language": pa.repeat(OTHERS, len(batch["text"]))}
        return typed({"reasons": self.policy.reasons({**unidentified, **batch})})


def shown_text(batch: Columns) -> Columns:
    """What a rule threw out is shown whole, unless a match points into it. What is blocked is not shown."""
    shown = {name: batch[name] for name in ("text", "matches") if name in batch}
    if "uncleaned_text" in batch:
        whole = _has_any(batch["reasons"]) & (~_has_any(batch["matches"]) if "matches" in batch else True)
        shown["text"] = pc.call_function("if_else", [pa.array(whole), batch["uncleaned_text"], batch["text"]])
    if "blocked" in batch:
        nothing, allowed = {"text": "", "matches": []}, batch["blocked"].is_null()
        for name, column in shown.items():
            shown[name] = pc.call_function("if_else", [allowed, column, pa.scalar(nothing[name], column.type)])
    return shown


def _has_any(lists: pa.Array) -> np.ndarray:
    return lists.value_lengths().to_numpy() > 0


def corpus_rows(batch: Columns, duplicates: Sequence[Duplicate | None] = ()) -> pa.Table:
    """From a batch that has been judged."""
    columns = {**batch, **shown_text(batch)}
    if any(duplicates):
        columns |= typed(duplicate_columns(batch["reasons"].to_pylist(), duplicates))
    arrays = [columns.get(field.name) or pa.nulls(len(batch["text"]), field.type) for field in SCHEMA]
    return pa.Table.from_arrays(arrays, schema=SCHEMA)
