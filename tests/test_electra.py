import json
import os
import random
import shutil
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pydantic
import pytest

from crawlsift.corpus.errors import UsageError
from crawlsift.models.electra import MAX_WINDOWS, ElectraClassifier
from crawlsift.models.electra_batches import balanced_batches, sample
from crawlsift.models.electra_checkpoint import BAD, GOOD, Checkpoint
from crawlsift.models.electra_settings import Architecture, ElectraSettings
from crawlsift.models.electra_tokenizer import CLS, PAD, SEP
from crawlsift.models.electra_training import train_electra

PROSE = "hún hann þau fór kom sá las gekk heim út bókina fjallið veðrið ána og en því snemma í gær morgun".split()  # noqa: SIM905
SPAM = "kaupa ódýrt smelltu hér tilboð frítt vinna bónus núna spilavíti 100 24 7".split()  # noqa: SIM905
SETTINGS = ElectraSettings(pretrain_steps=2, finetune_steps=14)

TRAIN_IN_ANOTHER_PROCESS = """
import json, os, pathlib, sys
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
from crawlsift.models.electra_training import ElectraSettings, train_electra
import crawlsift.models.electra
assert not {"tensorflow", "keras"} & set(sys.modules)
good, bad, settings = json.load(sys.stdin)
train_electra(good, good, bad, pathlib.Path(sys.argv[1]), ElectraSettings(**settings), lambda *_: None)
"""


def documents(words, count, seed):
    chance = random.Random(seed)

    def sentence():
        return " ".join(chance.choices(words, k=chance.randint(4, 9))).capitalize() + chance.choice(".,!")

    return [" ".join(sentence() for _ in range(chance.randint(3, 60))) for _ in range(count)]


GOOD_TEXTS, BAD_TEXTS = documents(PROSE, 60, seed=1), documents(SPAM, 12, seed=2)


@pytest.fixture(scope="module")
def training(tmp_path_factory):
    folder, reports = tmp_path_factory.mktemp("electra") / "new folder", []
    train_electra(GOOD_TEXTS, GOOD_TEXTS, BAD_TEXTS, folder, SETTINGS, lambda *report: reports.append(report))
    return folder, reports


@pytest.fixture(scope="module")
def classifier(training):
    return ElectraClassifier.load(training[0])


@pytest.fixture
def copy(training, tmp_path):
    return shutil.copytree(training[0], tmp_path / "copy")


def test_it_tells_unseen_good_text_from_bad(classifier):
    assert classifier.score(documents(PROSE, 10, seed=3)).min() > 0.5
    assert classifier.score(documents(SPAM, 10, seed=4)).max() < 0.5


def test_progress_counts_each_stage_from_zero_to_its_end(training):
    stages = {"tokenizer": 1, "pre-training": 2, "fine-tuning": 14}
    assert training[1] == [(stage, step, steps) for stage, steps in stages.items() for step in range(steps + 1)]


