"""Warm starts and pre-training."""

import json
from dataclasses import replace

import huggingface_hub.constants
import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
import tokenizers
from electras import GOOD_TEXTS, PROSE, SPAM, documents, finetuned, untrained

from crawlsift.corpus.errors import UsageError
from crawlsift.models import electra_fitting
from crawlsift.models.electra import ElectraClassifier
from crawlsift.models.electra_checkpoint import WORDS
from crawlsift.models.electra_detection import ReplacedTokenDetection, choose_masked
from crawlsift.models.electra_devices import find_devices
from crawlsift.models.electra_network import TokenClassifier
from crawlsift.models.electra_pretraining import pretrain
from crawlsift.models.electra_settings import Architecture, ElectraSettings
from crawlsift.models.electra_start import warm_start

SHAPE = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
WORD_LIST = ["ónotað", *PROSE, *SPAM, *".,!"]


def write_foreign(folder, model_type):
    """A checkpoint as others publish them: another head, and each family's own names and tokenizer."""
    folder.mkdir(parents=True)
    if model_type == "xlm-roberta":
        pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "▁", *".,!", *(f"▁{word}" for word in WORD_LIST)]
        tokenizer = tokenizers.Tokenizer(tokenizers.models.Unigram([(piece, -1.0) for piece in pieces], 3, False))
        tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
        tokenizer.enable_truncation(5)
        tokenizer.save(str(folder / "tokenizer.json"))
    else:
        pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORD_LIST]
        (folder / "vocab.txt").write_text("\n".join(pieces) + "\n", "utf-8")
        (folder / "tokenizer_config.json").write_text('{"strip_accents": false}')
    own = {"electra": {"embedding_size": 16}, "bert": {}, "xlm-roberta": {"pad_token_id": 1}}[model_type]
    config = {"model_type": model_type, "vocab_size": len(pieces), "max_position_embeddings": 130, **SHAPE, **own}
    (folder / "config.json").write_text(json.dumps(config))
    shape = Architecture.model_validate({"embedding_size": 32} | config)
    weights = {name: array * 1.5 for name, array in TokenClassifier(shape, {}, "float32").arrays().items()}
    stored = {f"{shape.family}.{name}".replace("classifier", "pooler"): array for name, array in weights.items()}
    if model_type == "bert":
        stored = {
            name.replace("Norm.weight", "Norm.gamma"): array.astype(ml_dtypes.bfloat16)
            for name, array in stored.items()
        }
    safetensors.numpy.save_file(stored, folder / "model.safetensors")
    return weights


def pretrained(start, work, progress=lambda *_: None, texts=GOOD_TEXTS, **settings):
    chosen = ElectraSettings(**{"pretrain_steps": 6, "batch": 2} | settings)
    return pretrain(start, lambda: texts, work, chosen, find_devices("cpu", "auto"), progress)


@pytest.mark.parametrize("model_type", ["electra", "bert", "xlm-roberta"])
def test_a_foreign_checkpoint_becomes_a_classifier_of_its_own_family(model_type, tmp_path):
    weights = write_foreign(tmp_path / "theirs", model_type)
    start = warm_start(str(tmp_path / "theirs"), layers=1)
    assert set(start.weights) == {name for name in weights if "layer.1" not in name and "classifier" not in name}
    assert all(np.allclose(array, weights[name], rtol=0.01) for name, array in start.weights.items())
    assert start.tokenizer.encode("hún , kom\nheim .").tolist() == start.tokenizer.encode("hún,kom heim.").tolist()

    trained = finetuned(start)
    [unused], [used] = start.tokenizer.encode("ónotað"), start.tokenizer.encode("hún")
    changed = (trained.weights[WORDS] != start.weights[WORDS]).any(axis=1)
    assert (changed[unused], changed[used]) == (False, True)
    trained.save(tmp_path / "ours")
    assert json.loads((tmp_path / "ours/config.json").read_text())["model_type"] == model_type
    prose, spam = ElectraClassifier.load(tmp_path / "ours").score(documents(PROSE, 1, 3) + documents(SPAM, 1, 3))
    assert prose > 0.5 > spam


