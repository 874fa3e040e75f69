"""What a call asks for, once the recipe, the corpus's stored settings and the flags are put together."""

from dataclasses import dataclass
from pathlib import Path

from ..corpus.errors import UsageError
from ..corpus.folder import CorpusFolder
from ..corpus.manifest import Manifest, Provenance
from ..corpus.places import place
from .recipe import Recipe, Settings, recipe_from
from .recipe_files import recipe_names, recipe_settings, with_absolute_paths

_THIS_CALL_ONLY = ("output", "workers")
_TRAINING = ("curated", "labels", "train.")
_KEPT_ACROSS_RECIPES = ("language", "language_model", "models", "curated", "labels", "train", "electra")
_KEPT_ACROSS_RECIPES += ("fetch", "index", "block")


@dataclass(frozen=True)
class BuildCall:
    recipe: Recipe
    recipe_name: str
    recipe_file: Settings  # what that recipe itself says
    overrides: Settings  # the flags of this build and of the earlier ones with this recipe
    folder: CorpusFolder
    previous: Manifest | None
    asks_for_training: bool  # rather than only remembering that an earlier build did

    def settings_to_store(self, inputs: list[str]) -> Settings:
        return _without(self.recipe.settings(), *_THIS_CALL_ONLY) | {"inputs": inputs}


def plain_call(recipe_name: str | None, flags: Settings) -> Recipe:
    """For the commands that have no corpus to remember anything."""
    return _checked(_layer(recipe_settings(recipe_name or "default"), with_absolute_paths(flags, Path.cwd())))


def build_call(recipe_name: str | None, flags: Settings) -> BuildCall:
    flags, named = with_absolute_paths(flags, Path.cwd()), recipe_settings(recipe_name or "default")
    output = (named | flags).get("output")
    if not isinstance(output, str):
        raise UsageError("Name a folder for the corpus with --output.")
    folder = CorpusFolder(place(output))
    previous = folder.manifest()
    name, said, overrides = _full_name(recipe_name or "default"), _without(named, "inputs", *_THIS_CALL_ONLY), flags
    if previous and recipe_name:
        named, overrides = _named_again(previous.build, name, named, flags)
    elif previous:
        name, said = previous.build.recipe_name, previous.build.recipe_file
        named, overrides = _without(previous.build.recipe, "inputs"), _layer(previous.build.overrides, flags)
    settings = _layer(named, overrides)
    if "language" not in settings:
        raise UsageError("Name the corpus's language with --language, such as is, et or eu, or any for all of them.")
    recipe = _checked(settings)
    if previous and recipe.language != previous.build.language:
        raise UsageError(
            f"{folder.root} is a corpus for '{previous.build.language}', not '{recipe.language}'. "
            "Choose another --output."
        )
    if not previous and not recipe.inputs:
        raise UsageError("Name at least one input: a file, a folder or a glob.")
    overrides = _without(overrides, "inputs", *_THIS_CALL_ONLY)
    stored = previous.build.recipe if previous else {}
    asks = any(value != stored.get(key) for key, value in recipe.settings().items() if key.startswith(_TRAINING))
    return BuildCall(recipe, name, said, overrides, folder, previous, asks)


def _named_again(last: Provenance, name: str, named: Settings, flags: Settings) -> tuple[Settings, Settings]:
    """The recipe and the flags. What a recipe file now says differently outweighs what the corpus remembers."""
    kept = {key: value for key, value in last.recipe.items() if key.partition(".")[0] in _KEPT_ACROSS_RECIPES}
    if name != last.recipe_name:
        return _layer(kept, named), flags
    edited = [key for key in {*named, *last.recipe_file} - {"language"} if named.get(key) != last.recipe_file.get(key)]
    if any(named.get(key) for key in ("models", "curated") if key in edited):
        edited += ["models", "curated"]
    return _layer(_without(kept, *edited), named), _layer(_without(last.overrides, *edited), flags)


def _full_name(recipe_name: str) -> str:
    return recipe_name.lower() if recipe_name.lower() in recipe_names() else str(place(recipe_name))


def _layer(below: Settings, above: Settings) -> Settings:
    """`models` and `curated` are alternatives, so naming one puts the other aside."""
    if above.get("models"):
        below = below | {"curated": None, "labels": None}
    elif above.get("curated"):
        below = below | {"models": None}
    return below | above


def _without(settings: Settings, *keys: str) -> Settings:
    return {key: value for key, value in settings.items() if key not in keys}


def _checked(settings: Settings) -> Recipe:
    recipe = recipe_from(settings)
    if recipe.models and recipe.curated:
        raise UsageError("Give --models or --curated, not both.")
    if recipe.labels and not recipe.curated:
        raise UsageError("--labels is for training, so it needs --curated.")
    if recipe.curated and recipe.language == "any":
        raise UsageError("Scorers are trained for one language. Name it with --language.")
    return recipe
