"""A sample of the crawl's text in the language, for training."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..corpus.errors import CrawlsiftError
from ..corpus.folder import CorpusFolder
from ..corpus.inputs import extension
from ..corpus.training_text import read_texts
from ..models.passages import sample_crawl
from ..transforms.shards import Shard
from .chain import Chain, text_chain
from .plan import plan_build
from .recipe import Recipe
from .running import Runner
from .sources import Sources


def read_crawl(pattern: str, recipe: Recipe, runner: Runner) -> list[str]:
    """From anything that a build reads, or from plain text."""
    if extension(pattern) == ".txt":
        return sample_crawl(read_texts(pattern))
    with tempfile.TemporaryDirectory() as scratch:
        folder, chain = CorpusFolder(Path(scratch)), text_chain(recipe)
        sources = Sources(recipe, folder, runner)
        plan = plan_build([pattern], folder.root, sources)
        if len(unreadable := plan.unreadable | sources.finder.unreadable) > recipe.tolerate_unreadable:
            raise CrawlsiftError("\n".join(unreadable.values()))
        with folder.claimed():
            return sample_shards(plan.shards(chain, folder), chain, runner)


def sample_shards(shards: Sequence[Shard], chain: Chain, runner: Runner) -> list[str]:
    """Stages the shards' text, which the build that follows then finds done."""
    if shards:
        runner.stage_text(shards[0].folder, shards, chain)
    return sample_crawl(_texts_in(chain.policy.language, (shard for shard in shards if shard.has("extract"))))


def _texts_in(language: str, shards: Iterable[Shard]) -> Iterator[str]:
    for shard in shards:
        for batch in shard.batches(only=("text", "language")):
            pairs = zip(batch["text"].to_pylist(), batch["language"].to_pylist(), strict=True)
            yield from (text for text, found in pairs if found == language)
