"""Check that `transformers` on PyTorch gives the tokens and logits that we give for a checkpoint.

    python benchmarks/electra_parity.py CHECKPOINT TEXTS.jsonl --torch-python OTHER_ENV/bin/python

PyTorch runs in its own interpreter, which needs `torch` and `transformers` but not crawlsift.
"""

import argparse
import json
import subprocess
import sys
from itertools import islice
from pathlib import Path

import numpy as np

TOLERANCE = 1e-4


def reference() -> None:
    """Answer the request on standard input with the first window of each text, as `transformers` sees it."""
    import torch  # pyright: ignore[reportMissingImports]
    import transformers  # pyright: ignore[reportMissingImports]

    request = json.load(sys.stdin)
    tokenizer = transformers.AutoTokenizer.from_pretrained(request["folder"], local_files_only=True)
    model, loading = transformers.AutoModelForSequenceClassification.from_pretrained(
        request["folder"], local_files_only=True, output_loading_info=True
    )
    if any(loading.values()):
        sys.exit(f"The weights do not fit the model: {loading}")
    windows = torch.tensor(request["windows"])
    with torch.inference_mode():
        logits = model.eval()(windows, attention_mask=windows != tokenizer.pad_token_id).logits
    ids = tokenizer(request["texts"], truncation=True, padding="max_length")["input_ids"]
    versions = f"transformers {transformers.__version__}, torch {torch.__version__}"
    json.dump({"logits": logits.tolist(), "ids": ids, "versions": versions}, sys.stdout)


def compare(folder: Path, texts: list[str], torch_python: str) -> bool:
    from crawlsift.models.electra import ElectraClassifier

    classifier = ElectraClassifier.load(folder)
    windows = np.stack([classifier.windows(text)[0] for text in texts])
    request = json.dumps({"folder": str(folder), "texts": texts, "windows": windows.tolist()})
    answer = subprocess.check_output([torch_python, __file__, "--reference"], input=request.encode())
    theirs = json.loads(answer)
    logits = classifier.logits(windows)
    difference = np.abs(logits - theirs["logits"]).max()
    print(theirs["versions"])
    print(f"same tokens: {(windows == theirs['ids']).all(axis=1).sum()} of {len(texts)} texts")
    print(f"logits from {logits.min():.2f} to {logits.max():.2f}; largest difference {difference:.1e}")
    return bool(difference <= TOLERANCE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("texts", type=Path, help="JSON Lines with a `text` field")
    parser.add_argument("--documents", type=int, default=200)
    parser.add_argument("--torch-python", default=sys.executable)
    arguments = parser.parse_args()
    with arguments.texts.open("rb") as lines:
        texts = [json.loads(line)["text"] for line in islice(lines, arguments.documents)]
    # The short ones exercise padding.
    texts += ["", *(text[:80] for text in texts[:20])]
    if not compare(arguments.checkpoint, texts, arguments.torch_python):
        sys.exit(f"The logits differ by more than {TOLERANCE}.")


if __name__ == "__main__":
    reference() if sys.argv[1:] == ["--reference"] else main()
