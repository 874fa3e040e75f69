"""Pre-training that resumes. The text is tokenized once into a file, so its size does not bound memory."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import xxhash

from ..corpus.errors import UsageError
from ..corpus.files import atomically, name_for
from .electra_checkpoint import Checkpoint
from .electra_detection import ReplacedTokenDetection, choose_masked
from .electra_devices import Batch, Devices
from .electra_fitting import Progress, Stage, fit
from .electra_settings import WINDOW, ElectraSettings
from .electra_tokenizer import Tokenizer
from .electra_windows import WIDTH, framed
from .passages import digest_texts

Texts = Callable[[], Iterable[str]]  # reads them anew at each call

_USUAL_STEPS, _USUAL_EPOCHS = 700, 2
_RATE = 2  # against that of fine-tuning
_AT_ONCE = 100_000  # characters or tokens


def pretrain(
    start: Checkpoint, texts: Texts, work: Path, settings: ElectraSettings, devices: Devices, progress: Progress
) -> Checkpoint:
    """Goes on from where a call with the same start, text and settings stopped, by its files in `work`."""
    tokenizer, rows, most_steps = (
        start.tokenizer,
        settings.batch * len(devices),
        settings.pretrain_steps or _USUAL_STEPS,
    )
    stream, name = _token_stream(texts, tokenizer, most_steps * rows * WIDTH, work)
    steps = settings.pretrain_steps or min(most_steps, _USUAL_EPOCHS * len(stream) // (rows * WIDTH) + 1)
    parts = (stream[at : at + _AT_ONCE] for at in range(0, len(stream), _AT_ONCE))
    counts = sum((np.bincount(part, minlength=len(tokenizer)) for part in parts), np.zeros(len(tokenizer), int))
    tokens, rate = tokenizer.vocabulary_of([np.flatnonzero(counts)]), _RATE * settings.rate_for(start.architecture)
    mask = int(np.searchsorted(tokens, tokenizer.mask))
    network = partial(ReplacedTokenDetection, mask=mask, token_counts=counts[tokens])
    state = work / f".{name_for(name, start.architecture, _digest(start), rows, steps, rate)}.safetensors"
    stage = Stage("pre-training", network, partial(_batches, stream, rows, tokenizer), tokens, steps, rate, state)
    trained = fit(start, stage, devices, progress)
    return replace(trained, weights={name: array for name, array in trained.weights.items() if "generator" not in name})


def _digest(start: Checkpoint) -> list[str]:
    return [xxhash.xxh3_128_hexdigest(array.tobytes()) for _, array in sorted(start.weights.items())]


def _token_stream(texts: Texts, tokenizer: Tokenizer, enough: int, work: Path) -> tuple[np.ndarray, str]:
    """The texts end to end, so that no step is spent on padding, and a name for them."""
    name = name_for(digest_texts(texts()), tokenizer.to_json(), enough)
    work.mkdir(parents=True, exist_ok=True)
    if not (path := work / f".{name}.tokens").exists():
        with atomically(path) as partial, partial.open("wb") as file:
            for part in (text[at : at + _AT_ONCE] for text in texts() for at in range(0, len(text), _AT_ONCE)):
                file.write(np.append(tokenizer.encode(part), tokenizer.sep).astype(np.int32).tobytes())
                if file.tell() >= 4 * enough:
                    break
    if (found := path.stat().st_size // 4) < WIDTH:
        raise UsageError(f"Pre-training needs at least {WIDTH} tokens, and its text has {found}. Give more text.")
    return np.memmap(path, np.int32, "r"), name


def _batches(stream: np.ndarray, rows: int, tokenizer: Tokenizer, first_step: int) -> Iterator[Batch]:
    """A step's batch depends on its number alone."""
    for step in count(first_step):
        random = np.random.default_rng(step)
        chosen = [stream[start : start + WIDTH] for start in random.integers(len(stream) - WIDTH + 1, size=rows)]
        yield framed(chosen, WINDOW, tokenizer) | choose_masked(rows, WINDOW, random)
