"""What training reads, and a digest that tells when it has changed."""

from collections.abc import Iterator
from pathlib import Path

from ..corpus.errors import UsageError
from ..corpus.files import checksum, folder_checksum, name_for
from ..corpus.folder import CorpusFolder
from ..corpus.training_text import read_labels, read_texts
from ..models.electra_settings import RUNNING_SETTINGS
from ..models.passages import digest_texts
from .recipe import Recipe, flatten


def pretraining_texts(source: str) -> Iterator[str]:
    """The clean documents of a corpus that crawlsift built, or any text that could be curated text."""
    manifest = CorpusFolder(Path(source)).manifest() if Path(source).is_dir() else None
    if not manifest:
        return read_texts(source)
    files = sorted(file.path for file in manifest.files if file.path.startswith("clean/"))
    return (text for path in files for text in read_texts(Path(source, path)))


def lessons_digest(recipe: Recipe) -> str:
    """Files count by their content, so that moving one trains nothing and editing one does."""
    # Only settings that the user changed count, so a later release's defaults do not train again.
    tables = recipe.model_dump(
        include={"train", "electra"}, exclude={"electra": RUNNING_SETTINGS}, exclude_defaults=True
    )
    settings = {key: _content(key, value) for key, value in flatten(tables)}
    if (source := recipe.electra.pretrain_on) and Path(source).resolve() == Path(recipe.output or "").resolve():
        raise UsageError("electra.pretrain_on names the output, which would change what it learned from. Name a copy.")
    labels = read_labels(recipe.labels) if recipe.labels else []
    return name_for(digest_texts(read_texts(recipe.curated or "")), labels, settings)


def _content(key: str, value: object) -> object:
    path = Path(str(value))
    if key == "electra.pretrain_on":
        return digest_texts(pretraining_texts(str(value)))
    if key in ("train.sentencepiece", "train.kenlm") or (key == "electra.start_from" and path.is_absolute()):
        if not path.exists():
            raise UsageError(f"{key}: {path} does not exist.")
        return folder_checksum(path) if path.is_dir() else checksum(path)
    return value
