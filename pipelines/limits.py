"""The limit of each rule for each language, from the recipe, the profiles and the models."""

import math
from collections.abc import Mapping
from pathlib import Path

from ..text.profile import Profile, neutral_profile
from ..text.rules import OTHERS, RULES
from .recipe import Recipe


def limits_by_language(
    recipe: Recipe, profiles: Mapping[str, Profile], usual: Mapping[str, Mapping[str, float]]
) -> dict[str, dict[str, float]]:
    """`usual` has the limits that come from the detector and the scorers, by language."""
    tables = {}
    for language in sorted({OTHERS, *profiles, *usual}):
        known = {**profiles.get(language, neutral_profile()).limits, **usual.get(language, {})}
        asked = {rule.name: limit for rule in RULES if (limit := recipe.rules.get(rule.name, False)) is not False}
        limits = {name: known.get(name) if limit is True else limit for name, limit in asked.items()}
        tables[language] = {name: float(limit) for name, limit in limits.items() if limit is not None}
    return tables


def tail_limit(models: Path) -> dict[str, float]:
    """The highest perplexity before CCNet's tail."""
    from ..models.bundle import CARD_FILE, Card

    _, tail = Card.model_validate_json((models / CARD_FILE).read_bytes()).buckets
    return {"perplexity/tail": math.nextafter(tail, 0)}
