"""Where each input record went."""

from collections import Counter
from collections.abc import Iterable

from pydantic import BaseModel, Field

from .records import Skipped

_DAMAGE_NOTES = 5


class Ledger(BaseModel):
    """`records` is counted by the reader, and `clean` and `dirty` by the writer."""

    records: int = 0
    clean: int = 0
    dirty: int = 0
    skipped: dict[str, int] = Field(default_factory=dict)  # by cause
    reasons: dict[str, int] = Field(default_factory=dict)  # a dirty row counts under each of its reasons
    damage: list[str] = Field(default_factory=list)  # the first few damaged places

    @property
    def documents(self) -> int:
        return self.records - sum(self.skipped.values())

    @property
    def balances(self) -> bool:
        return self.documents == self.clean + self.dirty

    def skip(self, record: Skipped) -> None:
        self.skipped[record.cause] = self.skipped.get(record.cause, 0) + 1
        if record.cause == "damaged" and len(self.damage) < _DAMAGE_NOTES:
            self.damage.append(f"offset {record.offset}: {record.detail}")


def total(ledgers: Iterable[Ledger]) -> Ledger:
    counts, skipped, reasons = Counter(), Counter(), Counter()
    for ledger in ledgers:
        counts.update(records=ledger.records, clean=ledger.clean, dirty=ledger.dirty)
        skipped.update(ledger.skipped)
        reasons.update(ledger.reasons)
    return Ledger.model_validate({**counts, "skipped": _commonest_first(skipped), "reasons": _commonest_first(reasons)})


def _commonest_first(counts: Counter) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
