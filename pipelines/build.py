"""`crawlsift build`: check the call, train if asked, run the graph, and say what went where."""

import json
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path

from ..corpus.errors import CrawlsiftError
from ..corpus.files import name_for
from ..corpus.manifest import Manifest, Provenance
from ..text.profile import shipped_profiles
from ..transforms.shards import Shard
from . import terminal
from .call import BuildCall
from .chain import Chain, chain_for, text_chain
from .plan import Plan, plan_build
from .running import Runner
from .train import due_for_training, train_for_build

_SHAPE_THE_ROWS = ("crawlsift", "apache-beam", "selectolax", "w3lib", "pycld2", "sentencepiece", "keras")


def build(call: BuildCall, runner: Runner, remove: Sequence[str]) -> Manifest | None:
    """The corpus afterwards. A job that was only submitted has not written one."""
    recipe, folder = call.recipe, call.folder
    runner.check()
    lessons = due_for_training(call) if recipe.curated else None
    models = folder.models if recipe.curated else recipe.models and Path(recipe.models)
    chain = text_chain(recipe) if lessons else chain_for(recipe, models or None)
    plan = plan_build(recipe.inputs, folder.root, call.previous, remove)
    terminal.say_each("Passed over", plan.passed_over)
    with folder.claimed():
        if folder.manifest() != call.previous:
            raise CrawlsiftError(f"Another build has just changed {folder.root}. Run this one again.")
        if lessons:
            _stop_if_unreadable(call, plan, chain, runner)
            train_for_build(call, lessons, plan.shards(chain, folder), chain, runner)
            chain = chain_for(recipe, folder.models)
        while failed := _run(call, plan, chain, runner):
            plan = plan_build(recipe.inputs, folder.root, call.previous, remove, plan.unreadable | failed)
        manifest = folder.manifest()
    if manifest:
        terminal.show_funnel(manifest)
        _advise(call)
    return manifest


def _stop_if_unreadable(call: BuildCall, plan: Plan, chain: Chain, runner: Runner) -> None:
    """After saving the work on the other inputs."""
    if len(plan.unreadable) <= call.recipe.tolerate_unreadable:
        return
    if shards := [shard for shard in plan.shards(chain, call.folder) if not shard.has("extract")]:
        from .graph import stage_text

        runner.run(partial(stage_text, shards=shards, chain=chain), shards, "Reading")
    raise CrawlsiftError(
        "\n".join(plan.unreadable.values())
        + "\nNothing was published. The work on the other inputs is saved: mend or leave out these files and "
        f"run again, or pass over them with --set tolerate_unreadable={len(plan.unreadable)}."
    )


def _run(call: BuildCall, plan: Plan, chain: Chain, runner: Runner) -> dict[str, str]:
    """Publishes the corpus, or else gives the inputs that failed part of the way through."""
    _stop_if_unreadable(call, plan, chain, runner)
    folder, previous, shards = call.folder, call.previous, plan.shards(chain, call.folder)
    provenance = _provenance(call, plan, chain, shards)
    if previous and previous.build == provenance and folder.holds(*previous.files):
        folder.tidy(previous)
        terminal.say("Nothing has changed since the last build.")
        return {}
    runner.prepare(shards)
    from .graph import build_corpus

    dedup, unreadable = call.recipe.dedup, dict(sorted(plan.unreadable.items()))
    graph = partial(
        build_corpus, shards=shards, chain=chain, dedup=dedup, folder=folder, build=provenance, unreadable=unreadable
    )
    folder.failures.unlink(missing_ok=True)
    try:
        runner.run(graph, shards, "Removing duplicates and writing" if dedup.enabled else "Writing")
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
    terminal.say(f"The corpus is in {call.folder.root / 'clean'}")
