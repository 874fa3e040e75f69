"""`crawlsift evaluate`: what each filter would keep of labelled text."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ..corpus.errors import UsageError
from ..corpus.training_text import Labelled, read_labels, read_texts
from ..models import training
from ..models.cascade import Cascade
from ..models.passages import sample_crawl, text_hash
from ..models.scorers import Scorers, Scores, score_features
from .chain import judge_texts
from .evaluation_figures import Outcome, figures, print_figures
from .recipe import Recipe
from .terminal import say

RULES = "language and rules"
Split = tuple[Sequence[int], Sequence[int]]  # the rows to learn from and the rows to judge


def evaluate(labels: str, recipe: Recipe, crawl: str | None, folds: int | None, json_path: str | None) -> None:
    _check_call(recipe, crawl, folds, json_path)
    rows = read_labels(labels)
    if recipe.models:
        method, outcome = f"the models in {recipe.models}", _judge_models(rows, recipe, Path(recipe.models))
    else:
        method, outcome = f"{folds}-fold cross-validation", _judge_by_folds(rows, folds or 0, recipe, crawl)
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


def _judge_models(rows: Sequence[Labelled], recipe: Recipe, models: Path) -> Outcome:
    texts, scorers = [row.text for row in rows], Scorers.load(models)
    if recipe.language == "any":
        recipe = recipe.model_copy(update={"language": scorers.language})
    reasons, scores = judge_texts(texts, recipe, models)["reasons"].to_pylist(), scorers.score(texts)
    kept = {
        RULES: [all(reason.startswith("quality/") for reason in found) for found in reasons],
        "perplexity": [value <= scorers.limits["quality/perplexity"] for value in scores["perplexity"]],
        "combined scorer": [value >= scorers.limits["quality/score"] for value in scores["quality_score"]],
    }
    if cascade := Cascade.load(models):
        from ..models.electra import ElectraClassifier

        say("Scoring every document with ELECTRA")
        electra = ElectraClassifier.load(models / "electra")
        kept["ELECTRA"] = [value >= cascade.threshold for value in electra.score(texts)]
    return Outcome(kept | {"whole chain": [not found for found in reasons]}, list(scores["bad_spans"]))


def _judge_by_folds(rows: Sequence[Labelled], folds: int, recipe: Recipe, crawl: str | None) -> Outcome:
    """Without a crawl, the text of the other folds stands in for one."""
    texts, splits = [row.text for row in rows], _folds(rows, folds)
    crawl_texts = sample_crawl(read_texts(crawl)) if crawl else None
    groundwork, passes, published = _before_labels(texts, recipe)
    examples = [groundwork.example(row) for row in rows]
    crawled = None if crawl_texts is None else groundwork.crawled(crawl_texts)
    outcome = Outcome({RULES: passes}, [[] for _ in texts])
    for number, (taught, judged) in enumerate(splits, 1):
        say(f"Fitting the combined scorer, fold {number} of {folds}")
        lessons = [examples[at] for at in taught]
        unlabelled = [each.features for each in lessons if each] if crawled is None else crawled
        for ending, given in ("no labels", []), ("with labels", lessons):
            trained = training.learn(groundwork, unlabelled, given)
            for at in judged:
                features = example.features if (example := examples[at]) else None
                edited = features if published[at] == texts[at] else groundwork.reader.features([published[at]])[0]
                alone, in_chain = (score_features(each, trained.combined) for each in (features, edited))
                outcome.spans[at] = alone.bad_spans
                for name, is_kept in _verdicts(alone, in_chain, passes[at], trained.limits, recipe):
                    outcome.kept.setdefault(f"{name}, {ending}", [False] * len(texts))[at] = is_kept
    return outcome


def _before_labels(texts: Sequence[str], recipe: Recipe) -> tuple[training.Groundwork, list[bool], list[str]]:
    """What every fold shares: the curated side, who passes the language filter and the rules, and with what text."""
    rules = {name: limit for name, limit in recipe.rules.items() if not name.startswith("quality/")}
    electra = recipe.electra.model_copy(update={"score_all": False})
    unscored = recipe.model_copy(update={"rules": rules, "electra": electra})
    with tempfile.TemporaryDirectory() as name:
        groundwork = training.lay_groundwork(read_texts(recipe.curated or ""), Path(name), recipe.train, say)
        training.save(recipe.language, groundwork, training.learn(groundwork, [], []), Path(name))
        table = judge_texts(texts, unscored, Path(name))  # for the profile that the bundle holds
    return groundwork, [not reasons for reasons in table["reasons"].to_pylist()], table["text"].to_pylist()


def _verdicts(
    alone: Scores, in_chain: Scores, passes: bool, usual: dict[str, float], recipe: Recipe
) -> Iterator[tuple[str, bool]]:
    def limit(name: str, when_off: float) -> float:
        given = recipe.rules.get(name, False)
        return usual[name] if given is True else when_off if given is False else given

    yield "perplexity", alone.perplexity <= usual["quality/perplexity"]
    yield "combined scorer", alone.quality_score >= usual["quality/score"]
    fluent = in_chain.perplexity <= limit("quality/perplexity", np.inf)
    yield "whole chain", passes and fluent and in_chain.quality_score >= limit("quality/score", 0)
