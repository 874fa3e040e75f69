"""`crawlsift build`: check the call, train if asked, run the graph, and say what went where."""

from functools import partial
from importlib.metadata import version
from pathlib import Path

from ..corpus.errors import CrawlsiftError
from ..corpus.files import name_for
from ..corpus.manifest import Provenance
from ..text.profile import shipped_profiles
from ..transforms.shards import Shard
from . import terminal
from .call import BuildCall
from .chain import Chain, chain_for, text_chain
from .plan import Plan, plan_build
from .running import Runner
from .train import due_for_training, train_for_build


def build(call: BuildCall, runner: Runner, removed: list[str]) -> None:
    recipe, folder = call.recipe, call.folder
    runner.check()
    lessons = due_for_training(call) if recipe.curated else None
    models = folder.models if recipe.curated else recipe.models and Path(recipe.models)
    chain = text_chain(recipe) if lessons else chain_for(recipe, models or None)
    plan = plan_build(recipe.inputs, folder.root, call.previous, removed)
    terminal.say_each("Passed over", plan.passed_over)
    with folder.claimed():
        if folder.manifest() != call.previous:
            raise CrawlsiftError(f"Another build has just changed {folder.root}. Run this one again.")
        if lessons:
            train_for_build(call, lessons, plan.shards(chain, folder, call.previous), chain, runner)
            chain = chain_for(recipe, folder.models)
        _run(call, plan, chain, runner)
        manifest = folder.manifest()
    if manifest:  # a job that was only submitted has not written one
        terminal.show_funnel(manifest)
        _advise(call)


def _run(call: BuildCall, plan: Plan, chain: Chain, runner: Runner) -> None:
    shards = plan.shards(chain, call.folder, call.previous)
    provenance, previous = _provenance(call, plan, chain, shards), call.previous
    if previous and previous.build == provenance and call.folder.holds(previous) and not previous.unreadable:
        call.folder.tidy(previous)
        terminal.say("Nothing has changed since the last build.")
        return
    from .graph import build_corpus

    graph = partial(
        build_corpus,
        shards=shards,
        chain=chain,
        recipe=call.recipe,
        folder=call.folder,
        build=provenance,
        unreadable=plan.unreadable,
    )
    runner.run(graph, shards, "Removing duplicates and writing" if call.recipe.dedup.enabled else "Writing")


def _provenance(call: BuildCall, plan: Plan, chain: Chain, shards: list[Shard]) -> Provenance:
    return Provenance(
        crawlsift_version=version("crawlsift"),
        language=call.recipe.language,
        recipe_name=call.recipe_name,
        recipe=call.settings_to_store(),
        overrides=call.overrides,
        limits={language: dict(limits) for language, limits in chain.policy.limits.items()},
        model_digests={name: model.digest for name, model in chain.models.items()},
        fingerprint=name_for([shard.staged for shard in shards], chain.policy, plan.unreadable),
    )


def _advise(call: BuildCall) -> None:
    recipe = call.recipe
    if recipe.rules.get("quality/score") and not (recipe.models or recipe.curated):
        terminal.say("No learned scorers were used. Add --curated with some good text in the language to train them.")
        if recipe.language not in ("any", *shipped_profiles()):
            terminal.say(f"'{recipe.language}' has no profile, so only language-neutral rules applied.")
    terminal.say(f"The corpus is in {call.folder.root / 'clean'}")
