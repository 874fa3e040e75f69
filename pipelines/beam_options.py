"""Tell Beam's flags from crawlsift's, so that a mistyped flag is refused instead of passed on."""

import argparse
from collections.abc import Collection, Sequence
from difflib import get_close_matches
from typing import NoReturn

from ..corpus.errors import UsageError

_LOCAL_RUNNERS = ("direct", "fnapi", "switchingdirect", "bundlebaseddirect")
_NEAR_MISS = 0.87


def runner_name(runner: str | None) -> str:
    """Such as `flink`, however Beam lets it be spelled."""
    return (runner or "direct").rpartition(".")[2].lower().removesuffix("runner")


def is_local(runner: str | None) -> bool:
    return runner_name(runner) in _LOCAL_RUNNERS


def split_flags(arguments: Sequence[str], ours: Collection[str]) -> tuple[list[str], list[str]]:
    """crawlsift's arguments, and Beam's."""
    if all(not each.startswith("--") or each.partition("=")[0] in ours for each in arguments):
        return list(arguments), []  # without importing Beam
    parser = _beam_parser()
    known = {flag: action for action in parser._actions for flag in action.option_strings}
    own, beam, rest = [], [], list(arguments)
    while rest:
        argument = rest.pop(0)
        flag, equals, _ = argument.partition("=")
        if not flag.startswith("--") or flag in ours:
            own.append(argument)
            continue
        beam.append(argument)
        if rest and not equals and not rest[0].startswith("--") and (flag not in known or known[flag].nargs != 0):
            beam.append(rest.pop(0))
    if any(each.partition("=")[0] == "--dry_run" for each in beam):  # Beam's own, which most runners ignore
        raise UsageError("There is no option --dry_run. Did you mean --dry-run?")
    options, unknown = parser.parse_known_args(beam)
    for flag in (argument.partition("=")[0] for argument in unknown if argument.startswith("--")):
        # A cluster's runner has flags of its own, so there only a near miss is a mistake.
        if is_local(options.runner) or get_close_matches(flag, [*ours, *known], cutoff=_NEAR_MISS):
            from .recipe import nearest

            raise UsageError(f"There is no option {flag}. Did you mean {nearest(flag, [*ours, *known])}?")
    return own, beam


def _beam_parser() -> argparse.ArgumentParser:
    from apache_beam.options.pipeline_options import PipelineOptions, _BeamArgumentParser

    class Parser(_BeamArgumentParser):
        def error(self, message: str) -> NoReturn:
            """Without the hundreds of lines of Beam's usage."""
            raise UsageError(f"Beam refuses these options: {message}")

    parser = Parser(add_help=False, allow_abbrev=False)
    for options in PipelineOptions.__subclasses__():
        options._add_argparse_args(parser)
    return parser
