"""`crawlsift export`: a corpus as clean and dirty training sets, of equal token counts if asked."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import apache_beam as beam
from apache_beam.pvalue import AsList

from ..corpus.errors import UsageError
from ..corpus.exports import SUMMARY_FILE, Format, arrow_index, set_writer
from ..corpus.files import checksum, name_for, write_text
from ..corpus.folder import PARTITIONS, CorpusFolder, refuse_foreign_folder
from ..corpus.manifest import Manifest
from ..corpus.places import Place, entries, place
from ..models.token_counts import fetch_tokenizer
from ..transforms.export import Choice, ExportSets, Written, is_among
from ..transforms.shipping import shipped
from ..transforms.stages import Stored
from . import terminal
from .running import Runner

_WORK = ".crawlsift-export"  # holds the mark by which an unfinished export is known too


def export(corpus: str, output: str, format: Format, choice: Choice, tokenizer: str | None, runner: Runner) -> None:
    source, target = CorpusFolder(place(corpus)), place(output)
    if source.root.is_file() or not (manifest := source.manifest()):
        raise UsageError(f"{corpus} has no manifest.json. Name the folder that `crawlsift build` wrote.")
    if not source.holds(*manifest.files):
        raise UsageError(f"{corpus} lacks files that its manifest lists. Build it again.")
    if f"{target}/".startswith(f"{source.root}/"):
        raise UsageError(f"{output} lies in the corpus, whose readers would take it for a part. Name another folder.")
    _check(choice, manifest, balances=bool(tokenizer))
    runner.check()
    if tokenizer:
        choice = replace(choice, tokenizer=Stored(str(file := fetch_tokenizer(tokenizer)), checksum(file)))
    files = sorted((file for file in manifest.files if file.path.startswith(PARTITIONS)), key=lambda file: -file.size)
    settings = {"corpus": name_for([file.sha256 for file in files]), "format": format, **asdict(choice)}
    settings["tokenizer"] = choice.tokenizer and {"name": tokenizer, "sha256": choice.tokenizer.digest}
    _claim(target, choice)
    choice = choice if runner.is_local else shipped(choice, target / _WORK)
    paths = [source.root / file.path for file in files]
    graph = partial(_graph, files=paths, choice=choice, target=target, settings=settings)
    runner.run_on_files(graph, [file.size for file in files])
    if (target / SUMMARY_FILE).exists():  # a job that was only submitted has not written it
        for name, counts in json.loads((target / SUMMARY_FILE).read_bytes())["sets"].items():
            tokens = f", {counts['tokens']:,} tokens" if tokenizer else ""
            terminal.say(f"{target / name}: {counts['documents']:,} documents{tokens}")


def _check(choice: Choice, manifest: Manifest, balances: bool) -> None:
    counts = manifest.counts
    if not 0 <= choice.validation < 1:
        raise UsageError(f"--validation cannot be {choice.validation:g}. Give a share from 0 to below 1, such as 0.01.")
    for asked in choice.reasons:
        if not any(is_among(reason, [asked]) for reason in counts.reasons):
            raise UsageError(f"No document has the reason '{asked}'. There are: {', '.join(counts.reasons) or 'none'}.")
    if balances and not (counts.clean and (counts.dirty or choice.everything)):
        raise UsageError(f"The corpus has no {'dirty' if counts.clean else 'clean'} documents to balance against.")


def _claim(target: Place, choice: Choice) -> None:
    """Takes away an earlier export, and nothing else."""
    if not (target / _WORK / "mark").exists():
        refuse_foreign_folder(target, "an export")
    for name in (SUMMARY_FILE, "dataset_dict.json"):
        (target / name).unlink(missing_ok=True)
    for folder in (target / name for name in Choice(validation=0.5).names):
        for file in entries(folder):
            if file.name.startswith("part-") or file.name.endswith((".partial", "state.json", "dataset_info.json")):
                file.unlink()
        if isinstance(folder, Path):
            with suppress(OSError):
                folder.rmdir()
    for name in (_WORK, *choice.names):
        (target / name).mkdir(parents=True, exist_ok=True)
    write_text(target / _WORK / "mark", "")


def _graph(pipeline: Any, files: Sequence[Place], choice: Choice, target: Place, settings: dict[str, Any]) -> None:
    written = pipeline | ExportSets(files, choice, target, settings["format"])
    _ = pipeline | beam.Impulse() | "Commit" >> beam.Map(_commit, AsList(written), choice, target, settings)


def _commit(_: bytes, written: Sequence[Written], choice: Choice, target: Place, settings: dict[str, Any]) -> None:
    format, files, sets = settings["format"], {}, {}
    for name in choice.names:
        own = sorted(each for each in written if each.set == name)
        files[name] = [each.file for each in own] or [f"part-empty.{format}"]
        tokens = sum(each.tokens for each in own) if choice.tokenizer else None
        sets[name] = {"documents": sum(each.documents for each in own), "tokens": tokens}
        if not own:
            with set_writer(target / name / files[name][0], format):
                pass
    index = arrow_index(files, name_for(settings)) if format == "arrow" else {}
    for path, content in (index | {SUMMARY_FILE: settings | {"sets": sets}}).items():
        write_text(target / path, json.dumps(content, indent=1))
