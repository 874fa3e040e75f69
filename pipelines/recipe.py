"""Every setting of a build, and the check that refuses a wrong one before any work."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError, field_validator

from ..corpus.crawl_settings import FetchSettings, IndexSettings
from ..corpus.errors import UsageError
from ..corpus.masking import KINDS, Kind
from ..models.electra_settings import ElectraSettings
from ..models.language_codes import language_code
from ..models.train_settings import ScorerSettings
from ..text.keys import LOWEST_THRESHOLD, Ignoring
from ..text.rules import RULES

Settings = dict[str, Any]  # by dotted key, as --set takes them


def _kinds(value: Any) -> Any:
    """true is all of them, and their order does not count."""
    with suppress(ValidationError):
        return sorted(KINDS) if TypeAdapter(bool).validate_python(value) else ()
    named = listed(value.lower()) if isinstance(value, str) else value or ()
    return sorted(set(map(str, named))) if isinstance(named, list | tuple) else named


def listed(value: str) -> list[str]:
    """The items of `a,b` or `["a", "b"]`, as --set takes a list."""
    items = (value[1:-1] if value[:1] + value[-1:] == "[]" else value).split(",")
    return [bare for item in items if (bare := item.strip().strip("\"'"))]


Files = Annotated[tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value or ())]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Extraction(_Table):
    extractor: Literal["builtin", "trafilatura"] = "builtin"
    screen: bool = True
    opt_outs: bool = False


class Edits(_Table):
    drop_foreign_lines: bool = False
    c4_lines: bool = False
    min_line_words: int = Field(default=3, ge=1)
    whole_sentences: bool = False
    mask: Annotated[tuple[Kind, ...], BeforeValidator(_kinds)] = ()
    repair_mojibake: bool = False


class Matching(_Table):
    queries: Literal["protocol", "syntax"] | None = None
    keywords: Files = ()
    bad_words: Files = ()
    patterns: Files = ()
    evaluation_sets: Files = ()
    ngram: int = Field(default=13, ge=2, le=100)


class Blocking(_Table):
    lists: Files = ()


class Dedup(_Table):
    enabled: bool = False
    threshold: float = Field(default=0.8, ge=LOWEST_THRESHOLD, le=1)
    ngram: int = Field(default=5, ge=1, le=50)
    urls: bool = False
    lines: int = Field(default=0, ge=0, le=100)
    lines_ignore: Ignoring = "case"

    @field_validator("threshold", "ngram", mode="before")
    @classmethod
    def _is_no_switch(cls, value: Any) -> Any:
        if isinstance(value, bool):
            raise ValueError("give a number")
        return value


class Recipe(_Table):
    inputs: tuple[str, ...] = ()
    output: str | None = None
    language: str = "any"
    language_model: str | None = None
    models: str | None = None
    curated: str | None = None
    labels: str | None = None
    workers: Annotated[int, Field(ge=1)] | None = None
    tolerate_unreadable: int = Field(default=0, ge=0)
    measure_all: bool = True
    quoted_endings: bool = True
    fetch: FetchSettings = FetchSettings()
    index: IndexSettings = IndexSettings()
    extract: Extraction = Extraction()
    edit: Edits = Edits()
    match: Matching = Matching()
    block: Blocking = Blocking()
    rules: dict[str, float | bool] = Field(default_factory=dict)  # by reason: a limit, true for the usual one, or false
    dedup: Dedup = Dedup()
    train: ScorerSettings = ScorerSettings()
    electra: ElectraSettings = ElectraSettings()

    _spell_language = field_validator("language")(language_code)

    def settings(self) -> Settings:
        return dict(flatten(self.model_dump(mode="json")))


def flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield dotted(prefix + name), value


def dotted(key: str) -> str:
    """A rule can be named as its reason is written: rules.length/few_words."""
    return key.strip().lower().replace("/", ".").replace("-", "_")


_RULES_BY_KEY = {dotted(f"rules.{rule.name}"): rule for rule in RULES}
KEYS = (*Recipe().settings(), *_RULES_BY_KEY)


def nearest(wrong: str, valid: Iterable[str]) -> str:
    """The most similar name. One given without its table is matched by its ending."""
    names = list(valid)
    endings = {name.split(".", depth)[-1]: name for depth in (2, 1, 0) for name in names}
    return endings[get_close_matches(wrong.lower(), endings, n=1, cutoff=0)[0]]


def check_keys(settings: Iterable[str], where: str) -> None:
    for key in settings:
        if key not in KEYS:
            meant = next((own for own in KEYS if own.startswith(f"{key}.")), None) or nearest(key, KEYS)
            raise UsageError(f"{where}: there is no setting '{key}'. Did you mean '{meant}'?")


def recipe_from(settings: Settings) -> Recipe:
    nested: dict[str, Any] = {}
    for key, value in settings.items():
        table, _, name = key.partition(".")
        if name:
            nested.setdefault(table, {})[_RULES_BY_KEY[key].name if table == "rules" else name] = value
        else:
            nested[key] = value
    try:
        recipe = Recipe.model_validate(nested)
    except ValidationError as error:
        raise UsageError(_explain(error.errors()[0])) from None
    _check_limits(recipe)
    return recipe


def _explain(error: Any) -> str:
    key, value = dotted(".".join(map(str, error["loc"][:2]))), error["input"]
    if key in _RULES_BY_KEY:
        return f"{key} cannot be {value!r}. Give a number, true for the usual limit, or false."
    message = f"{key} cannot be {value!r}. {error['msg']}."
    if error["type"] == "literal_error":
        message += f" Did you mean '{nearest(str(value), error['ctx']['expected'].split(chr(39))[1::2])}'?"
    return message


def _check_limits(recipe: Recipe) -> None:
    for key, rule in _RULES_BY_KEY.items():
        limit = recipe.rules.get(rule.name, False)
        is_share = rule.measure.endswith(("_share", "_score"))
        if limit < 0 or (is_share and limit > 1):
            raise UsageError(f"{key} cannot be {limit:g}. Give a number {'from 0 to 1' if is_share else 'from 0 up'}.")