def test_a_hub_name_is_looked_up_with_its_revision(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    write_foreign(tmp_path / "models--someone--bert/snapshots" / ("a" * 40), "bert")
    assert warm_start(f"someone/bert@{'a' * 40}", None).architecture.num_hidden_layers == 2
    for name in "someone/bert", "no/such/folder":
        with pytest.raises(UsageError, match=f"{name} is no folder, and the hub did not give it"):
            warm_start(name, None)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "gpt2"}, "model_type is 'gpt2'"),
        ({"hidden_act": "relu"}, "hidden_act is 'relu'"),
        ({"max_position_embeddings": 64}, "positions"),
        ({"num_hidden_layers": 3}, "lacks encoder.layer.2"),
    ],
)
def test_a_network_of_another_kind_is_refused(change, message, tmp_path):
    write_foreign(folder := tmp_path / "theirs", "bert")
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | change))
    with pytest.raises(UsageError, match=message):
        warm_start(str(folder), None)


def test_a_pickle_is_never_opened_and_layers_must_exist(tmp_path):
    write_foreign(folder := tmp_path / "theirs", "bert")
    with pytest.raises(UsageError, match="the network has 2"):
        warm_start(str(folder), layers=3)
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(UsageError, match=r"no model\.safetensors"):
        warm_start(str(folder), None)


@pytest.fixture(scope="module")
def warm(tmp_path_factory):
    write_foreign(folder := tmp_path_factory.mktemp("warm") / "theirs", "xlm-roberta")
    return warm_start(str(folder), layers=1)


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("work")


@pytest.fixture(scope="module")
def unbroken(warm, work):
    return pretrained(warm, work).weights


def steps_until(stop, last, start, work, texts=GOOD_TEXTS):
    def progress(stage, step, steps):
        seen.append(step)
        if step >= last:
            raise stop

    seen = []
    with pytest.raises(stop):
        pretrained(start, work, progress, texts)
    return seen


def test_pretraining_resumes_to_the_same_bytes_after_an_interruption_and_a_crash(warm, unbroken, tmp_path, monkeypatch):
    assert steps_until(KeyboardInterrupt, 2, warm, tmp_path) == [0, 1, 2]
    monkeypatch.setattr(electra_fitting, "SAVE_EVERY", -1)
    assert steps_until(MemoryError, 6, warm, tmp_path) == [2, 3, 4, 5, 6]
    steps = []
    resumed = pretrained(warm, tmp_path, lambda stage, step, _: steps.append(step)).weights
    assert steps == [6]
    assert all(resumed[name].tobytes() == array.tobytes() for name, array in unbroken.items())
    assert not np.array_equal(unbroken[WORDS], warm.weights[WORDS])


def test_other_text_or_weights_do_not_resume(warm, unbroken, work):
    other = replace(warm, weights=warm.weights | {WORDS: warm.weights[WORDS] * 2})
    cases = (warm, GOOD_TEXTS[1:]), (other, GOOD_TEXTS), (warm, GOOD_TEXTS)
    assert [steps_until(KeyboardInterrupt, 0, start, work, texts) for start, texts in cases] == [[0], [0], [6]]


def test_too_little_text_to_pretrain_on_is_refused(tmp_path):
    with pytest.raises(UsageError, match="at least 126 tokens"):
        pretrained(untrained(), tmp_path, texts=["Of stutt."])


def test_the_generator_learns_masked_tokens_from_context():
    # Each row repeats one of four tokens. Blind to context, the best loss is ln 4 plus 50 times 0.35.
    ids, chance = np.repeat(np.arange(32, dtype=np.int32)[:, None] % 4 + 5, 20, axis=1), np.random.default_rng(0)
    shape, networks = Architecture(vocab_size=9, embedding_size=32, **SHAPE | {"num_hidden_layers": 1}), []

    def network(*arguments):
        networks.append(ReplacedTokenDetection(*arguments, mask=4, token_counts=np.ones(9)))
        return networks[-1]

    def batches(_):
        while True:
            yield {"ids": ids, "present": np.ones(ids.shape, np.float32), **choose_masked(*ids.shape, chance)}

    stage = electra_fitting.Stage("pre-training", network, batches, np.arange(9), 400, 0.01)
    electra_fitting.fit(
        replace(untrained(), architecture=shape), stage, find_devices("cpu", "float32"), lambda *_: None
    )
    assert networks[0].loss(next(batches(0))) < 2
    assert network(shape, {}, "float32").loss(next(batches(0))) > 30
