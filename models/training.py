"""Trains the CPU scorers from curated text, with crawl text and labels where there are some."""

import math
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..corpus.errors import UsageError
from ..corpus.training_text import Labelled
from ..text.profile import Profile
from .bundle import CARD_FILE, NGRAMS_FILE, TOKENIZER_FILE, Card, write_bundle
from .calibration import FEWEST_CRAWLED, FEWEST_OF_A_CLASS, limit_from_labels, limit_without_labels
from .combined import Combined
from .combined_training import Example, with_labels, without_labels
from .features import Features, Reader
from .grammar import train_grammar
from .kneser_ney import write_arpa
from .passages import bad_characters, hold_out, sample_crawl, sample_passages
from .perplexity import NgramModel, piece_names, train_tokenizer
from .profiling import derive_profile
from .train_settings import Normaliser, ScorerSettings
from .words import split_words

Report = Callable[[str], None]
SCORE_LIMIT = 0.5
_BUCKET_QUANTILES = (0.3, 0.6)  # CCNet's


@dataclass(frozen=True)
class Trained:
    combined: Combined
    unaided: Combined  # as it was before any labels corrected it
    limits: dict[str, float]
    buckets: tuple[float, float]
    out_of_fold_scores: np.ndarray  # `quality_score` of each labelled document, from a model fitted without it


@dataclass(frozen=True)
class Groundwork:
    """All that comes from the curated text alone."""

    reader: Reader
    normaliser: Normaliser
    profile: Profile
    unseen: list[Features]  # of curated passages, by an n-gram model that had not met them
    characters: int

    def crawled(self, texts: Iterable[str]) -> list[Features]:
        return _all_features(sample_crawl(texts), self.reader)

    def example(self, row: Labelled) -> Example | None:
        """None for a text without words."""
        [features] = self.reader.features([row.text])
        if features is None:
            return None
        is_bad = bad_characters(row)
        return Example(features, not row.label, np.array([is_bad[start:end].mean() for start, end in features.spans]))


def train_scorers(
    language: str,
    curated: Iterable[str],
    crawl: Sequence[str],
    labels: Sequence[Labelled],
    folder: Path,
    settings: ScorerSettings,
    report: Report,
) -> Trained:
    """Writes a bundle to `folder`. `crawl` and `labels` may each be empty."""
    check_labels(labels)
    groundwork = lay_groundwork(curated, folder, settings, report)
    report("Fitting the combined scorer")
    crawled = groundwork.crawled(crawl)
    trained = learn(groundwork, crawled, [groundwork.example(row) for row in labels])
    save(language, groundwork, trained, folder, crawl_documents=len(crawled), labelled_documents=len(labels))
    if len(crawled) >= FEWEST_CRAWLED:
        share = len(_kept(trained.combined, crawled)) / len(crawled)
        report(f"The combined scorer keeps {share:.0%} of the crawl sample.")
    elif not labels:
        report(f"The limits fit only text like the curated text. {FEWEST_CRAWLED} crawled documents would adapt them.")
    return trained


def check_labels(labels: Sequence[Labelled]) -> None:
    if len(found := {row.label for row in labels}) == 1:
        raise UsageError(f"Every label is {found.pop()}. Label some good (1) and some bad (0) documents, or none.")


def lay_groundwork(curated: Iterable[str], folder: Path, settings: ScorerSettings, report: Report) -> Groundwork:
    """Writes the tokenizer and the n-gram model to `folder`."""
    if bool(settings.sentencepiece) != bool(settings.kenlm):
        raise UsageError("train.sentencepiece and train.kenlm belong together. Give both files, or neither.")
    report("Reading the curated text")
    passages = sample_passages(curated, settings.max_characters)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / CARD_FILE).unlink(missing_ok=True)
    normaliser = settings.normaliser if settings.kenlm else "crawlsift"
    # Calibration needs text that the models have not met, so a first pair of models goes without some.
    seen, held = hold_out(passages)
    if settings.kenlm:
        report("Loading the given tokenizer and n-gram model")
        first = final = _adopt_ngrams(held, folder, settings)
    else:
        first, final = _train_ngrams(seen, held, folder, settings, report)
    report("Deriving the grammar and the language profile")
    unseen = _all_features(held, Reader(first, train_grammar(seen)))
    reader = Reader(final, train_grammar(passages))
    return Groundwork(reader, normaliser, derive_profile(passages), unseen, sum(map(len, passages)))


