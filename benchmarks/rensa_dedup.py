"""A plain dedup script on rensa, as a peer: rensa_dedup.py JSONL_FOLDER OUTPUT. It needs only `rensa`."""

import json
import re
import sys
from pathlib import Path

from rensa import RMinHash, RMinHashLSH

WORD = re.compile(r"\w+")


def main(texts: Path, output: Path) -> None:
    index, kept = RMinHashLSH(threshold=0.8, num_perm=128, num_bands=16), []
    output.mkdir()
    with (output / "clean.jsonl").open("wb") as clean, (output / "dirty.jsonl").open("wb") as dirty:
        for line in (line for path in sorted(texts.glob("*.jsonl")) for line in path.open("rb")):
            words = WORD.findall(json.loads(line)["text"].lower())
            signature = RMinHash(num_perm=128, seed=1)
            signature.update([" ".join(words[at : at + 5]) for at in range(max(len(words) - 4, 1))])
            if any(signature.jaccard(kept[other]) >= 0.8 for other in index.query(signature)):
                dirty.write(line)
            else:
                index.insert(len(kept), signature)
                kept.append(signature)
                clean.write(line)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
