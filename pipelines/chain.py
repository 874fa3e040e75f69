"""From a recipe to the stages and the policy that carry it out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path

import pyarrow as pa

from ..corpus.errors import UsageError
from ..corpus.files import checksum, folder_checksum
from ..corpus.schema import MEASURES
from ..models.language import fetch_model, load_detector
from ..text.profile import Profile, shipped_profiles
from ..text.rules import OTHERS, RULES
from ..transforms.electra_stage import AskElectra
from ..transforms.extraction import EXTRACTED, Extract
from ..transforms.policy import Policy
from ..transforms.scrubbing import Scrub
from ..transforms.shards import staged_name
from ..transforms.stages import CleanLines, Identify, LineWindows, Measure, Score, Stage, Stored
from ..transforms.verdicts import Judge, corpus_rows
from .limits import limits_by_language, tail_limit
from .lists import searching_stages
from .recipe import Recipe
from .scoring import electra_stage, load_scorers, refuse_missing_models


@dataclass(frozen=True)
class Chain:
    """The stages in their order. Later stages read the text and language that `edits` and `line_windows` write."""

    extract: Extract
    edits: dict[str, Stage]
    policy: Policy
    models: dict[str, Stored]
    line_windows: LineWindows | None = None
    measures: dict[str, Stage] = field(default_factory=dict)
    electra: AskElectra | None = None
    judge: Judge | None = None

    @property
    def document_stages(self) -> list[Stage]:
        """For text that has not been through `extract`."""
        return [self.extract.scrub, *self.edits.values(), *self.measures.values()]

    def staged_names(self, key: str) -> dict[str, str]:
        """A file's name covers its own stage and the stages that it reads, and no others."""
        names, text = {}, key
        for title, stage in {"extract": self.extract, **self.edits, "repeats": self.line_windows}.items():
            if stage:
                text = names[title] = staged_name(title, text, stage)
        names |= {title: staged_name(title, text, stage) for title, stage in self.measures.items()}
        if self.electra:
            names["electra"] = staged_name("electra", names["score"], self.electra)
        if self.judge:
            names["judge"] = staged_name("judge", names, self.judge)
        return names


def text_chain(recipe: Recipe) -> Chain:
    """Only the stages that find a document's text and language, which is what training needs."""
    path = fetch_model(recipe.language_model) if recipe.language_model else None
    if recipe.language != "any" and not load_detector(path).knows(recipe.language):
        raise UsageError(
            f"{recipe.language_model or 'The built-in detector'} does not know the language '{recipe.language}'. "
            "Give a fastText model that does with --language-model, or use --language any."
        )
    model = Stored(path, checksum(Path(path))) if path else None
    edits: dict[str, Stage] = {"language": Identify(model, recipe.edit.drop_foreign_lines)}
    return Chain(_extractor(recipe), edits, Policy(recipe.language, {OTHERS: {}}), {"language": model} if model else {})


def chain_for(recipe: Recipe, models: Path | None) -> Chain:
    """Loads and checks the models, so that a wrong one is refused before any work."""
    chain, profiles = text_chain(recipe), dict(sorted(shipped_profiles().items()))
    stored, usual = dict(chain.models), {}
    if recipe.language != "any":
        detector = load_detector(stored["language"].path if stored else None)
        usual[recipe.language] = {"language/score": detector.min_score(recipe.language)}
    cascade = electra = None
    if models:
        scorers, cascade = load_scorers(models, recipe)
        profiles.setdefault(scorers.language, scorers.profile)
        electra_limits = cascade.limits if cascade else {}
        usual[scorers.language] = usual.get(scorers.language, {}) | scorers.limits | tail_limit(models) | electra_limits
        stored["scorers"] = Stored(str(models), folder_checksum(models))
        electra = cascade and electra_stage(recipe, replace(stored["scorers"], path=str(models / "electra")), cascade)
    refuse_missing_models(recipe, has_scorers=bool(models), has_electra=bool(cascade))
    policy = Policy(recipe.language, limits_by_language(recipe, profiles, usual), cascade)
    windows = LineWindows(recipe.dedup.lines, recipe.dedup.lines_ignore) if recipe.dedup.lines else None
    edits, measures = _stages(recipe, chain.edits, _words_only(profiles), policy, stored)
    searches, lists = searching_stages(recipe)
    return Chain(chain.extract, edits, policy, stored | lists, windows, measures | searches, electra, Judge(policy))


def _stages(
    recipe: Recipe, edits: dict[str, Stage], profiles: dict[str, Profile], policy: Policy, models: dict[str, Stored]
) -> tuple[dict[str, Stage], dict[str, Stage]]:
    """Without `measure_all`, a stage runs only if a rule, an edit or a model needs it."""
    limited = {name for limits in policy.limits.values() for name in limits}
    measured = recipe.measure_all or any(rule.name in limited and rule.measure in MEASURES for rule in RULES)
    identified = measured or limited or models or recipe.language != "any"
    if recipe.edit.c4_lines:
        edits = edits | {"lines": CleanLines(profiles, recipe.edit.min_line_words, recipe.edit.whole_sentences)}
    elif not (identified or recipe.edit.drop_foreign_lines):
        edits = {}
    measures: dict[str, Stage] = {}
    if measured or recipe.dedup.enabled:
        ngram = recipe.dedup.ngram if recipe.dedup.enabled else None
        gopher_first = recipe.edit.c4_lines and not recipe.dedup.lines
        measures["measure"] = Measure(profiles if measured else None, ngram, gopher_first, recipe.quoted_endings)
    if "scorers" in models:
        measures["score"] = Score(models["scorers"])
    return edits, measures


def _extractor(recipe: Recipe) -> Extract:
    if recipe.extract.extractor == "trafilatura" and not find_spec("trafilatura"):
        raise UsageError("extract.extractor is 'trafilatura', which is not installed. Run: pip install trafilatura")
    screens = recipe.extract.screen and recipe.language != "any"
    return Extract(
        recipe.extract.extractor,
        screen_for=recipe.language if screens else None,
        opt_outs=recipe.extract.opt_outs,
        scrub=Scrub(recipe.edit.mask, recipe.edit.repair_mojibake),
        with_code=bool(recipe.match.queries),
    )


def _words_only(profiles: Mapping[str, Profile]) -> dict[str, Profile]:
    """Measures do not depend on limits."""
    return {language: replace(profile, limits={}) for language, profile in profiles.items()}


def judge_texts(texts: Sequence[str], recipe: Recipe, models: Path | None) -> pa.Table:
    """The rows that a build would give for these texts, without dedup and without Beam."""
    chain = chain_for(recipe, models)
    rows = pa.RecordBatch.from_pylist([{"text": text} for text in texts], EXTRACTED)
    batch = {name: rows[name] for name in rows.schema.names}
    for stage in chain.document_stages:
        batch |= stage(batch)
    if chain.electra:
        batch |= chain.electra(batch, chain.electra.load())
    return corpus_rows({**batch, **Judge(chain.policy)(batch)})
