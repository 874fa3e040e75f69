"""What the rules need to know about a language."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).with_name("profiles")


@dataclass(frozen=True)
class Profile:
    stop_words: tuple[str, ...] = ()
    limits: dict[str, float] = field(default_factory=dict)  # by rule name; a rule without a limit is not applied
    boilerplate: tuple[str, ...] = ()  # lower-case phrases for which C4 drops a line


def _read(name: str) -> Profile:
    stored = tomllib.loads((_FOLDER / f"{name}.toml").read_text("utf-8"))
    return Profile(tuple(stored.get("stop_words", ())), stored["limits"], tuple(stored.get("boilerplate", ())))


@cache
def neutral_profile() -> Profile:
    """For a language without a profile: no words, and only limits that ordinary text passes in any script."""
    return _read("neutral")


@cache
def shipped_profiles() -> dict[str, Profile]:
    """By language code. A limit that a profile does not state is the neutral one."""
    stated = {path.stem: _read(path.stem) for path in _FOLDER.glob("*.toml") if path.stem != "neutral"}
    neutral = neutral_profile().limits
    return {code: Profile(own.stop_words, neutral | own.limits, own.boilerplate) for code, own in stated.items()}
