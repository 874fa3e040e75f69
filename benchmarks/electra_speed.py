"""ELECTRA-Small's speed on real documents against a plain `transformers` loop, on one thread and in turns.

    python benchmarks/electra_speed.py CURATED TEXTS --torch-python OTHER_ENV/bin/python

Both sides start from text and are warmed up. Padding counts as time but not as tokens.
"""

import argparse
import sys
import tempfile
import time
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median

from electra_torch import Peer
from timing import spread

from crawlsift.corpus.training_text import read_texts
from crawlsift.models.electra import ElectraClassifier
from crawlsift.models.electra_checkpoint import Checkpoint
from crawlsift.models.electra_network import TokenClassifier
from crawlsift.models.electra_settings import ElectraSettings
from crawlsift.models.electra_start import cold_start
from crawlsift.models.electra_windows import windows

DTYPES = "float32", "bfloat16"


def write_small(curated: str, folder: Path) -> None:
    """A real tokenizer and untrained weights, whose values do not change the work."""
    start = cold_start(list(read_texts(curated)), ElectraSettings(size="small"))
    weights = TokenClassifier(start.architecture, {}, "float32").arrays()
    Checkpoint(start.architecture, weights, start.tokenizer).save(folder)


def our_rate(classifier: ElectraClassifier, texts: list[str]) -> float:
    tokens = sum(len(window) for text in texts for window in windows(text, classifier.tokenizer))
    started = time.process_time()
    classifier.score(texts)
    return tokens / (time.process_time() - started)


def their_rate(peer: Peer, dtype: str, texts: list[str]) -> float:
    """With the better of two batch sizes."""
    return max(tokens / seconds for tokens, seconds in (peer.ask("loop", texts, dtype, rows) for rows in (8, 32)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("curated")
    parser.add_argument("texts")
    parser.add_argument("--documents", type=int, default=100, help="in each round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--torch-python", default=sys.executable)
    args = parser.parse_args()
    texts = read_texts(args.texts)
    with tempfile.TemporaryDirectory() as name:
        write_small(args.curated, folder := Path(name))
        peer, runs = Peer(args.torch_python, folder), {}
        for dtype in DTYPES:
            runs[f"crawlsift {dtype}"] = partial(our_rate, ElectraClassifier.load(folder, precision=dtype))
            runs[f"PyTorch {dtype}"] = partial(their_rate, peer, dtype)
        batches = [list(islice(texts, size)) for size in [20] + [args.documents] * args.rounds]
        _, *rounds = [{name: run(batch) for name, run in runs.items()} for batch in batches]
    print(peer.ask("versions"))
    for name in runs:
        ratios = (
            f"{spread(each[name] / each[f'PyTorch {dtype}'] for each in rounds)} x PyTorch {dtype}" for dtype in DTYPES
        )
        print(f"{name:20}{median(each[name] for each in rounds):7,.0f} tokens per CPU-second", *ratios, sep="   ")


if __name__ == "__main__":
    main()
