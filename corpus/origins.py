"""Ids, dates and strings in the one form that every reader gives them."""

import re
from datetime import UTC, datetime
from pathlib import PurePath

import xxhash

_ISO_DATE = re.compile(r"\d{4}(-\d\d(-\d\d(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?)?)?", re.ASCII)
_SURROGATE = re.compile("[\ud800-\udfff]")


def derived_id(content: bytes | memoryview, source: str, offset: int) -> str:
    """An id for a record without one. Content comes first, so that ids sort alike however records are arranged."""
    place = f"{PurePath(source).name}:{offset}".encode()
    return f"{xxhash.xxh3_64_hexdigest(content)}-{xxhash.xxh3_64_hexdigest(place)[:12]}"


def iso_date(value: object) -> str | None:
    """ISO 8601 text for a date as archives and tables write it, or None if it is not one."""
    if not isinstance(value, str):
        return None
    if _ISO_DATE.fullmatch(value):
        return value
    if len(value) == 14 and value.isdecimal():  # ARC
        value = f"{value[:8]}T{value[8:]}Z"
    try:
        return datetime.fromisoformat(value.strip().replace("/", "-")).isoformat().replace("+00:00", "Z")
    except ValueError:
        return None


def instant(date: str | None) -> float:
    """Seconds since 1970 for what `iso_date` gives. A missing date is older than any, and one without a zone is UTC."""
    try:
        moment = datetime.fromisoformat(date + "0000-01-01"[len(date) :] if date else "")
    except ValueError:
        return float("-inf")
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def without_surrogates(text: str) -> str:
    """JSON escapes and file names can hold half a surrogate pair, which neither Arrow nor Beam can encode."""
    if text.isascii():
        return text
    try:
        text.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text