def learn(groundwork: Groundwork, crawled: Sequence[Features], labelled: Sequence[Example | None]) -> Trained:
    examples = [example for example in labelled if example]
    combined = unaided = without_labels(groundwork.unseen, crawled)
    scores = np.zeros(len(labelled))
    if examples:
        combined, scores[[example is not None for example in labelled]] = with_labels(
            combined, examples, groundwork.unseen
        )
    ordinary = crawled if len(crawled) >= FEWEST_CRAWLED else groundwork.unseen
    head, middle = np.quantile([features.perplexity for features in ordinary], _BUCKET_QUANTILES).tolist()
    perplexity = _perplexity_limit(groundwork.unseen, _kept(combined, crawled), examples)
    limits = {"quality/score": SCORE_LIMIT, "quality/perplexity": perplexity}
    return Trained(combined, unaided, limits, (head, middle), scores)


def save(language: str, groundwork: Groundwork, trained: Trained, folder: Path, **counts: int) -> None:
    card = Card(
        language=language,
        normaliser=groundwork.normaliser,
        learned_from={"curated_characters": groundwork.characters, **counts},
        limits=trained.limits,
        buckets=trained.buckets,
        stop_words=groundwork.profile.stop_words,
        rule_limits=groundwork.profile.limits,
        grammar_size=len(groundwork.reader.grammar),
        window_weights=trained.combined.windows.tolist(),
        document_weights=trained.combined.document.tolist(),
    )
    write_bundle(folder, card, trained.combined.grams, groundwork.reader.grammar)


def _train_ngrams(
    seen: list[str], held: list[str], folder: Path, settings: ScorerSettings, report: Report
) -> tuple[NgramModel, NgramModel]:
    report("Training the tokenizer")
    tokenizer = train_tokenizer((split_words(text).spaced for text in seen), settings.vocabulary)
    (folder / TOKENIZER_FILE).write_bytes(tokenizer.serialized_model_proto())
    report("Estimating the n-gram model")
    sentences = [tokenizer.encode(split_words(text).spaced, return_type="numpy") for text in seen + held]

    def estimate(count: int) -> NgramModel:
        write_arpa(sentences[:count], piece_names(tokenizer), settings.order, folder / NGRAMS_FILE)
        return NgramModel(folder / TOKENIZER_FILE, folder / NGRAMS_FILE, "crawlsift")

    return estimate(len(seen)), estimate(len(sentences))


def _adopt_ngrams(held: list[str], folder: Path, settings: ScorerSettings) -> NgramModel:
    tokenizer, ngrams = Path(settings.sentencepiece or "").expanduser(), Path(settings.kenlm or "").expanduser()
    model = NgramModel(tokenizer, ngrams, settings.normaliser)
    if (known := np.mean([model.knows(text, split_words(text)) for text in held])) < 0.8:
        raise UsageError(
            f"{ngrams} knows only {known:.0%} of the pieces that {tokenizer} makes of the curated text. "
            "Give the pair that was trained together, and set train.normaliser to the form of text that it expects."
        )
    for source, name in (tokenizer, TOKENIZER_FILE), (ngrams, NGRAMS_FILE):
        if source.resolve() != (folder / name).resolve():
            shutil.copyfile(source, folder / name)
    return model


def _all_features(passages: Sequence[str], reader: Reader) -> list[Features]:
    return [found for text in passages for found in reader.features([text]) if found]


def _kept(combined: Combined, texts: Sequence[Features]) -> list[Features]:
    return [features for features in texts if combined.judge(features)[0] >= SCORE_LIMIT]


def _perplexity_limit(unseen: Sequence[Features], kept: Sequence[Features], examples: Sequence[Example]) -> float:
    """Without enough labels, it passes curated text and most of what the combined scorer keeps of the crawl."""
    is_good = np.array([not example.is_bad for example in examples], bool)
    if min(is_good.sum(), (~is_good).sum()) >= FEWEST_OF_A_CLASS:
        return math.exp(limit_from_labels(_log_perplexities([each.features for each in examples]), is_good, blur=0.1))
    limit = math.exp(limit_without_labels(_log_perplexities(unseen), np.empty(0), least_spread=0.2))
    return max(limit, float(np.quantile([features.perplexity for features in kept], 0.9))) if kept else limit


def _log_perplexities(texts: Sequence[Features]) -> np.ndarray:
    return np.log([features.perplexity for features in texts])
