"""Made-up text of two kinds, and small ELECTRA networks trained on it."""

import os
import random
from functools import cache

from crawlsift.corpus.training_text import Labelled
from crawlsift.models.electra_devices import find_devices
from crawlsift.models.electra_finetuning import finetune
from crawlsift.models.electra_settings import ElectraSettings
from crawlsift.models.electra_start import cold_start

# These networks take far longer to compile than to run.
os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=0")

PROSE = "hún hann þau fór kom sá las gekk heim út bókina fjallið veðrið ána og en því snemma í gær morgun".split()  # noqa: SIM905
SPAM = "kaupa ódýrt smelltu hér tilboð frítt vinna bónus núna spilavíti 100 24 7".split()  # noqa: SIM905


def documents(words, count, seed):
    chance = random.Random(seed)

    def sentence():
        return " ".join(chance.choices(words, k=chance.randint(4, 9))).capitalize() + chance.choice(".,!")

    return [" ".join(sentence() for _ in range(chance.randint(1, 40))) for _ in range(count)]


GOOD_TEXTS, BAD_TEXTS = documents(PROSE, 60, seed=1), documents(SPAM, 12, seed=2)
LESSONS = [Labelled(text, 1) for text in GOOD_TEXTS] + [Labelled(text, 0) for text in BAD_TEXTS]


@cache
def untrained():
    return cold_start(GOOD_TEXTS + BAD_TEXTS, ElectraSettings(layers=1))


def finetuned(start, lessons=LESSONS, precision="auto", **settings):
    chosen = ElectraSettings(**{"finetune_steps": 20, "batch": 8} | settings)
    return finetune(start, lessons, chosen, find_devices("cpu", precision), lambda *_: None)
