"""The `fetch` and `index` tables of a recipe."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from .places import checked_url

COMMON_CRAWL = "https://data.commoncrawl.org"


class FetchSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    base_url: str = COMMON_CRAWL
    sample: int = Field(default=0, ge=0)  # files of each crawl or listing; 0 is all
    requests_per_second: Annotated[float, Field(gt=0)] | None = None
    lanes: Annotated[int, Field(ge=1)] | None = None
    retries: int = Field(default=12, ge=0)

    @field_validator("base_url")
    @classmethod
    def _is_url(cls, value: str) -> str:
        return checked_url(value).rstrip("/")


class IndexSettings(BaseModel):
    """A page is selected if it matches any of these."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    languages: tuple[str, ...] = ()
    tlds: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.languages or self.tlds or self.hosts)

    @field_validator("*", mode="before")
    @classmethod
    def _as_list(cls, value: Any) -> Any:
        return re.findall(r"""[^\s,"'\[\]]+""", value or "") if isinstance(value, str | None) else value

    @field_validator("tlds", "hosts")
    @classmethod
    def _as_indexed(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        hosts = {re.sub(r"^(https?://)?(www\.|\*?\.)?|[./]$", "", name.lower()) for name in names}
        spelt = sorted(host.encode("idna").decode() for host in hosts)
        if not all(re.fullmatch(r"[\w-]+(\.[\w-]+)*", host) for host in spelt):
            raise ValueError("give names such as is or example.is")
        return tuple(spelt)

    @field_validator("tlds")
    @classmethod
    def _is_one_label(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if any("." in name for name in names):
            raise ValueError("a name with a dot belongs in index.hosts")
        return names
