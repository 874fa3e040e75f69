"""manifest.json: the files that are the corpus, and everything that went into them."""

import json
from typing import Any

from pydantic import BaseModel, ValidationError

from .errors import UsageError
from .ledger import Ledger
from .places import Place
from .units import Unit

FORMAT_VERSION = 1


class PublishedFile(BaseModel):
    path: str  # within the corpus folder
    rows: int
    size: int
    sha256: str


class PublishedShard(BaseModel):
    """What became of one unit of an input. `name` changes whenever its rows do."""

    number: int  # units are in the order in which the corpus gained them
    name: str
    unit: Unit
    key: str  # names the unit's staged files, wherever its input is moved
    staged: dict[str, str]  # stage -> file name
    input_checksum: str | None  # of the whole input, on its first unit
    ledger: Ledger
    clean: PublishedFile | None = None
    dirty: PublishedFile | None = None
    copies: PublishedFile | None = None

    @property
    def files(self) -> list[PublishedFile]:
        return [file for file in (self.clean, self.dirty, self.copies) if file]


class Provenance(BaseModel):
    """What is known of a build before it runs. An equal `fingerprint` means that there is nothing to do."""

    versions: dict[str, str]
    language: str
    recipe_name: str
    recipe: dict[str, Any]
    recipe_file: dict[str, Any]  # what the named recipe itself said
    overrides: dict[str, Any]
    removed: list[str]  # inputs that the stored folders and globs no longer bring in
    limits: dict[str, dict[str, float]]
    model_digests: dict[str, str]
    fingerprint: str


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    counts: Ledger
    files: list[PublishedFile]
    inputs: dict[str, str]  # path -> XXH3-128 of the file, or of a remote one's name and stamp
    unreadable: dict[str, str]  # input -> cause; tried again by the next build
    build: Provenance
    shards: list[PublishedShard]

    def as_json(self) -> str:
        """Not pydantic's own, which refuses a file name that is not UTF-8."""
        return json.dumps(self.model_dump(), indent=1)


def read_manifest(path: Place) -> Manifest:
    try:
        stored = json.loads(path.read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise UsageError(f"{path} was written by a newer crawlsift. Upgrade to build into this corpus.")
        return Manifest.model_validate(stored)
    except (ValidationError, ValueError, KeyError, TypeError) as error:
        raise UsageError(f"{path} is not a crawlsift manifest. Restore it, or choose another --output.") from error
