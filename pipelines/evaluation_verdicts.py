"""What each filter keeps of some texts, given a folder of models."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..models.cascade import Cascade, in_band
from .chain import judge_texts
from .evaluation_figures import Outcome
from .recipe import Recipe
from .scoring import load_scorers

RULES, CHAIN = "language and rules", "whole chain"


def judge_models(texts: Sequence[str], recipe: Recipe, models: Path) -> Outcome:
    """The verdicts of each scorer alone, and of the recipe's chain as a build would give them."""
    scorers, cascade = load_scorers(models, recipe)
    electra = recipe.electra.model_copy(update={"score_all": recipe.electra.score_all or bool(cascade)})
    table = judge_texts(texts, recipe.model_copy(update={"language": scorers.language, "electra": electra}), models)
    reasons, scores = table["reasons"].to_pylist(), scorers.score(texts)
    kept = {
        RULES: [all(reason.startswith("quality/") for reason in found) for found in reasons],
        "perplexity": [value <= scorers.limits["quality/perplexity"] for value in scores["perplexity"]],
        "combined scorer": [value >= scorers.limits["quality/score"] for value in scores["quality_score"]],
    }
    asked = {}
    if cascade:
        kept |= _electra_verdicts(table, cascade, scorers.limits["quality/score"])
        asked[CHAIN] = in_band(table["quality_score"].to_numpy(), cascade.band).tolist()
    return Outcome(kept | {CHAIN: [not found for found in reasons]}, list(scores["bad_spans"]), asked)


def _electra_verdicts(table: pa.Table, cascade: Cascade, score_limit: float) -> dict[str, list[bool]]:
    """ELECTRA alone, and the two chains that the cascade lies between."""
    quality, electra = table["quality_score"].to_numpy(), table["electra_score"].to_numpy()
    passes = np.array([set(found) <= {"quality/score", *cascade.limits} for found in table["reasons"].to_pylist()])
    return {
        "ELECTRA": (electra >= cascade.threshold).tolist(),
        "chain, ELECTRA never": (passes & (quality >= score_limit)).tolist(),
        "chain, ELECTRA always": (passes & (electra >= cascade.needed(quality))).tolist(),
    }
