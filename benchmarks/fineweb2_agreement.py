"""How often the `fineweb2` rules give datatrove's keep or drop (with spaCy) on the same Icelandic text."""

import argparse
import json
import subprocess

from fineweb import PEER
from fineweb_agreement import compare

from crawlsift.corpus.inputs import find_inputs
from crawlsift.corpus.records import Text
from crawlsift.corpus.units import plan_units, read_unit
from crawlsift.pipelines.chain import judge_texts
from crawlsift.pipelines.recipe_files import read_recipe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+", help="JSON Lines or Parquet")
    parser.add_argument("--datatrove-python", required=True)
    parser.add_argument("--every", type=int, default=1, help="take every Nth text")
    args = parser.parse_args()
    for input in find_inputs(args.inputs)[0]:
        texts = [each.text for unit in plan_units(input) for each in read_unit(unit) if isinstance(each, Text)]
        texts = texts[:: args.every]
        rows = judge_texts(texts, read_recipe("fineweb2", language="is"), None).to_pylist()
        # FineWeb-2's rules come after its language filter, which is not compared.
        pairs = zip(texts, (row["reasons"] for row in rows), strict=True)
        texts, ours = zip(*(each for each in pairs if not any(x.startswith("language/") for x in each[1])), strict=True)
        lines = "".join(json.dumps({"text": text}) + "\n" for text in texts)
        command = [args.datatrove_python, PEER, "judge-icelandic", "/dev/stdin"]
        done = subprocess.run(command, input=lines, check=True, capture_output=True, text=True)
        print(input.path)
        compare([own[0] if own else None for own in ours], list(map(json.loads, done.stdout.split())))


if __name__ == "__main__":
    main()
