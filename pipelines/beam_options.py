"""Tell Beam's flags from crawlsift's, so that a mistyped flag is refused instead of passed on."""

import argparse
from collections.abc import Collection, Sequence

from ..corpus.errors import UsageError

_LOCAL_RUNNERS = ("direct", "fnapi", "switchingdirect", "bundlebaseddirect")


def is_local(runner: str | None) -> bool:
    return (runner or "direct").rpartition(".")[2].lower().removesuffix("runner") in _LOCAL_RUNNERS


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
    options, unknown = parser.parse_known_args(beam)
    if unknown and is_local(options.runner):  # a cluster's runner has flags of its own
        from .recipe import nearest

        flag = unknown[0].partition("=")[0]
        raise UsageError(f"There is no option {flag}. Did you mean {nearest(flag, [*ours, *known])}?")
    return own, beam


def _beam_parser() -> argparse.ArgumentParser:
    from apache_beam.options.pipeline_options import PipelineOptions, _BeamArgumentParser

    parser = _BeamArgumentParser(prog="crawlsift build", add_help=False, allow_abbrev=False)
    for options in PipelineOptions.__subclasses__():
        options._add_argparse_args(parser)
    return parser
