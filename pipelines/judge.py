"""A recipe's verdict on documents, outside a build."""

from pathlib import Path
from typing import Any

import apache_beam as beam

from ..corpus.errors import UsageError
from ..transforms.batches import RunStages
from .chain import chain_for
from .recipe_files import read_recipe


@beam.ptransform_fn
def JudgeDocuments(documents: Any, recipe: str = "default", **settings: Any) -> Any:
    """Everything that a recipe does to a document but dedup: language, edits, measures, scores and reasons."""
    chosen = read_recipe(recipe, **settings)
    if chosen.curated:
        raise UsageError("JudgeDocuments does not train. Run `crawlsift train`, and pass its folder as `models`.")
    if chosen.dedup.urls or chosen.dedup.lines:
        raise UsageError("JudgeDocuments sees one document at a time. For URL and line dedup, run `crawlsift build`.")
    chain = chain_for(chosen, Path(chosen.models) if chosen.models else None)
    return documents | RunStages(chain.document_stages, chain.electra, chain.judge)
