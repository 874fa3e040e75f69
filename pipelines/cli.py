"""The command line. Each command imports what it needs, so that --help answers at once."""

import argparse
import atexit
import gc
import logging
import os
import re
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from ..corpus.errors import CrawlsiftError, UsageError
from .beam_options import split_flags
from .worker_parent import GC_THRESHOLD

_SETTINGS = ("inputs", "output", "language", "language_model", "models", "curated", "labels", "workers", "fetch.sample")
_OPTIONS: dict[str, dict[str, Any]] = {
    "--output": {"metavar": "DIR", "help": "the folder to write to; for build and export, also on s3:// or gs://"},
    "--language": {"metavar": "CODE", "help": "an ISO 639 code such as is, et or eu; `any` turns the filter off"},
    "--recipe": {"metavar": "NAME|FILE", "help": "default, raw, fineweb, query-free or another, or a .toml file"},
    "--set": {"metavar": "KEY=VALUE", "action": "append", "default": [], "help": "change one setting; repeatable"},
    "--workers": {"metavar": "N", "help": "processes to use (default: all cores)"},
    "--language-model": {"metavar": "MODEL", "help": "a fastText file or hf://owner/repo/file"},
    "--models": {"metavar": "DIR", "help": "scorers made by `crawlsift train`"},
    "--curated": {"metavar": "PATH", "help": "good text in the language, to train scorers on"},
    "--crawl": {"metavar": "PATH", "help": "a sample of the crawl to be filtered"},
    "--labels": {"metavar": "PATH", "help": "JSON Lines with `text` and `label` (1 is good), to train on"},
    "--remove": {
        "metavar": "PATH",
        "action": "append",
        "default": [],
        "help": "take an input's rows out of the corpus",
    },
    "--sample": {"metavar": "N", "help": "read only N files of each crawl or listing; 0 is all"},
    "--dry-run": {"action": "store_true", "help": "print the files, bytes and requests that it would take, and stop"},
    "--summary": {"metavar": "FILE", "help": "write how the build ended to this file, as JSON"},
    "--folds": {"metavar": "K", "type": int, "help": "train and test by K-fold cross-validation"},
    "--json": {"metavar": "FILE", "help": "also write the figures to this file"},
    "--format": {"choices": ("arrow", "jsonl", "parquet"), "type": str.lower, "required": True},
    "--balance-tokens": {"metavar": "TOKENIZER", "help": "equal token counts, by a SentencePiece file or a hub name"},
    "--dirty": {"choices": ("rejects", "everything"), "default": "rejects", "help": "what dirty is drawn from"},
    "--reasons": {"metavar": "LIST", "action": "append", "default": [], "help": "only rejects for these, as query/sql"},
    "--validation": {"metavar": "SHARE", "type": float, "default": 0, "help": "hold out this share of the documents"},
    "--seed": {"metavar": "N", "type": int, "default": 0, "help": "of the sample"},
}
_SHARED = ("--language", "--recipe", "--set", "--workers", "--language-model", "--curated")
_EXPORTING = ("--format", "--balance-tokens", "--dirty", "--reasons", "--validation", "--seed")
_COMMANDS = {
    "build": (
        "turn archives into a clean and a dirty partition",
        "--output",
        *_SHARED,
        "--labels",
        "--models",
        "--remove",
        "--sample",
        "--dry-run",
        "--summary",
    ),
    "train": ("train the quality scorers for a language", "--output", *_SHARED, "--crawl", "--labels"),
    "evaluate": ("measure the filters against labelled text", *_SHARED, "--models", "--crawl", "--folds", "--json"),
    "explain": ("say why a document was kept or rejected",),
    "export": ("write a corpus as clean and dirty training sets", "--output", *_EXPORTING, "--workers"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See {self.prog} --help.")


def _parsers() -> tuple[_Parser, dict[str, _Parser]]:
    parser = _Parser(prog="crawlsift", description="Turn Common Crawl into a pre-training corpus.")
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, (summary, *flags) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.", allow_abbrev=False)
        for flag in flags:
            command.add_argument(flag, **_OPTIONS[flag])
    build, evaluate = commands.choices["build"], commands.choices["evaluate"]
    build.add_argument("inputs", metavar="INPUT", nargs="*", help="WARC, WET, ARC, JSON Lines, Parquet or tar")
    build.epilog = "An INPUT is a file, a folder, a glob, a URL, a .paths listing, or a crawl such as cc:latest. "
    build.epilog += "Other options, such as --runner, go to Beam."
    evaluate.add_argument("test_labels", metavar="LABELS", help="JSON Lines with `text` and `label` (1 is good)")
    for name in ("explain", "export"):
        commands.choices[name].add_argument("corpus", metavar="DIR", help="a corpus that `crawlsift build` wrote")
    commands.choices["explain"].add_argument("wanted", metavar="URL|ID", help="the document")
    return parser, commands.choices


def _run(arguments: list[str]) -> None:
    parser, commands = _parsers()
    if arguments == ["--version"]:
        from importlib.metadata import version

        return print("crawlsift", version("crawlsift"))
    if not arguments or arguments[0] not in commands:
        parser.parse_args(arguments or ["--help"])  # prints the help or refuses the command
    name, *rest = arguments
    own, beam_flags = split_flags(rest, ["--help", *_COMMANDS[name][1:]])
    if any(each == "" or re.fullmatch("--[a-z-]+=", each) for each in own):  # as a path, it is the current folder
        raise UsageError("An argument is empty, perhaps from an unset variable. Give it a value or leave it out.")
    args = commands[name].parse_intermixed_args(own)
    if name == "export":
        return _export(args, beam_flags)
    if name == "explain":
        from .explain import explain

        return explain(args.corpus, args.wanted)

    from .call import build_call, plain_call
    from .recipe_files import assignments
    from .running import Runner

    def flags() -> dict[str, Any]:
        given = {key: getattr(args, key.rpartition(".")[2], None) for key in _SETTINGS}
        return assignments(args.set) | {key: value for key, value in given.items() if value}

    def runner(recipe: Any) -> Runner:
        return Runner(recipe.workers, beam_flags, recipe.fetch)

    if name == "build" and args.dry_run:
        from .dry_run import dry_run

        call = build_call(args.recipe, flags())
        dry_run(call, runner(call.recipe), args.remove)
    elif name == "build":
        from .build import build
        from .summary import summarised

        with summarised(args.summary) as outcome:
            call = build_call(args.recipe, flags())
            outcome.before = call.previous
            outcome.after = build(call, runner(call.recipe), args.remove)
    elif name == "train":
        from .train import train

        recipe = plain_call(args.recipe, flags())
        train(recipe, args.crawl, runner(recipe))
    else:
        from .evaluate import evaluate

        evaluate(args.test_labels, plain_call(args.recipe, flags()), args.crawl, args.folds, args.json)


def _export(args: argparse.Namespace, beam_flags: Sequence[str]) -> None:
    from ..transforms.export import Choice
    from .export import export
    from .recipe import listed, recipe_from
    from .running import Runner

    if not args.output:
        raise UsageError("Name a folder for the sets with --output.")
    reasons = tuple(listed(",".join(args.reasons).lower()))
    choice = Choice(None, args.dirty == "everything", reasons, args.validation, args.seed)
    runner = Runner(recipe_from({"workers": args.workers}).workers, beam_flags)
    export(args.corpus, args.output, args.format, choice, args.balance_tokens, runner)


def main(arguments: Sequence[str] | None = None) -> int:
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)  # spares the last collections
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    logging.getLogger("apache_beam").setLevel(logging.CRITICAL + 1)
    logging.getLogger().addHandler(logging.NullHandler())  # Beam logs through the root logger too
    try:
        _run(list(sys.argv[1:] if arguments is None else arguments))
    except KeyboardInterrupt:
        return _fail("interrupted. Finished work is saved, and the same command goes on from there.", 1)
    except (CrawlsiftError, OSError) as error:
        return _fail(str(error), getattr(error, "exit_status", 1))
    return 0


def _fail(message: str, status: int) -> int:
    from .terminal import say

    say(f"crawlsift: {message}")
    return status
