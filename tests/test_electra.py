import json
import os
import random
import shutil
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pydantic
import pytest
import safetensors.numpy
from electras import PROSE, SPAM, documents, finetuned, untrained

from crawlsift.corpus.errors import UsageError
from crawlsift.corpus.training_text import Labelled, Span
from crawlsift.models.electra import ElectraClassifier
from crawlsift.models.electra_checkpoint import WORDS, Checkpoint
from crawlsift.models.electra_settings import ElectraSettings
from crawlsift.models.electra_windows import WIDTH, windows

MIXED = [*documents(PROSE + SPAM, 30, seed=5), "Hún.", "Hann fór."]

TRAIN_ON_ONE_CORE = """
import os, pathlib, sys
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
import crawlsift.models.electra, crawlsift.pipelines.chain, crawlsift.pipelines.evaluate, crawlsift.pipelines.train
assert not {"tensorflow", "keras"} & set(sys.modules)
from electras import finetuned, untrained
finetuned(untrained()).save(pathlib.Path(sys.argv[1]))
"""
USE_FOUR_DEVICES = """
import json, pathlib, sys
from crawlsift.models.electra_backend import tf
[cpu] = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 4)
from crawlsift.models.electra import ElectraClassifier
from electras import *
folder, texts = pathlib.Path(sys.argv[1]), json.load(sys.stdin)
classifier = ElectraClassifier.load(folder)
finetuned(untrained(), batch=2).save(folder / "spread")
json.dump([len(classifier.devices), classifier.score(texts).tolist()], sys.stdout)
"""


