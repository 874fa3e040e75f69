"""`crawlsift train`, and the training that `build --curated` does first."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

import xxhash

from ..corpus.errors import UsageError
from ..corpus.files import name_for
from ..corpus.folder import refuse_foreign_folder
from ..corpus.training_text import read_labels, read_texts
from ..models.cascade import CASCADE_FILE
from ..models.passages import sample_passages
from ..transforms.shards import Shard
from . import terminal
from .call import BuildCall
from .chain import Chain
from .crawl_sample import read_crawl, sample_shards
from .recipe import Recipe
from .running import Runner

_STAMP = ".trained-on"


def train(recipe: Recipe, crawl: str | None, runner: Runner) -> None:
    from ..models.bundle import CARD_FILE

    if not recipe.curated or not recipe.output:
        raise UsageError("Give good text in the language with --curated, and a folder for the models with --output.")
    folder = Path(recipe.output)
    if not (folder / CARD_FILE).exists():
        refuse_foreign_folder(folder, "a models folder")
    _lessons_digest(recipe)  # finds a bad file before the crawl is read
    _train_into(folder, recipe, read_crawl(crawl, recipe, runner) if crawl else [])
    terminal.say(f"The models are in {folder}. Use them with: crawlsift build --models {folder}")


def due_for_training(call: BuildCall) -> str | None:
    """A digest of what to train on, or None while the corpus's own scorers still match it."""
    stamp = call.folder.models / _STAMP
    try:
        digest = _lessons_digest(call.recipe)
    except UsageError:
        if stamp.exists() and not call.asks_for_training:
            return None  # the text has been moved or deleted since, and the scorers stay as they are
        raise
    return None if stamp.exists() and stamp.read_text() == digest else digest


def train_for_build(call: BuildCall, digest: str, shards: Sequence[Shard], chain: Chain, runner: Runner) -> None:
    _train_into(call.folder.models, call.recipe, sample_shards(shards, chain, runner))
    (call.folder.models / _STAMP).write_text(digest)


def _lessons_digest(recipe: Recipe) -> str:
    texts = xxhash.xxh3_128()
    for text in read_texts(recipe.curated or ""):
        texts.update(text.encode() + b"\0")
    labels = read_labels(recipe.labels) if recipe.labels else []
    # Only settings that the user changed count, so a later release's defaults do not train again.
    settings = recipe.model_dump(include={"train", "electra"}, exclude_defaults=True)
    settings.get("electra", {}).pop("score_all", None)
    return name_for(texts.hexdigest(), labels, {name: table for name, table in settings.items() if table})


def _train_into(folder: Path, recipe: Recipe, crawl: Sequence[str]) -> None:
    """The models that are there stay until the new ones are complete."""
    from ..models.bundle import CARD_FILE

    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".training-", dir=folder.parent) as scratch:
        _train(Path(scratch), recipe, crawl)
        folder.mkdir(exist_ok=True)
        for name in (_STAMP, CASCADE_FILE):
            (folder / name).unlink(missing_ok=True)
        shutil.rmtree(folder / "electra", ignore_errors=True)
        for entry in sorted(Path(scratch).iterdir(), key=lambda entry: entry.name == CARD_FILE):
            shutil.move(entry, folder / entry.name)


def _train(folder: Path, recipe: Recipe, crawl: Sequence[str]) -> None:
    from ..models.electra_lessons import teach_electra
    from ..models.training import train_scorers

    labels, curated = read_labels(recipe.labels) if recipe.labels else [], recipe.curated or ""
    trained = train_scorers(recipe.language, read_texts(curated), crawl, labels, folder, recipe.train, terminal.say)
    if not recipe.electra.train:
        return
    terminal.say("Training ELECTRA")
    passages = sample_passages(read_texts(curated), recipe.train.max_characters)
    scores, limit = trained.out_of_fold_scores, trained.limits["quality/score"]
    with terminal.step_progress() as progress:
        cascade = teach_electra(
            recipe.language, passages, crawl, labels, scores, limit, folder, recipe.electra, progress
        )
    if cascade.band:
        terminal.say(
            "ELECTRA will decide the documents with a quality_score from {:.2f} to {:.2f}.".format(*cascade.band)
        )
    else:
        cause = "mended too few verdicts on held-out labels" if labels else "has no labels to prove itself on"
        hint = "" if recipe.electra.score_all else " To record its scores, build with --set electra.score_all=true."
        terminal.say(f"ELECTRA {cause}, so it is kept but decides nothing.{hint}")
