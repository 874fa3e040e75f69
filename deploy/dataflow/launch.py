"""The Flex Template's entry point. Dataflow gives each parameter once, as --name=value, beside Beam's options."""

import argparse
import shlex
import sys

from crawlsift.pipelines.cli import main

parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
parser.add_argument("--inputs", type=shlex.split, default=[])
parser.add_argument("--settings", type=shlex.split, default=[])
args, others = parser.parse_known_args()
sys.exit(main(["build", *args.inputs, *(f"--set={setting}" for setting in args.settings), *others]))