def run_python(code, folder, given="", **environment):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("TF_", "KERAS_"))}
    command, tests = [sys.executable, "-c", code, folder], Path(__file__).parent
    done = subprocess.run(command, input=given, env=inherited | environment, cwd=tests, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("electra") / "new folder"
    finetuned(untrained()).save(folder)
    return folder


@pytest.fixture(scope="module")
def classifier(folder):
    return ElectraClassifier.load(folder)


@pytest.fixture
def copy(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "copy")


def test_it_tells_unseen_good_text_from_bad(classifier):
    assert classifier.score(documents(PROSE, 10, seed=3)).min() > 0.5
    assert classifier.score(documents(SPAM, 10, seed=4)).max() < 0.5


def test_spans_teach_which_part_of_a_bad_text_is_bad():
    """Were whole texts the lesson, prose would be bad as often as not."""
    pairs = list(zip(documents(PROSE, 30, seed=9), documents(SPAM, 30, seed=10), strict=True))
    spans = [Labelled(f"{good} {bad}", 0, (Span(len(good), len(f"{good} {bad}"), "Spam"),)) for good, bad in pairs]
    clean = [Labelled(f"{bad} {good}", 1, (Span(0, len(bad), "Spam"),)) for good, bad in pairs]
    prose, spam = ElectraClassifier(finetuned(untrained(), spans + clean, finetune_steps=80)).score(pairs[0])
    assert prose > 0.8 > 0.2 > spam


def test_another_process_on_one_core_silently_writes_the_same_bytes_despite_its_keras_json(folder, tmp_path):
    (tmp_path / ".keras").mkdir()
    (tmp_path / ".keras/keras.json").write_text('{"backend": "torch", "floatx": "float16", "epsilon": 1}')
    assert run_python(TRAIN_ON_ONE_CORE, tmp_path / "again", HOME=str(tmp_path)) == ""
    same = {
        path.name for path in folder.iterdir() if path.read_bytes() == (tmp_path / "again" / path.name).read_bytes()
    }
    assert same == {"config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"}


def test_four_devices_score_as_one_does_and_learn_nearly_the_same(copy, classifier):
    """Each gets two windows of a batch of eight. They clip their gradients apart, hence the tolerance."""
    # Enough windows for every device, and all of one bucket, since each device compiles each bucket.
    pieces = (" ".join(documents(PROSE + SPAM, 9, seed))[:400] for seed in range(200))
    texts = [text for text in pieces if 64 < len(classifier.tokenizer.encode(text)) <= WIDTH]
    assert len(texts) > 32
    devices, scores = json.loads(run_python(USE_FOUR_DEVICES, copy, json.dumps(texts)))
    assert (devices, scores) == (4, classifier.score(texts).tolist())
    assert ElectraClassifier.load(copy / "spread").score(texts) == pytest.approx(scores, abs=0.05)


@pytest.mark.parametrize("device", ["gpu", "tpu"])
def test_an_absent_device_is_an_error(folder, device):
    from crawlsift.models.electra_backend import tf

    if tf.config.list_physical_devices(device.upper()):
        pytest.skip(f"this machine has a {device}")
    with pytest.raises(UsageError, match=f"finds no {device.upper()} here"):
        ElectraClassifier.load(folder, device)


def test_bfloat16_changes_scores_but_little(folder):
    exact, rounded = (ElectraClassifier.load(folder, precision=name).score(MIXED) for name in ("float32", "bfloat16"))
    assert 0 < np.abs(exact - rounded).max() < 0.01


def test_a_score_ignores_batch_order_and_threads(folder, classifier):
    together = classifier.score(MIXED)
    assert len(set(together)) == len(MIXED)
    fresh = ElectraClassifier.load(folder)
    with ThreadPoolExecutor(4) as pool:
        alone = np.concatenate(list(pool.map(lambda text: fresh.score([text]), MIXED[::-1])))
    assert alone[::-1].tobytes() == together.tobytes()


def test_odd_texts_get_scores(classifier):
    scores = classifier.score(["", " \n", "?!", "\ud800\0", "漢字", "a" * 100_000])
    assert scores[:2].tolist() == [0, 0]
    assert ((scores[2:] > 0) & (scores[2:] < 1)).all()
    assert classifier.score([]).shape == (0,)


@pytest.mark.parametrize("words", [100, 2000])
def test_windows_ignore_line_breaks_and_spacing_around_punctuation(classifier, words):
    chance, gaps = random.Random(6), ["", " ", "\n", "\r\n\r\n", "\t", "\xa0", "\x85"]
    for _ in range(20):
        pairs = [(chance.choice(PROSE + SPAM), chance.choice(".,„“()-–…%€/' ")) for _ in range(words)]
        tight = "".join(word + mark for word, mark in pairs)
        loose = "".join(word + chance.choice(gaps) + mark + chance.choice(gaps) for word, mark in pairs)
        first, second = (windows(text, classifier.tokenizer) for text in (tight, unicodedata.normalize("NFD", loose)))
        assert list(map(list, first)) == list(map(list, second))


def test_text_cannot_forge_special_tokens(classifier):
    tokenizer = classifier.tokenizer
    assert not {tokenizer.cls, tokenizer.sep, tokenizer.pad} & set(tokenizer.encode("[CLS] [SEP] [PAD] hún"))


def test_a_huge_text_is_judged_by_a_few_windows_spread_over_it(classifier):
    text = " ".join(documents(PROSE, 300, seed=7) + documents(SPAM, 300, seed=8))
    assert len(windows(text, classifier.tokenizer)) <= 12
    assert classifier.score([text]) == pytest.approx([0.5], abs=0.1)


def test_padding_is_not_attended_to(folder, classifier):
    checkpoint = Checkpoint.load(folder)
    words = checkpoint.weights[WORDS].copy()
    words[checkpoint.tokenizer.pad, ::2] += 1
    changed = ElectraClassifier(replace(checkpoint, weights=checkpoint.weights | {WORDS: words}))
    assert changed.score(["Hún fór heim."]) == classifier.score(["Hún fór heim."])


@pytest.mark.parametrize("wrong", [{"size": "huge"}, {"finetune_steps": 0}, {"device": "npu"}, {"steps": 5}])
def test_wrong_settings_are_refused(wrong):
    with pytest.raises(pydantic.ValidationError):
        ElectraSettings(**wrong)


def test_weights_have_the_names_and_layout_of_transformers(folder):
    weights = safetensors.numpy.load_file(folder / "model.safetensors")
    assert weights["electra.encoder.layer.0.intermediate.dense.weight"].shape == (256, 128)
    assert weights["classifier.weight"].shape == (2, 128)
    assert {name.split(".")[0] for name in weights} == {"electra", "classifier"}


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json"])
@pytest.mark.parametrize("kept_bytes", [None, 0, 100])
def test_a_missing_or_cut_file_is_an_error_that_names_the_folder(copy, name, kept_bytes):
    if kept_bytes is None:
        (copy / name).unlink()
    else:
        os.truncate(copy / name, kept_bytes)
    with pytest.raises(UsageError, match="copy is not a checkpoint"):
        ElectraClassifier.load(copy)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"crawlsift_format": 3}, "Upgrade crawlsift"),
        ({"crawlsift_format": None}, "not written by crawlsift"),
        ({"num_hidden_layers": 3}, "does not match"),
        ({"vocab_size": 5000}, "does not match"),
        ({"num_attention_heads": 3}, "does not divide"),
    ],
)
def test_a_config_that_does_not_fit_is_refused(copy, change, message):
    config = copy / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(UsageError, match=message):
        ElectraClassifier.load(copy)
