"""`crawlsift train`, and the training that `build --curated` does first."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ..corpus.errors import UsageError
from ..corpus.folder import refuse_foreign_folder
from ..corpus.training_text import read_labels, read_texts
from ..models.cascade import CASCADE_FILE
from ..transforms.shards import Shard
from . import terminal
from .call import BuildCall
from .chain import Chain
from .crawl_sample import read_crawl, sample_shards
from .recipe import Recipe
from .running import Runner
from .train_inputs import lessons_digest

_STAMP = ".trained-on"
_UNFINISHED = ".pretraining"  # what an interrupted run goes on from


def train(recipe: Recipe, crawl: str | None, runner: Runner) -> None:
    from ..models.bundle import CARD_FILE

    if not recipe.curated or not recipe.output:
        raise UsageError("Give good text in the language with --curated, and a folder for the models with --output.")
    folder = Path(recipe.output)
    if not (folder / CARD_FILE).exists():
        refuse_foreign_folder(folder, "a models folder")
    lessons_digest(recipe)  # finds a bad file before the crawl is read
    _train_into(folder, recipe, read_crawl(crawl, recipe, runner) if crawl else [])
    terminal.say(f"The models are in {folder}. Use them with: crawlsift build --models {folder}")


def due_for_training(call: BuildCall) -> str | None:
    """A digest of what to train on, or None while the corpus's own scorers still match it."""
    stamp = call.folder.models / _STAMP
    try:
        digest = lessons_digest(call.recipe)
    except UsageError:
        if stamp.exists() and not call.asks_for_training:
            return None  # the text has been moved or deleted since, and the scorers stay as they are
        raise
    return None if stamp.exists() and stamp.read_text() == digest else digest


def train_for_build(call: BuildCall, digest: str, shards: Sequence[Shard], chain: Chain, runner: Runner) -> None:
    _train_into(call.folder.models, call.recipe, sample_shards(shards, chain, runner))
    (call.folder.models / _STAMP).write_text(digest)


def _train_into(folder: Path, recipe: Recipe, crawl: Sequence[str]) -> None:
    """The models that are there stay until the new ones are complete."""
    from ..models.bundle import CARD_FILE

    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".training-", dir=folder.parent) as scratch:
        _train(Path(scratch), recipe, crawl, folder / _UNFINISHED)
        folder.mkdir(exist_ok=True)
        for name in (_STAMP, CASCADE_FILE):
            (folder / name).unlink(missing_ok=True)
        shutil.rmtree(folder / "electra", ignore_errors=True)
        for entry in sorted(Path(scratch).iterdir(), key=lambda entry: entry.name == CARD_FILE):
            shutil.rmtree(folder / entry.name, ignore_errors=True)
            shutil.move(entry, folder / entry.name)
    shutil.rmtree(folder / _UNFINISHED, ignore_errors=True)


def _train(folder: Path, recipe: Recipe, crawl: Sequence[str], work: Path) -> None:
    from ..models.training import train_scorers

    labels, curated = read_labels(recipe.labels) if recipe.labels else [], read_texts(recipe.curated or "")
    electra = None
    if recipe.electra.train:
        from .train_electra import ElectraTrainer  # and with it TensorFlow, which takes seconds

        electra = ElectraTrainer(recipe, labels)
    trained = train_scorers(recipe.language, curated, crawl, labels, folder, recipe.train, terminal.say)
    if electra:
        if encoder := electra.pretrain(work):
            encoder.save(folder / "electra-pretrained")
        electra.teach(folder, trained, crawl, labels)
