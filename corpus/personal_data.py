"""What an e-mail address, an IP address, a phone number, an IBAN and an identity number look like.

Each function looks at one place in a text and reads a bounded stretch around it. It gives the span, or None.
"""

import ipaddress
import re
from itertools import cycle

Span = tuple[int, int]

# Not \w, which would take in the sentence around an address in a script without spaces.
_LETTER = "A-Za-zÀ-ÖØ-öø-ԯḀ-ỿ"
_AT = r"[@＠]|%40|[\[({](?:at|ät|att|hjá|hja|@)[\])}] ?"
_DOT = r"(?:\.|%2e| ?[\[({](?:dot|punktur|punkt|\.)[\])}] ?)"
_FILE_TYPES = "png|jpe?g|gif|svg|webp|avif|ico|bmp|tiff?|heic|pdf|css|js|json|html?|php|txt|mp[34]|service"
_DOMAIN = re.compile(
    rf"(?:{_AT})(?!v?\d+\.\d+\.\d+(?!\d|\.[a-z]))(?:[{_LETTER}\d-]{{1,63}}+{_DOT}){{1,8}}"
    rf"(?!(?:{_FILE_TYPES})\b)(?:xn--[a-z\d-]{{2,59}}|[{_LETTER}]{{2,24}}+)",
    re.IGNORECASE,
)
# Tokenised text has spaces around the sign, but so does `x @ self.weight`.
_SPACED_DOMAIN = re.compile(r"@ (?:[a-z\d-]{2,63}\.){1,4}(?:[a-z]{2}|com|org|net|edu|gov|eus)(?![\w(])", re.ASCII)
_MAILBOX_BACKWARDS = re.compile(rf"[{_LETTER}\d_.%+'-]*[{_LETTER}\d_]")

_OCTET = r"(?:0|[1-9]\d{0,2})"
_IPV4 = re.compile(rf"(?<![A-Za-z\d])(?<!\d\.){_OCTET}(?:\.{_OCTET}){{3}}(?![A-Za-z\d]|\.\d)", re.ASCII)
_IPV6 = re.compile(r"(?<![A-Za-z\d])[\da-f]{4}(?::[\da-f]{0,4}){2,7}(?<![^:]:)(?![A-Za-z\d])", re.ASCII | re.IGNORECASE)
_THEN = r"(?: number| nr| is| to| er| on)?[\s.:=\"'(]*\Z"
_VERSION = re.compile(
    rf"(?:\b(?:v|ver|versi[oó]\w*|[uú]tg[aá]f\w*|bertsio\w*)|(?:[a-z]version|(?:chrome|edg|opr)/)){_THEN}",
    re.IGNORECASE,
)
_NUMBERED = re.compile(
    rf"(?:\b(?:rev|build|release|firmware|update|patch|section|chapter|gr|grein|kafl[ai]|punkt)|§|[=>~]=){_THEN}",
    re.IGNORECASE,
)
_THOUSANDS = re.compile(r"\d{1,3}(?:[.\s]\d{3})+")
_CURRENCY = r"[$€£]|\b(?:kr|krón\w+|isk|eur|euro\w*|usd)\b"
_PRICE_BEFORE = re.compile(rf"(?:{_CURRENCY})\.?\s?\Z", re.IGNORECASE)
_PRICE_AFTER = re.compile(rf"(?:,\d\d|[,.]-)?\s?(?:{_CURRENCY})|[,.]-", re.IGNORECASE)
_NETWORK = re.compile(r"\bip|\bdns|addr|aadress|vistf|helbide|server|host|ping|proxy|client|://\Z|@\Z", re.IGNORECASE)

_GAP = r"[ \xa0\u2009\u202f.\-‐‑–/()]"
_PHONE = re.compile(
    rf"(?:\+ ?\(?|%2[Bb]|(?<![0-9A-Za-z_/-])(?<!\d\.)00 ?)(?P<number>[1-9](?:{_GAP}{{0,3}}[0-9]){{6,17}})"
)
_DIGITS = re.compile(r"[0-9]+")
_AMOUNT = re.compile(r"\d+\.\d+|\d{1,3}(?:\.\d{3})+|\d{1,3}(?:\s000)+|\d{1,4}([./-])\d\d?\1\d{1,4}")

_COUNTRIES_BY_IBAN_LENGTH = {
    15: "NO",
    16: "BE",
    18: "DK FI FK FO GL NL SD",
    19: "MK SI",
    20: "AT BA EE KZ LT LU MN XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ OM SO TL",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "LY PT ST",
    26: "IS TR",
    27: "BI DJ FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU YE",
    31: "MT SC",
    32: "LC",
    33: "RU",
}
_IBAN_LENGTHS = {code: length for length, codes in _COUNTRIES_BY_IBAN_LENGTH.items() for code in codes.split()}

