"""`crawlsift evaluate`: what each filter would keep of labelled text."""

import json
from pathlib import Path

from ..corpus.errors import UsageError
from ..corpus.training_text import read_labels
from .evaluation_figures import figures, print_figures
from .evaluation_folds import judge_by_folds
from .evaluation_verdicts import judge_models
from .recipe import Recipe


def evaluate(labels: str, recipe: Recipe, crawl: str | None, folds: int | None, json_path: str | None) -> None:
    _check_call(recipe, crawl, folds, json_path)
    rows = read_labels(labels)
    texts = [row.text for row in rows]
    if recipe.models:
        method, outcome = f"the models in {recipe.models}", judge_models(texts, recipe, Path(recipe.models))
    else:
        method, outcome = f"{folds}-fold cross-validation", judge_by_folds(rows, folds or 0, recipe, crawl)
    result = figures(rows, outcome, method)
    print_figures(result)
    if json_path:
        Path(json_path).write_text(json.dumps(result, indent=1, ensure_ascii=False) + "\n", "utf-8")


def _check_call(recipe: Recipe, crawl: str | None, folds: int | None, json_path: str | None) -> None:
    if recipe.models and (crawl or folds is not None):
        raise UsageError("--crawl and --folds are for training, so they go with --curated, not --models.")
    if not recipe.models and (not recipe.curated or folds is None):
        raise UsageError("Give --models, or --curated with --folds.")
    if folds is not None and folds < 2:
        raise UsageError(f"--folds cannot be {folds}. Give 2 or more; 10 is usual.")
    if json_path and (Path(json_path).is_dir() or not Path(json_path).parent.is_dir()):
        raise UsageError(f"--json cannot write to {json_path}. Name a file in a folder that exists.")
