"""Our Kneser-Ney estimate beside that of KenLM's `lmplz`, on the same pieces.

    python benchmarks/lmplz.py LMPLZ CURATED

LMPLZ is the program, built from the `kenlm` source package with CMake and Boost.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import kenlm
import numpy as np

from crawlsift.corpus.training_text import read_texts
from crawlsift.models.kneser_ney import write_arpa
from crawlsift.models.passages import hold_out, sample_passages
from crawlsift.models.perplexity import piece_names, train_tokenizer
from crawlsift.models.train_settings import ScorerSettings
from crawlsift.models.words import split_words


def perplexities(path: Path, lines: list[str]) -> np.ndarray:
    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    model = kenlm.Model(str(path), config)
    return np.array([model.perplexity(line) for line in lines])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lmplz")
    parser.add_argument("curated")
    args, settings = parser.parse_args(), ScorerSettings()
    parts = hold_out(sample_passages(read_texts(args.curated), settings.max_characters))
    seen, held = ([split_words(text).spaced for text in part] for part in parts)
    tokenizer = train_tokenizer(seen, settings.vocabulary)
    training, test = ([" ".join(tokenizer.encode(text, return_type=str)) for text in part] for part in (seen, held))
    sentences = [tokenizer.encode(text, return_type="numpy") for text in seen]
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "ours.arpa"), Path(folder, "theirs.arpa")
        for order in range(2, 6):
            write_arpa(sentences, piece_names(tokenizer), order, ours)
            command = [args.lmplz, "-o", str(order), "-S", "1G", "-T", folder, "--discount_fallback", "--arpa", theirs]
            subprocess.run(command, input="\n".join([*training, ""]).encode(), check=True, capture_output=True)
            own, reference = perplexities(ours, test), perplexities(theirs, test)
            print(
                f"order {order}: median perplexity {np.median(own):.3f} against {np.median(reference):.3f}; "
                f"the largest difference in {len(test)} unseen passages is {np.abs(own / reference - 1).max():.4%}"
            )


if __name__ == "__main__":
    main()