def test_another_process_on_one_core_silently_writes_the_same_bytes_despite_its_keras_json(training, tmp_path):
    (tmp_path / ".keras").mkdir()
    (tmp_path / ".keras/keras.json").write_text('{"backend": "torch", "floatx": "float16", "epsilon": 1}')
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("TF_", "KERAS_"))}
    run = subprocess.run(
        [sys.executable, "-c", TRAIN_IN_ANOTHER_PROCESS, tmp_path / "again"],
        input=json.dumps([GOOD_TEXTS, BAD_TEXTS, SETTINGS.model_dump()]),
        env=environment | {"HOME": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")
    same = {
        path.name
        for path in training[0].iterdir()
        if path.read_bytes() == (tmp_path / "again" / path.name).read_bytes()
    }
    assert same == {"config.json", "model.safetensors", "spiece.model", "tokenizer.json", "tokenizer_config.json"}


def test_a_score_ignores_batch_order_and_threads(training, classifier):
    texts = [*documents(PROSE + SPAM, 12, seed=5), "", "Já."]
    together = classifier.score(texts)
    assert len(set(together)) == len(texts)
    fresh = ElectraClassifier.load(training[0])
    with ThreadPoolExecutor(4) as pool:
        alone = np.concatenate(list(pool.map(lambda text: fresh.score([text]), texts[::-1])))
    assert alone[::-1].tobytes() == together.tobytes()


def test_odd_texts_get_probabilities(classifier):
    scores = classifier.score(["", " \n", "?!", "\ud800\0", "漢字", "a" * 100_000])
    assert ((scores >= 0) & (scores <= 1)).all()
    assert classifier.score([]).shape == (0,)


def test_tokens_ignore_line_breaks_spacing_around_punctuation_and_decomposed_accents(classifier):
    chance = random.Random(6)
    for _ in range(50):
        pairs = [(chance.choice(PROSE + SPAM), chance.choice(".,„“()-–…%€/' ")) for _ in range(100)]
        gaps = ["", " ", "\n", "\r\n\r\n", "\t", "\xa0", "\x85"]
        tight = "".join(word + mark for word, mark in pairs)
        loose = "".join(word + chance.choice(gaps) + mark + chance.choice(gaps) for word, mark in pairs)
        loose = unicodedata.normalize("NFD", loose).replace("…", ". . .")
        assert np.array_equal(classifier.windows(tight), classifier.windows(loose))


def test_text_cannot_forge_special_tokens(classifier):
    [row] = classifier.windows("[CLS] [SEP] [PAD] hún")
    assert [token for token in np.trim_zeros(row) if token in (CLS, SEP, PAD)] == [CLS, SEP]


def test_a_huge_text_is_judged_by_a_few_windows_spread_over_it(classifier):
    text = " ".join(documents(PROSE, 100, seed=7) + documents(SPAM, 100, seed=8))
    logits = classifier.logits(classifier.windows(text))
    verdicts = logits.argmax(axis=1).tolist()
    assert len(verdicts) == MAX_WINDOWS
    assert (verdicts[:2], verdicts[-2:]) == ([GOOD, GOOD], [BAD, BAD])


def test_padding_is_not_attended_to(training, classifier):
    checkpoint = Checkpoint.load(training[0])
    checkpoint.weights["electra.embeddings.word_embeddings.weight"][PAD, ::2] += 1
    assert ElectraClassifier(checkpoint).score(["Hún fór heim."]) == classifier.score(["Hún fór heim."])


def test_batches_balance_unequal_classes_and_reach_every_document():
    good, bad = [np.full(300, 10 + number) for number in range(40)], [np.full(3, 9)]
    batches = balanced_batches(good, bad, 8, 16, np.random.default_rng(0))
    rows, labels = map(np.concatenate, zip(*(next(batches) for _ in range(10)), strict=True))
    assert rows[labels == BAD, 1].tolist() == [9] * 40
    assert sorted(rows[labels == GOOD, 1]) == list(range(10, 50))


def test_one_large_text_is_sampled_throughout():
    passages = sample(["a" * 500_000 + "b" * 500_000], 200_000, np.random.default_rng(0))
    assert sum(map(len, passages)) == 200_000
    assert set("".join(passages)) == {"a", "b"}


def test_the_generator_learns_masked_tokens_from_context():
    from crawlsift.models.electra_backend import keras
    from crawlsift.models.electra_pretraining import ReplacedTokenDetection, mask

    shape = Architecture(
        vocab_size=9,
        embedding_size=32,
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=1,
    )
    network, chance = ReplacedTokenDetection(shape, np.ones(9)), np.random.default_rng(0)
    optimizer = keras.optimizers.Adam(0.005)
    optimizer.build(network.trainable_weights)
    network.compile(optimizer)
    # Each row repeats one of four tokens. Blind to context, the best loss is ln 4 plus 50 times 0.35.
    ids = np.repeat(np.arange(32, dtype=np.int32)[:, None] % 4 + 5, 20, axis=1)
    losses = [network.train_on_batch(mask(ids, chance)) for _ in range(200)]
    assert losses[0] > 30
    assert np.mean(losses[-10:]) < 1


@pytest.mark.parametrize("kind", ["curated", "good", "bad"])
def test_too_little_text_says_how_much_is_needed(kind, tmp_path):
    texts = {"curated": GOOD_TEXTS, "good": GOOD_TEXTS, "bad": BAD_TEXTS, kind: ["Of stutt.", " . " * 5000]}
    with pytest.raises(UsageError, match=f"at least 1,000 letters .* of {kind} text and was given 7"):
        train_electra(**texts, folder=tmp_path / "model", settings=SETTINGS, progress=print)
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize("wrong", [{"size": "huge"}, {"finetune_steps": 0}, {"pretrain_steps": -1}, {"steps": 5}])
def test_wrong_settings_are_refused(wrong):
    with pytest.raises(pydantic.ValidationError):
        ElectraSettings(**wrong)


def test_weights_have_the_names_and_layout_of_transformers(training):
    weights = Checkpoint.load(training[0]).weights
    assert weights["electra.encoder.layer.1.intermediate.dense.weight"].shape == (256, 128)
    assert weights["classifier.out_proj.weight"].shape == (2, 128)
    assert {name.split(".")[0] for name in weights} == {"electra", "classifier"}


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "spiece.model"])
@pytest.mark.parametrize("kept_bytes", [None, 0, 100])
def test_a_missing_or_cut_file_is_an_error_that_names_the_folder(copy, name, kept_bytes):
    if kept_bytes is None:
        (copy / name).unlink()
    else:
        os.truncate(copy / name, kept_bytes)
    with pytest.raises(UsageError, match="copy is not a whole ELECTRA checkpoint"):
        ElectraClassifier.load(copy)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"crawlsift_format": 2}, "Upgrade crawlsift"),
        ({"crawlsift_format": None}, "not written by crawlsift"),
        ({"num_hidden_layers": 3}, "does not match"),
        ({"num_hidden_layers": 1}, "does not match"),
        ({"vocab_size": 5000}, "does not match"),
    ],
)
def test_a_config_that_does_not_fit_is_refused(copy, change, message):
    config = copy / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(UsageError, match=message):
        ElectraClassifier.load(copy)
