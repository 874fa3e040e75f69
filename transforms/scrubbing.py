"""The edits that come before a text is first written anywhere."""

from dataclasses import dataclass, field

from ..corpus import masking
from ..text import mojibake
from .stages import Columns, typed


@dataclass(frozen=True)
class Scrub:
    """Mojibake goes first, since it can hide part of an address."""

    mask: tuple[masking.Kind, ...] = ()
    repair_mojibake: bool = False
    version: tuple[int, ...] = field(default=(masking.VERSION, mojibake.VERSION), init=False)

    def text(self, text: str) -> str:
        text = mojibake.repaired(text) if self.repair_mojibake else text
        return masking.masked(text, self.mask) if self.mask else text

    def url(self, url: str | None) -> str | None:
        return masking.masked_url(url, self.mask) if url and self.mask else url

    def __call__(self, batch: Columns) -> Columns:
        texts, urls = batch["text"].to_pylist(), batch["url"].to_pylist()
        return typed({"text": list(map(self.text, texts)), "url": list(map(self.url, urls))})
