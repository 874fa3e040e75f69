"""Where settings come from: a named recipe or a file, then what the corpus remembers, then the flags."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..corpus.errors import UsageError
from ..corpus.inputs import is_crawl
from ..corpus.places import Place, is_url, place
from .recipe import Recipe, Settings, check_keys, dotted, flatten, listed, nearest, recipe_from

_SHIPPED = Path(__file__).with_name("recipes")
_LIST_KEYS = ("match.keywords", "match.bad_words", "match.patterns", "match.evaluation_sets", "block.lists")
_PATH_KEYS = ("inputs", "output", "language_model", "models", "curated", "labels")
_PATH_KEYS += ("train.sentencepiece", "train.kenlm", "electra.pretrain_on", *_LIST_KEYS)


def recipe_names() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.toml"))


def read_recipe(name: str = "default", **settings: Any) -> Recipe:
    """A named recipe or a recipe file. Tables are given as dicts: `dedup={"threshold": 0.9}`."""
    overrides = dict(flatten(settings))
    check_keys(overrides, "read_recipe")
    return recipe_from(recipe_settings(name) | with_absolute_paths(overrides, Path.cwd()))


def recipe_settings(name: str, within: tuple[Place, ...] = ()) -> Settings:
    """A file starts from the recipe that its `base` names, and from `default` without one."""
    path = _find(name, within[-1].parent if within else Path.cwd())
    if path in within:
        raise UsageError(f"The recipe {path} is its own base. Name another one.")
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise UsageError(f"The recipe {path} is not TOML in UTF-8: {error}.") from None
    own = dict(flatten(table))
    base = own.pop("base", None if path.parent == _SHIPPED else "default")
    check_keys(own, str(path))
    return (recipe_settings(str(base), (*within, path)) if base else {}) | with_absolute_paths(own, path.parent)


def _find(name: str, folder: Place) -> Place:
    if name.lower() in recipe_names():
        return _SHIPPED / f"{name.lower()}.toml"
    path = place(_absolute(name, folder))
    if path.is_file():
        return path
    if path.name.lower().endswith(".toml"):
        raise UsageError(f"The recipe file {name} does not exist.")
    raise UsageError(
        f"There is no recipe '{name}'. Did you mean '{nearest(name, recipe_names())}'? "
        f"Give one of {', '.join(recipe_names())}, or a .toml file."
    )


def assignments(given: Sequence[str]) -> Settings:
    """The KEY=VALUE pairs of --set. An empty value clears a setting."""
    settings = {}
    for assignment in given:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise UsageError(f"--set {assignment} has no value. Write --set KEY=VALUE.")
        key, value = dotted(key), value.strip().strip("\"'")
        if key in _LIST_KEYS:  # given twice, it names both
            settings[key] = [*settings.get(key, ()), *([value] if Path(value).is_file() else listed(value))]
        else:
            settings[key] = value or None
    check_keys(settings, "--set")
    return settings


def with_absolute_paths(settings: Settings, folder: Place) -> Settings:
    """So that they mean the same to a worker, and to a rebuild from another folder."""

    def absolute(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [absolute(each) for each in value]
        return _absolute(str(value), folder) if isinstance(value, Path | str) else value

    if isinstance(settings.get("inputs"), str):
        settings = settings | {"inputs": [settings["inputs"]]}
    start = settings.get("electra.start_from")  # a folder if there is one, and a hub name otherwise
    if start and Path(absolute(str(start))).is_dir():
        settings = settings | {"electra.start_from": absolute(start)}
    return {key: absolute(value) if key in _PATH_KEYS else value for key, value in settings.items()}


def _absolute(path: str, folder: Place) -> str:
    if is_url(path) or is_crawl(path):
        return path
    local = Path(path).expanduser()
    return str(local if local.is_absolute() else folder / str(local))
