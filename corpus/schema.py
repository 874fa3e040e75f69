"""The columns of a corpus. Both partitions and every recipe share them."""

import pyarrow as pa

COUNTS = ("characters", "words", "lines", "long_lines", "sentences", "stop_words", "curly_brackets", "lorem_ipsums")
MEASURES = (
    *COUNTS,
    "mean_word_length",
    "letter_word_share",
    "stop_word_share",
    "hashes_per_word",
    "ellipses_per_word",
    "newlines_per_word",
    "bullet_line_share",
    "ellipsis_line_share",
    "punctuated_line_share",
    "short_line_share",
    "repeated_line_share",
    "repeated_line_character_share",
    "repeated_paragraph_share",
    "repeated_paragraph_character_share",
    *(f"top_{size}gram_share" for size in range(2, 5)),
    *(f"repeated_{size}gram_share" for size in range(5, 11)),
)

_SPAN = [("start", pa.int64()), ("end", pa.int64())]
ORIGIN = pa.schema(
    [
        ("id", pa.string()),
        ("url", pa.string()),
        ("date", pa.string()),
        ("source", pa.string()),
        ("offset", pa.int64()),
        ("truncated", pa.bool_()),
    ]
)
SCHEMA = pa.schema(
    [
        *(ORIGIN.field(name) for name in ("id", "url", "date")),
        ("text", pa.string()),
        ("language", pa.string()),
        ("reasons", pa.list_(pa.string())),
        ("duplicate_of", pa.string()),
        ("similarity", pa.float64()),
        ("duplicate_source", pa.string()),
        ("duplicate_offset", pa.int64()),
        *(ORIGIN.field(name) for name in ("source", "offset", "truncated")),
        ("matches", pa.list_(pa.struct([("rule", pa.string()), ("name", pa.string()), *_SPAN]))),
        ("blocked_by", pa.string()),
        ("language_score", pa.float64()),
        ("foreign_share", pa.float64()),
        ("duplicate_lines", pa.int64()),
        *((name, pa.int64() if name in COUNTS else pa.float64()) for name in MEASURES),
        ("perplexity", pa.float64()),
        ("perplexity_bucket", pa.string()),
        ("quality_score", pa.float64()),
        ("bad_spans", pa.list_(pa.struct(_SPAN))),
        ("electra_score", pa.float64()),
    ]
)
NUMBERS = ("language_score", "foreign_share", *MEASURES, "perplexity", "quality_score", "electra_score")
# A side table, so that a later crawl's copies leave a released file as it is.
COPIES = pa.schema([*(ORIGIN.field(name) for name in ("id", "source", "offset")), ("duplicates", pa.int64())])
TABLES = {"clean": SCHEMA, "dirty": SCHEMA, "copies": COPIES}  # by folder
