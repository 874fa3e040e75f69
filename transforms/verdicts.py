"""The last stage, which stores the policy's reasons, and the rows of the corpus that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from ..corpus.schema import SCHEMA
from .policy import OTHERS, Policy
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
    """What a rule threw out is shown whole."""
    if "uncleaned_text" not in batch:
        return {}
    rejected = pa.array(batch["reasons"].value_lengths().to_numpy() > 0)
    return {"text": pc.call_function("if_else", [rejected, batch["uncleaned_text"], batch["text"]])}


def corpus_rows(batch: Columns, duplicates: Sequence[Duplicate | None] = ()) -> pa.Table:
    """From a batch that has been judged."""
    columns = {**batch, **shown_text(batch)}
    if any(duplicates):
        columns |= typed(duplicate_columns(batch["reasons"].to_pylist(), duplicates))
    arrays = [columns.get(field.name) or pa.nulls(len(batch["text"]), field.type) for field in SCHEMA]
    return pa.Table.from_arrays(arrays, schema=SCHEMA)
