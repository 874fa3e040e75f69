"""`crawlsift build`: check the call, train if asked, run the graph, and say what went where."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

from ..corpus.errors import CrawlsiftError
from ..corpus.files import name_for
from ..corpus.folder import CorpusFolder
from ..corpus.locks import hold_unattended
from ..corpus.manifest import Manifest, Provenance
from ..corpus.mirrors import local_copy, mirror
from ..corpus.places import STORES, place, sizes
from ..text.profile import shipped_profiles
from ..transforms.job import Orders
from ..transforms.shards import Shard
from . import terminal
from .call import BuildCall
from .chain import Chain, chain_for, text_chain
from .plan import Plan, plan_build
from .recipe import Recipe
from .running import Runner
from .sources import Sources
from .train import due_for_training, train_for_build

_MOST_CAUSES = 20
_SHAPE_THE_ROWS = ("crawlsift", "apache-beam", "selectolax", "w3lib", "pycld2", "sentencepiece", "keras")


def build(call: BuildCall, runner: Runner, remove: Sequence[str]) -> Manifest | None:
    """The corpus afterwards. A job that was only submitted has not written one."""
    recipe, folder = _with_local_models(call.recipe), call.folder
    runner.check(folder)
    lessons = due_for_training(call) if recipe.curated else None
    chain = text_chain(recipe) if lessons else chain_for(recipe, _models(recipe, folder))
    sources = Sources(recipe, folder, runner)

    def planned(failed: dict[str, str]) -> Plan:
        plan = plan_build(recipe.inputs, folder.root, sources, call.previous, remove, failed)
        # A file that no longer answers is like one that is gone: its rows stay.
        held = {*plan.removed, *(call.previous.inputs if call.previous else ())}
        plan.unreadable |= {url: cause for url, cause in sources.finder.unreadable.items() if url not in held}
        return plan

    # A wrong input leaves no folder behind, but index mode needs the folder in order to plan.
    plan = None if recipe.index else planned({})
    with folder.claimed():
        if folder.manifest() != call.previous:
            raise CrawlsiftError(f"Another build has just changed {folder.root}. Run this one again.")
        plan = plan or planned({})
        terminal.say_each("Passed over", plan.passed_over)
        if lessons:
            _stop_if_unreadable(call, plan, chain, runner)
            _train(call, lessons, plan, chain, runner)
            chain = chain_for(recipe, _models(recipe, folder))
        while failed := _run(call, plan, chain, runner):
            plan = planned(plan.unreadable | failed)
        if runner.only_submits:
            hold_unattended(folder.work)
            terminal.say(f"The job is submitted. When it has run, the corpus is in {folder.root / 'clean'}")
            return None
        folder.forget_job()
        manifest = folder.manifest()
    if manifest:
        terminal.show_funnel(manifest)
        _advise(call)
    return manifest


def _with_local_models(recipe: Recipe) -> Recipe:
    named = {"models": recipe.models, "language_model": recipe.language_model}
    stored = {key: place(path) for key, path in named.items() if path and path.lower().startswith(STORES)}
    return recipe.model_copy(update={key: str(local_copy(path)) for key, path in stored.items()})


def _models(recipe: Recipe, folder: CorpusFolder) -> Path | None:
    return local_copy(folder.models) if recipe.curated else Path(recipe.models) if recipe.models else None


def _train(call: BuildCall, lessons: str, plan: Plan, chain: Chain, runner: Runner) -> None:
    shards = plan.shards(chain, call.folder)
    if isinstance(call.folder.root, Path):
        return train_for_build(call, lessons, shards, chain, runner)
    with tempfile.TemporaryDirectory() as scratch:
        local = CorpusFolder(Path(scratch))
        train_for_build(replace(call, folder=local), lessons, shards, chain, runner)
        mirror(local.models, call.folder.models)


def _stop_if_unreadable(call: BuildCall, plan: Plan, chain: Chain, runner: Runner) -> None:
    """After saving the work on the other inputs."""
    if len(plan.unreadable) <= call.recipe.tolerate_unreadable:
        return
    staged = sizes(call.folder.staged)
    shards = [shard for shard in plan.shards(chain, call.folder) if shard.staged["extract"] not in staged]
    if shards and not runner.only_submits:
        runner.stage_text(call.folder, shards, chain)
    causes = list(plan.unreadable.values())
    raise CrawlsiftError(
        "\n".join(causes[:_MOST_CAUSES])
        + "\nNothing was published. The work on the other inputs is saved: mend or leave out these files and "
        f"run again, or pass over them with --set tolerate_unreadable={len(causes)}."
    )


def _run(call: BuildCall, plan: Plan, chain: Chain, runner: Runner) -> dict[str, str]:
    """Publishes the corpus, or else gives the inputs that failed part of the way through."""
    _stop_if_unreadable(call, plan, chain, runner)
    folder, previous, shards = call.folder, call.previous, plan.shards(chain, call.folder)
    provenance = _provenance(call, plan, chain, shards)
    if previous and folder.is_current(previous, provenance) and not runner.only_submits:
        folder.tidy(previous)
        terminal.say("Nothing has changed since the last build.")
        return {}
    runner.prepare(folder, shards)
    from .graph import build_corpus

    dedup, orders = call.recipe.dedup, Orders(build=provenance, unreadable=dict(sorted(plan.unreadable.items())))
    finishing = "Removing duplicates and writing" if dedup.enabled else "Writing"
    folder.failures.unlink(missing_ok=True)
    try:
        runner.run(partial(build_corpus, shards=shards, dedup=dedup), folder, shards, chain, orders, finishing)
    except CrawlsiftError:
        if not folder.failures.exists():
            raise
        return json.loads(folder.failures.read_text())
    return {}


def _provenance(call: BuildCall, plan: Plan, chain: Chain, shards: list[Shard]) -> Provenance:
    return Provenance(
        versions={name: version(name) for name in _SHAPE_THE_ROWS},
        language=call.recipe.language,
        recipe_name=call.recipe_name,
        recipe=call.settings_to_store(plan.patterns),
        recipe_file=call.recipe_file,
        overrides=call.overrides,
        removed=sorted(plan.removed),
        limits={language: dict(limits) for language, limits in chain.policy.limits.items()},
        model_digests={name: model.digest for name, model in chain.models.items()},
        fingerprint=name_for([(shard.unit, shard.staged) for shard in shards], sorted(plan.unreadable.items())),
    )


def _advise(call: BuildCall) -> None:
    recipe = call.recipe
    if recipe.rules.get("quality/score") and not (recipe.models or recipe.curated):
        terminal.say("No learned scorers were used. Add --curated with some good text in the language to train them.")
        if recipe.language not in ("any", *shipped_profiles()):
            terminal.say(f"'{recipe.language}' has no profile, so only language-neutral rules applied.")
    if recipe.fetch.sample:
        terminal.say(f"Only {recipe.fetch.sample} files of each crawl or listing were read. For all, add --sample 0.")
    terminal.say(f"The corpus is in {call.folder.root / 'clean'}, and its report in {call.folder.report}")
