"""From the lists that a recipe names to the stages that use them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..corpus.errors import UsageError
from ..corpus.files import checksum
from ..corpus.inputs import extension
from ..corpus.lists import SET_EXTENSIONS
from ..corpus.mirrors import local_copy
from ..corpus.places import is_url, place
from ..transforms.searching import Block, Search, TextList, load_block_list, load_finder
from ..transforms.stages import Stage, Stored
from .recipe import Recipe

_KINDS = ("keywords", "bad_words", "patterns", "evaluation_sets")


def searching_stages(recipe: Recipe) -> tuple[dict[str, Stage], dict[str, Stored]]:
    """The stages, and their files. Each list is loaded here, so that a wrong one is refused before any work."""
    stages: dict[str, Stage] = {}
    lists, blocks, mask = [], [], recipe.edit.mask
    for kind in _KINDS:
        is_set = kind == "evaluation_sets"
        for name, file in _files(f"match.{kind}", getattr(recipe.match, kind), _is_set if is_set else bool):
            lists.append(TextList(kind, name, file, recipe.match.ngram, mask) if is_set else TextList(kind, name, file))
            with _named(f"match.{kind}", file.path):
                load_finder(lists[-1])
    for _, file in _files("block.lists", recipe.block.lists, bool):
        blocks.append(file)
        with _named("block.lists", file.path):
            load_block_list(file, mask)
    if lists or recipe.match.queries:
        stages["search"] = Search(recipe.match.queries, tuple(lists))
    if blocks:
        stages["block"] = Block(tuple(blocks), mask)
    files = [("match", each.file) for each in lists] + [("block", file) for file in blocks]
    return stages, {f"{table}-{number}": file for number, (table, file) in enumerate(files, 1)}


def _is_set(name: str) -> bool:
    return extension(name) in SET_EXTENSIONS


def _files(key: str, paths: tuple[str, ...], is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, Stored]]:
    """A folder stands for its files, each named by its path from there."""
    for given in paths:
        path = local_copy(place(given)) if is_url(given) else Path(given)
        inside = {file.relative_to(path).as_posix(): file for file in path.rglob("*") if file.is_file()}
        files = {name: file for name, file in inside.items() if "/." not in f"/{name}" and is_wanted(name)}
        if path.is_dir() and not files:
            raise UsageError(f"{key}: the folder {path} holds no file to read. Name the files.")
        for name, file in sorted(files.items()) or [(path.name, path)]:
            with _named(key, str(file)):
                stored = Stored(str(file), checksum(file))
            yield name, stored


@contextmanager
def _named(key: str, path: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UsageError(f"{key}: {path} cannot be used: {cause}. Mend it, or clear it with --set {key}=") from None
