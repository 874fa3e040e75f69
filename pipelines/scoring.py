"""Which learned scorers a recipe asks for, and whether the models have them."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..corpus.errors import UsageError
from ..models.cascade import Cascade
from ..transforms.electra_stage import AskElectra
from ..transforms.stages import Stored
from .recipe import Recipe

if TYPE_CHECKING:
    from ..models.scorers import Scorers


def load_scorers(models: Path, recipe: Recipe) -> tuple["Scorers", Cascade | None]:
    from ..models.scorers import Scorers

    scorers, cascade = Scorers.load(models), Cascade.load(models)
    if recipe.language not in ("any", scorers.language):
        raise UsageError(f"The models in {models} are for '{scorers.language}', not '{recipe.language}'.")
    if cascade and recipe.electra.classifier not in (None, cascade.classifier):
        raise UsageError(
            f"The ELECTRA classifier in {models} is {cascade.classifier}, not {recipe.electra.classifier}. "
            f"Train one with --set electra.classifier={recipe.electra.classifier}."
        )
    if cascade and recipe.rules.get("quality/score") is not True:
        cascade = cascade.model_copy(update={"band": None})  # it was chosen for the models' own threshold
    return scorers, cascade


def asks_for_electra(recipe: Recipe) -> bool:
    """For its score of every document, that is, and not only for the cascade."""
    rules = (recipe.rules.get(name, False) for name in ("quality/electra", "quality/sampling"))
    return recipe.electra.score_all or any(limit is not False for limit in rules)


def electra_stage(recipe: Recipe, model: Stored, cascade: Cascade) -> AskElectra | None:
    stage = partial(AskElectra, model, device=recipe.electra.device, precision=recipe.electra.precision)
    if asks_for_electra(recipe):
        return stage()
    return stage(cascade.band) if cascade.band else None


def refuse_missing_models(recipe: Recipe, has_scorers: bool, has_electra: bool) -> None:
    """`quality.score = true` means "if there are scorers". Anything else asks for a model outright."""
    asked = {name: limit for name, limit in recipe.rules.items() if name.startswith("quality/") and limit is not False}
    if not has_electra and asks_for_electra(recipe):
        raise UsageError("The recipe asks for ELECTRA. Give --curated, or --models that were trained with it.")
    for name, limit in asked.items():
        if not has_scorers and (name != "quality/score" or limit is not True):
            raise UsageError(f"The rule {name} needs trained scorers. Give --models or --curated.")
