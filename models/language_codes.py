"""One spelling for each language: ISO 639-1 where there is one, else ISO 639-3."""

import difflib
import re
from functools import lru_cache

from ..corpus.errors import UsageError

ANY = "any"
UNDETERMINED = "und"

# Detectors disagree on whether to name a macrolanguage or its standard member, so both get one code.
_STANDARD_MEMBERS = {
    "als": "sq", "arb": "ar", "ayr": "ay", "azj": "az", "cmn": "zh", "ekk": "et", "fil": "tl", "gaz": "om",
    "gug": "gn", "ike": "iu", "khk": "mn", "kmr": "ku", "lvs": "lv", "nb": "no", "npi": "ne", "ory": "or",
    "pbt": "ps", "pes": "fa", "plt": "mg", "swh": "sw", "tw": "ak", "uzn": "uz", "ydd": "yi", "zsm": "ms",
}  # fmt: skip
_WITHDRAWN = {"bh": "bho", "in": "id", "iw": "he", "ji": "yi", "jw": "jv", "mo": "ro", "mol": "ro", "sh": "hbs"}


def language_code(given: str) -> str:
    """Our spelling of an ISO 639 code that a user typed, or `any`."""
    typed = given.strip().lower()
    if code := ANY if typed == ANY else _standard_code(typed):
        return code
    raise UsageError(
        f"{given!r} is not a language code.{_suggestion(typed)} "
        "Give an ISO 639-1 or 639-3 code, such as is or isl, or any for every language."
    )


@lru_cache(maxsize=4096)
def label_code(label: str) -> str:
    """Our spelling of a detector's label, such as `iw`, `zh-Hant` or `isl_Latn`. One outside ISO 639 stays."""
    language = _first_part(label.lower())
    return _standard_code(language) or language


def _first_part(tag: str) -> str:
    return re.split(r"[-_]", tag, maxsplit=1)[0]


def _standard_code(code: str) -> str | None:
    if code in _WITHDRAWN:
        return _WITHDRAWN[code]
    import iso639  # reads 2 MB of tables

    if not iso639.is_language(code, ("pt1", "pt2b", "pt3")):
        return None
    language = iso639.Lang(code)
    shortest = language.pt1 or language.pt3 or code
    return _STANDARD_MEMBERS.get(shortest) or _WITHDRAWN.get(shortest, shortest)


def _suggestion(typed: str) -> str:
    import iso639

    names = {language.name.lower(): language for language in iso639.iter_langs() if language.pt3}
    # A slip of the finger most likely meant a widely written language, and those have two-letter codes.
    common = {key: each for name, each in names.items() if each.pt1 for key in (name, each.pt1, each.pt3)}
    if code := _standard_code(_first_part(typed)):
        return f" Did you mean {code}?"
    close = difflib.get_close_matches(typed, common, n=1, cutoff=0.5)
    nearest = names.get(typed) or (common[close[0]] if close else None)
    return f" Did you mean {_standard_code(nearest.pt3)} ({nearest.name})?" if nearest else ""
