"""The rules that turn measures into reasons. A rule is a row of data."""

from dataclasses import dataclass
from typing import Literal

OTHERS = "*"  # the key of the limits for every language that has none of its own


@dataclass(frozen=True)
class Rule:
    """A document gets the reason `name` unless its `measure` is at least, or at most, the rule's limit."""

    name: str
    measure: str
    keeps: Literal["at_least", "at_most"]


RULES = (
    Rule("language/score", "language_score", "at_least"),
    Rule("language/foreign_lines", "foreign_share", "at_most"),
    Rule("length/few_characters", "characters", "at_least"),
    Rule("length/many_characters", "characters", "at_most"),
    Rule("length/few_long_lines", "long_lines", "at_least"),
    Rule("length/few_words", "words", "at_least"),
    Rule("length/many_words", "words", "at_most"),
    Rule("length/few_sentences", "sentences", "at_least"),
    Rule("words/short", "mean_word_length", "at_least"),
    Rule("words/long", "mean_word_length", "at_most"),
    Rule("words/few_letters", "letter_word_share", "at_least"),
    Rule("words/few_stop_words", "stop_words", "at_least"),
    Rule("words/lorem_ipsum", "lorem_ipsums", "at_most"),
    Rule("symbols/hashes", "hashes_per_word", "at_most"),
    Rule("symbols/ellipses", "ellipses_per_word", "at_most"),
    Rule("symbols/curly_brackets", "curly_brackets", "at_most"),
    Rule("lines/bullets", "bullet_line_share", "at_most"),
    Rule("lines/ellipses", "ellipsis_line_share", "at_most"),
    Rule("lines/unpunctuated", "punctuated_line_share", "at_least"),
    Rule("lines/short", "short_line_share", "at_most"),
    Rule("lines/list", "newlines_per_word", "at_most"),
    Rule("repetition/lines", "repeated_line_share", "at_most"),
    Rule("repetition/line_characters", "repeated_line_character_share", "at_most"),
    Rule("repetition/paragraphs", "repeated_paragraph_share", "at_most"),
    Rule("repetition/paragraph_characters", "repeated_paragraph_character_share", "at_most"),
    *(Rule(f"repetition/top_{size}gram", f"top_{size}gram_share", "at_most") for size in range(2, 5)),
    *(Rule(f"repetition/{size}grams", f"repeated_{size}gram_share", "at_most") for size in range(5, 11)),
    Rule("perplexity/tail", "perplexity", "at_most"),
    Rule("quality/score", "quality_score", "at_least"),
    Rule("quality/perplexity", "perplexity", "at_most"),
    Rule("quality/electra", "electra_score", "at_least"),
    Rule("quality/sampling", "sampling_exponent", "at_least"),  # the policy derives it from the id and electra_score
)
