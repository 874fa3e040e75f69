"""Cross-validation: each document is judged by models that have not learned from it."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..corpus.errors import UsageError
from ..corpus.training_text import Labelled, read_texts
from ..models import training
from ..models.passages import text_hash
from .crawl_sample import read_crawl
from .evaluation_figures import Outcome
from .evaluation_verdicts import RULES, judge_models
from .recipe import Recipe
from .running import Runner
from .scoring import asks_for_electra
from .terminal import say

if TYPE_CHECKING:
    from .train_electra import ElectraTrainer

Split = tuple[Sequence[int], Sequence[int]]  # the rows to learn from and the rows to judge


def judge_by_folds(rows: Sequence[Labelled], folds: int, recipe: Recipe, crawl: str | None) -> Outcome:
    splits, outcome = _folds(rows, folds), Outcome({}, [[] for _ in rows], {})
    crawled = read_crawl(crawl, recipe, Runner(recipe.workers)) if crawl else None
    either = recipe.model_copy(update={"electra": recipe.electra.model_copy(update={"classifier": None})})
    with tempfile.TemporaryDirectory() as scratch:
        trainer = _FoldTrainer(rows, recipe, crawled, Path(scratch))
        for number, (taught, judged) in enumerate(splits, 1):
            say(f"Fold {number} of {folds}")
            for ending, labelled in ("no labels", []), ("with labels", taught):
                trainer.train(taught, labelled)
                _enter(outcome, judge_models([rows[at].text for at in judged], either, Path(scratch)), judged, ending)
    return outcome


def _folds(rows: Sequence[Labelled], count: int) -> list[Split]:
    """Each fold has its share of both classes. Copies of a text stay together, and the order of rows plays no part."""
    texts = {row.text: (row.label, text_hash(row.text)) for row in rows}
    good = sum(label for label, _ in texts.values())
    if len(texts) < count or min(good, len(texts) - good) < 2:
        raise UsageError(
            f"The labels have {good} good and {len(texts) - good} bad texts. "
            f"{count} folds need {count} in all and 2 of each. Label more, or give fewer folds."
        )
    fold_of = {text: place % count for place, text in enumerate(sorted(texts, key=texts.__getitem__))}
    ordered = sorted(range(len(rows)), key=lambda at: texts[rows[at].text])
    return [
        ([at for at in ordered if fold_of[rows[at].text] != k], [at for at in ordered if fold_of[rows[at].text] == k])
        for k in range(count)
    ]


def _enter(whole: Outcome, part: Outcome, rows: Sequence[int], ending: str) -> None:
    for place, at in enumerate(rows):
        whole.spans[at] = part.spans[place]
        for into, found in (whole.kept, part.kept), (whole.asked, part.asked):
            for name, verdicts in found.items():
                title = name if name == RULES else f"{name}, {ending}"
                into.setdefault(title, [False] * len(whole.spans))[at] = verdicts[place]


class _FoldTrainer:
    """Trains into one folder again and again. What comes from the curated text alone is done once."""

    def __init__(self, rows: Sequence[Labelled], recipe: Recipe, crawl: list[str] | None, folder: Path) -> None:
        self._rows, self._language, self._crawl, self._folder = rows, recipe.language, crawl, folder
        self._electra = _electra_trainer(recipe, rows, folder)
        self._groundwork = training.lay_groundwork(read_texts(recipe.curated or ""), folder, recipe.train, say)
        self._examples = [self._groundwork.example(row) for row in rows]
        self._crawled = self._groundwork.crawled(crawl or [])

    def train(self, taught: Sequence[int], labelled: Sequence[int]) -> None:
        """Without a crawl, the text of the `taught` rows stands in for one."""
        crawl, crawled = self._crawl, self._crawled
        if crawl is None:
            crawl = [self._rows[at].text for at in taught]
            crawled = [example.features for at in taught if (example := self._examples[at])]
        trained = training.learn(self._groundwork, crawled, [self._examples[at] for at in labelled])
        training.save(self._language, self._groundwork, trained, self._folder)
        if self._electra:
            self._electra.teach(self._folder, trained, crawl, [self._rows[at] for at in labelled])


def _electra_trainer(recipe: Recipe, rows: Sequence[Labelled], folder: Path) -> "ElectraTrainer | None":
    """Two fine-tunings a fold take long, so only a recipe that asks for ELECTRA's scores gets them."""
    if not (recipe.electra.train and asks_for_electra(recipe)):
        say("ELECTRA is left out. To train it in each fold, add --set electra.score_all=true.")
        return None
    from .train_electra import ElectraTrainer

    trainer = ElectraTrainer(recipe, rows)
    trainer.pretrain(folder / ".pretraining")
    return trainer
