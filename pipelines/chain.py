"""From a recipe to the stages and the policy that carry it out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

import pyarrow as pa

from ..corpus.errors import UsageError
from ..corpus.files import checksum, folder_checksum, name_for
from ..corpus.units import Unit
from ..models.language import fetch_model, load_detector
from ..text.profile import Profile, neutral_profile, shipped_profiles
from ..text.rules import RULES
from ..transforms.electra_stage import AskElectra
from ..transforms.extraction import EXTRACTED, Extract
from ..transforms.policy import OTHERS, Policy
from ..transforms.publish import judged_table
from ..transforms.stages import CleanLines, Identify, Measure, Score, Stage, Stored
from .recipe import Recipe
from .scoring import electra_stage, load_scorers, refuse_missing_models

_EDITING = ("extract", "language", "lines")  # later stages read what these write


@dataclass(frozen=True)
class Chain:
    extract: Extract
    stages: dict[str, Stage]
    electra: AskElectra | None
    policy: Policy
    models: dict[str, Stored]

    def staged_names(self, unit: Unit) -> dict[str, str]:
        """A file's name covers its own stage and the stages that it reads, and no others."""
        names, text = {}, name_for(unit)
        for title, stage in {"extract": self.extract, **self.stages}.items():
            names[title] = name_for(text, stage)
            text = names[title] if title in _EDITING else text
        if self.electra:
            names["electra"] = name_for(names["score"], self.electra)
        return {title: f"{name}.{title}.arrow" for title, name in names.items()}


def text_chain(recipe: Recipe) -> Chain:
    """Only the stages that find a document's text and language, which is what training needs."""
    path = fetch_model(recipe.language_model) if recipe.language_model else None
    if recipe.language != "any" and not load_detector(path).knows(recipe.language):
        raise UsageError(
            f"{recipe.language_model or 'The built-in detector'} does not know the language '{recipe.language}'. "
            "Give a fastText model that does with --language-model, or use --language any."
        )
    model = Stored(path, checksum(Path(path))) if path else None
    stages: dict[str, Stage] = {"language": Identify(model, recipe.edit.drop_foreign_lines)}
    return Chain(
        _extractor(recipe), stages, None, Policy(recipe.language, {OTHERS: {}}), {"language": model} if model else {}
    )


def chain_for(recipe: Recipe, models: Path | None) -> Chain:
    """Loads and checks the models, so that a wrong one is refused before any work."""
    chain, profiles = text_chain(recipe), dict(sorted(shipped_profiles().items()))
    stages, stored, usual = dict(chain.stages), dict(chain.models), {}
    if recipe.language != "any":
        detector = load_detector(stored["language"].path if stored else None)
        usual[recipe.language] = {"language/score": detector.min_score(recipe.language)}
    cascade = electra = None
    if models:
        scorers, cascade = load_scorers(models, recipe)
        profiles.setdefault(scorers.language, scorers.profile)
        electra_limit = {"quality/electra": cascade.threshold} if cascade else {}
        usual[scorers.language] = usual.get(scorers.language, {}) | scorers.limits | electra_limit
        stored["scorers"] = Stored(str(models), folder_checksum(models))
        electra = cascade and electra_stage(recipe, replace(stored["scorers"], path=str(models / "electra")), cascade)
    refuse_missing_models(recipe, has_scorers=bool(models), has_electra=bool(cascade))
    if recipe.edit.c4_lines:
        stages["lines"] = CleanLines(_words_only(profiles), recipe.edit.min_line_words)
    stages["measure"] = Measure(_words_only(profiles), recipe.dedup.ngram if recipe.dedup.enabled else None)
    if models:
        stages["score"] = Score(stored["scorers"])
    policy = Policy(recipe.language, _limits(recipe, profiles, usual), cascade)
    return Chain(chain.extract, stages, electra, policy, stored)


def _extractor(recipe: Recipe) -> Extract:
    if recipe.extract.extractor == "trafilatura" and not find_spec("trafilatura"):
        raise UsageError("extract.extractor is 'trafilatura', which is not installed. Run: pip install trafilatura")
    screens = recipe.extract.screen and recipe.language != "any"
    return Extract(recipe.extract.extractor, recipe.language if screens else None)


def _words_only(profiles: Mapping[str, Profile]) -> dict[str, Profile]:
    """Measures do not depend on limits."""
    return {language: replace(profile, limits={}) for language, profile in profiles.items()}


def _limits(
    recipe: Recipe, profiles: Mapping[str, Profile], usual: Mapping[str, Mapping[str, float]]
) -> dict[str, dict[str, float]]:
    """`usual` has the limits that come from the detector and the scorers, by language."""
    tables = {}
    for language in sorted({OTHERS, *profiles, *usual}):
        known = {**profiles.get(language, neutral_profile()).limits, **usual.get(language, {})}
        asked = {rule.name: limit for rule in RULES if (limit := recipe.rules.get(rule.name, False)) is not False}
        limits = {name: known.get(name) if limit is True else limit for name, limit in asked.items()}
        tables[language] = {name: float(limit) for name, limit in limits.items() if limit is not None}
    return tables


def judge_texts(texts: Sequence[str], recipe: Recipe, models: Path | None) -> pa.Table:
    """The rows that a build would give for these texts, without dedup and without Beam."""
    chain = chain_for(recipe, models)
    rows = pa.RecordBatch.from_pylist([{"text": text} for text in texts], EXTRACTED)
    batch = {name: rows[name] for name in rows.schema.names}
    for stage in chain.stages.values():
        batch |= stage(batch)
    if chain.electra:
        from ..models.electra import ElectraClassifier

        batch |= chain.electra(batch, ElectraClassifier.load(Path(chain.electra.model.path)))
    return judged_table(batch, chain.policy, [None] * len(texts))
