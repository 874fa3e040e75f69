"""A sample of the crawl's text in the language, for training. It depends on the texts alone, not on their order."""

import heapq
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import xxhash

from ..corpus.errors import CrawlsiftError
from ..corpus.folder import CorpusFolder
from ..corpus.inputs import extension
from ..corpus.training_text import read_texts
from ..transforms.shards import Shard
from .chain import Chain, text_chain
from .plan import plan_build
from .recipe import Recipe
from .running import Runner

_DOCUMENTS, _LONGEST = 4000, 20_000


def sample_crawl(pattern: str, recipe: Recipe, runner: Runner) -> list[str]:
    """From anything that a build reads, or from plain text."""
    if extension(pattern) == ".txt":
        return _sample(read_texts(pattern))
    with tempfile.TemporaryDirectory() as scratch:
        folder, chain = CorpusFolder(Path(scratch)), text_chain(recipe)
        plan = plan_build([pattern], folder.root)
        if len(plan.unreadable) > recipe.tolerate_unreadable:
            raise CrawlsiftError("\n".join(plan.unreadable.values()))
        with folder.claimed():
            return sample_shards(plan.shards(chain, folder), chain, runner)


def sample_shards(shards: Sequence[Shard], chain: Chain, runner: Runner) -> list[str]:
    """Stages the shards' text, which the build that follows then finds done."""
    from .graph import stage_shards

    runner.run(partial(stage_shards, shards=shards, chain=chain), shards, "Reading")
    return _sample(_texts_in(chain.policy.language, (shard for shard in shards if shard.path("extract").exists())))


def _texts_in(language: str, shards: Iterable[Shard]) -> Iterator[str]:
    for shard in shards:
        for batch in shard.batches():
            pairs = zip(batch["text"].to_pylist(), batch["language"].to_pylist(), strict=True)
            yield from (text for text, found in pairs if found == language)


def _sample(texts: Iterable[str]) -> list[str]:
    cut = (text[:_LONGEST] for text in texts)
    chosen = heapq.nsmallest(_DOCUMENTS, cut, key=lambda text: xxhash.xxh3_64_intdigest(text.encode()))
    return list(dict.fromkeys(chosen))
