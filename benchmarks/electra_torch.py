"""`transformers` on PyTorch, for the other ELECTRA benchmarks to compare with.

It runs in its own interpreter, which needs `torch` and `transformers` but not crawlsift.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any


class Peer:
    """Calls the methods of a `Reference` in that interpreter."""

    def __init__(self, python: str, checkpoint: Path) -> None:
        command = [python, __file__, str(checkpoint)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def ask(self, method: str, *arguments: Any) -> Any:
        print(json.dumps([method, *arguments]), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline() or sys.exit("The PyTorch side failed."))


class Reference:
    def __init__(self, folder: str) -> None:
        self.tokenizer, self.models = transformers.AutoTokenizer.from_pretrained(folder), {}
        for dtype in "float32", "bfloat16":
            self.models[dtype], faults = transformers.AutoModelForTokenClassification.from_pretrained(
                folder, dtype=dtype, output_loading_info=True
            )
            if any(faults.values()):
                sys.exit(f"The weights do not fit the model: {faults}")

    def versions(self) -> str:
        return f"transformers {transformers.__version__}, torch {torch.__version__}"

    def first_window(self, text: str) -> tuple[list[int], list[list[float]]]:
        """Its tokens and their logits, without the two special ones."""
        inputs = self.tokenizer(text, truncation=True, return_tensors="pt")
        return inputs["input_ids"][0, 1:-1].tolist(), self.models["float32"](**inputs).logits[0, 1:-1].tolist()

    def loop(self, texts: list[str], dtype: str, rows: int) -> tuple[int, float]:
        """The tokens and CPU-seconds of the plain way: cut into windows, pad each batch, call the model."""
        started, tokens = time.process_time(), 0
        windows = self.tokenizer(texts, truncation=True, return_overflowing_tokens=True)["input_ids"]
        for start in range(0, len(windows), rows):
            inputs = self.tokenizer.pad({"input_ids": windows[start : start + rows]}, return_tensors="pt")
            self.models[dtype](**inputs).logits.float().softmax(-1)
            tokens += int((inputs["attention_mask"].sum(1) - 2).sum())
        return tokens, time.process_time() - started


if __name__ == "__main__":
    import torch
    import transformers

    torch.set_num_threads(1)
    transformers.logging.disable_progress_bar()
    reference = Reference(sys.argv[1])
    with torch.inference_mode():
        for method, *arguments in map(json.loads, sys.stdin):
            print(json.dumps(getattr(reference, method)(*arguments)), flush=True)
