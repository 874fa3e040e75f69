"""Compare a trained classifier's tokens and logits with PyTorch's, and its verdicts in bfloat16 with float32.

python benchmarks/electra_parity.py MODELS TEXTS --torch-python OTHER_ENV/bin/python
"""

import argparse
import sys
from itertools import islice
from pathlib import Path

import numpy as np
from electra_torch import Peer

from crawlsift.corpus.training_text import read_texts
from crawlsift.models.cascade import Cascade
from crawlsift.models.electra import ElectraClassifier
from crawlsift.models.electra_windows import WIDTH

TOLERANCE, MOST_CHANGED = 1e-4, 0.005


def matches_pytorch(classifier: ElectraClassifier, texts: list[str], peer: Peer) -> bool:
    windows = [classifier.tokenizer.encode(text)[:WIDTH] for text in texts]
    tokens, logits = zip(*(peer.ask("first_window", text) for text in texts), strict=True)
    same = sum(np.array_equal(*pair) for pair in zip(windows, tokens, strict=True))
    ours = np.concatenate(classifier.logits([np.array(each) for each in tokens]))
    difference = np.abs(ours - np.concatenate(logits)).max()
    print(f"{peer.ask('versions')}: the same tokens for {same} of {len(texts)} texts")
    print(f"logits from {ours.min():.2f} to {ours.max():.2f}; largest difference {difference:.1e}")
    return same == len(texts) and difference <= TOLERANCE


def keeps_verdicts(exact: np.ndarray, rounded: np.ndarray, threshold: float) -> bool:
    changed, largest = ((exact >= threshold) != (rounded >= threshold)).sum(), abs(exact - rounded).max()
    print(f"bfloat16 changes {changed} of {len(exact)} verdicts, and no score by more than {largest:.4f}")
    return changed < MOST_CHANGED * len(exact)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path)
    parser.add_argument("texts")
    parser.add_argument("--documents", type=int, help="for the verdicts (default: all)")
    parser.add_argument("--torch-python", default=sys.executable)
    args = parser.parse_args()
    folder, texts = args.models / "electra", list(islice(read_texts(args.texts), args.documents))
    exact, rounded = (ElectraClassifier.load(folder, precision=precision) for precision in ("float32", "bfloat16"))
    # The short ones are padded, in each bucket.
    sample = texts[:40] + [text[: 20 * (at + 1)] for at, text in enumerate(texts[:20])]
    matches = matches_pytorch(exact, sample, Peer(args.torch_python, folder))
    keeps = keeps_verdicts(exact.score(texts), rounded.score(texts), Cascade.load(args.models).threshold)
    sys.exit(0 if matches and keeps else "Outside the tolerance.")


if __name__ == "__main__":
    main()