_ALONE = r"(?<!\d)(?<!\d\.)(?<![\da-f]{2}\d[a-f])(?:%s)(?!\d|[a-f][\da-f]{3}|\.\d{1,3}(?!\d))"
_MONTH = "(?:0[1-9]|1[0-2])"
_KENNITALA = re.compile(_ALONE % rf"[0-7]\d{_MONTH}\d\d ?[-‐‑–\xa0]? ?\d{{3}}[089]", re.ASCII)
_ISIKUKOOD = re.compile(_ALONE % rf"[1-8]\d\d{_MONTH}[0-3]\d{{5}}", re.ASCII)


def email(text: str, at: int) -> Span | None:
    """`at` is where the at sign is, however it is spelled."""
    is_spaced = text[at - 1 : at] == " "
    if not (domain := (_SPACED_DOMAIN if is_spaced and text[at] not in "[({" else _DOMAIN).match(text, at)):
        return None
    end = at - is_spaced
    mailbox = _MAILBOX_BACKWARDS.match(text[max(end - 64, 0) : end][::-1])
    return (end - mailbox.end(), domain.end()) if mailbox else None


def ip(text: str, at: int) -> Span | None:
    if not (found := _IPV4.match(text, at) or _IPV6.match(text, at)):
        return None
    try:
        address = ipaddress.ip_address(found[0])
    except ValueError:
        return None
    if not address.is_global or address.is_multicast:
        return None
    return found.span() if address.version == 6 or _reads_as_address(text, found, address.packed) else None


def _reads_as_address(text: str, found: re.Match, parts: bytes) -> bool:
    """Versions, section numbers and prices have the same shape."""
    before = text[max(found.start() - 40, 0) : found.start()]
    if _VERSION.search(before) or _is_price(text, *found.span()):
        return False
    # One address in 4,000 has four small parts, and most versions do. Resolvers such as 8.8.4.4 repeat theirs.
    is_typical = (max(parts) >= 32 and any(parts[2:])) or (parts[0] == parts[1] and parts[2] == parts[3])
    return bool(_NETWORK.search(before)) or (is_typical and not (parts[0] < 32 and _NUMBERED.search(before)))


def _is_price(text: str, start: int, end: int) -> bool:
    currency = _PRICE_AFTER.match(text, end) or _PRICE_BEFORE.search(text, max(start - 12, 0), start)
    return bool(currency and _THOUSANDS.fullmatch(text, start, end))


def phone(text: str, at: int) -> Span | None:
    """The longest run of digit groups that is a number in use, or else that has a right length for its country."""
    if not (found := _PHONE.match(text, at)):
        return None
    import phonenumbers

    start, possible = found.start("number"), None
    groups = list(_DIGITS.finditer(text, start, found.end()))
    for end in (group.end() for group in reversed(groups) if not text[group.end() : group.end() + 1].isdecimal()):
        written = text[start:end]
        try:
            number = phonenumbers.parse("+" + "".join(_DIGITS.findall(written.replace("(0)", ""))))
        except phonenumbers.NumberParseException:
            continue
        if len(groups[0][0]) < len(str(number.country_code)) or _is_price(text, start, end):
            return None
        span = at - (text[at - 1 : at] == "(" and written.count(")") > written.count("(")), end
        if phonenumbers.is_valid_number(number):
            return span
        fits = phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE
        if fits and text[at] == "+" and len(str(number.national_number)) > 6 and not _AMOUNT.fullmatch(written):
            possible = possible or span
    return possible


def iban(text: str, at: int) -> Span | None:
    if not (length := _IBAN_LENGTHS.get(text[at : at + 2].upper())):
        return None
    pattern = re.compile(rf"[A-Za-z]{{2}}(?:[ \xa0\u202f.-]{{0,2}}[A-Za-z0-9]){{{length - 2}}}(?![0-9])")
    if not (found := pattern.match(text, at)):
        return None
    digits = [str(int(character, 36)) for character in found[0] if character.isalnum()]
    return found.span() if int("".join(digits[4:] + digits[:4])) % 97 == 1 else None


def identity(text: str, at: int) -> Span | None:
    """An Icelandic kennitala or an Estonian isikukood whose check digit is right."""
    if found := _KENNITALA.match(text, at):
        digits = [int(digit) for digit in found[0] if digit.isdecimal()]
        is_day = 1 <= int(found[0][:2]) % 40 <= 31  # a company's has 40 added
        return found.span() if is_day and _weighted(digits[:9], (3, 2, 7, 6, 5, 4, 3, 2, 1)) == 0 else None
    if found := _ISIKUKOOD.match(text, at):
        *digits, check = map(int, found[0])
        first, second = _weighted(digits, (1, 2, 3, 4, 5, 6, 7, 8, 9)), _weighted(digits, (3, 4, 5, 6, 7, 8, 9, 1, 2))
        return found.span() if check == (first if first < 10 else second % 10) else None
    return None


def _weighted(digits: list[int], weights: tuple[int, ...]) -> int:
    return sum(digit * weight for digit, weight in zip(digits, cycle(weights))) % 11
