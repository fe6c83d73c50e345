"""An ONNX export gives what sentence-transformers gives for the same folder, or is refused."""

import json
import shutil
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from tickets import letters

from gensim_ot.models.pretrained import encoder
from gensim_ot.models.pretrained.encoder import Encoder

pytestmark = pytest.mark.encoder

LONG = " ".join(text for text, *_ in letters(3))  # over 512 tokens
TEXTS = ["My Parcel is LATE", " Où est ma facture ?\n", "?", "我的包裹 [SEP]", LONG]
POOLING = "1_Pooling/config.json"
MODULES = "modules.json"
TRANSFORMER = "sentence_bert_config.json"
MODEL = "config_sentence_transformers.json"
TOKENIZER = "tokenizer_config.json"
PROMPTED = {"prompts": {"topic": "The topic of: ", "query": "Q: "}, "default_prompt_name": "topic"}
MODES = ["weightedmean", "cls", "max", "mean_sqrt_len_tokens", "mean", "lasttoken"]


@pytest.fixture(scope="module")
def sources():
    from huggingface_hub import hf_hub_download, snapshot_download

    files = ["*.json", "model.safetensors"]
    model = snapshot_download("sentence-transformers/all-MiniLM-L6-v2", allow_patterns=files)
    return Path(model), hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")


@pytest.fixture
def folder(sources, tmp_path, monkeypatch):
    """One model, with its weights for torch and its graph. We see only the graph."""
    model, graph = sources
    folder = tmp_path / "model"
    shutil.copytree(model, folder, ignore=shutil.ignore_patterns("*.safetensors", "onnx"))
    (folder / "model.safetensors").symlink_to(model / "model.safetensors")
    (folder / "onnx").mkdir()
    (folder / "onnx" / "model.onnx").symlink_to(graph)
    monkeypatch.setattr(encoder, "find_spec", lambda name: name == "fastembed")
    return folder


def change(folder, changes):
    """Add to each file's settings, or delete the file."""
    for name, settings in changes.items():
        path = folder / name
        if settings is None:
            path.unlink()
            continue
        before = json.loads(path.read_bytes()) if path.exists() else {}
        after = before + settings if isinstance(settings, list) else before | settings
        path.write_text(json.dumps(after))


def oracle(folder):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(str(folder))


def assert_alike(ours, theirs, **options):
    expected = theirs.encode(TEXTS, normalize_embeddings=True, **options)
    np.testing.assert_allclose(ours(TEXTS), expected, atol=1e-4)


CHANGES = {
    "as it is": {},
    "max, by flag": {POOLING: {"pooling_mode_max_tokens": True, "pooling_mode_mean_tokens": False}},
    "two flags": {POOLING: {"pooling_mode_cls_token": True}},
    "last token, by name": {POOLING: {"pooling_mode": "lasttoken"}},
    "every mode": {POOLING: {"pooling_mode": MODES}},
    "a prompt": {MODEL: PROMPTED},
    "no default prompt": {MODEL: PROMPTED | {"default_prompt_name": None}},
    "an unpooled prompt": {
        MODEL: PROMPTED,
        POOLING: {"pooling_mode": MODES, "include_prompt": False},
    },
    "fewer dimensions": {MODEL: {"truncate_dim": 64}},
    "a cased tokenizer": {TOKENIZER: {"do_lower_case": False}},
    "lower case": {TOKENIZER: {"do_lower_case": False}, TRANSFORMER: {"do_lower_case": True}},
    "accents": {TOKENIZER: {"strip_accents": False}},
    "a generic tokenizer": {
        TOKENIZER: {"do_lower_case": False, "tokenizer_class": "PreTrainedTokenizerFast"}
    },
    "a length over the tokenizer's": {TOKENIZER: {"model_max_length": 64}},
    "the tokenizer's last call": {TOKENIZER: {"max_length": 128}},
    "no length": {TRANSFORMER: {"max_seq_length": None}, TOKENIZER: {"model_max_length": 9999}},
    "an early name": {TRANSFORMER: None, "sentence_roberta_config.json": {"max_seq_length": 32}},
    "the end of a text": {TOKENIZER: {"truncation_side": "left"}},
    "no settings": {MODULES: None, POOLING: None, TRANSFORMER: None, MODEL: PROMPTED},
}


@pytest.mark.parametrize("changes", CHANGES.values(), ids=CHANGES)
def test_it_follows_the_settings(folder, changes):
    change(folder, changes)
    assert_alike(Encoder(folder), oracle(folder))


def test_it_follows_what_sentence_transformers_writes_today(folder, tmp_path):
    change(folder, {MODEL: PROMPTED, POOLING: {"pooling_mode": "max", "include_prompt": False}})
    model = oracle(folder)
    model.max_seq_length = 384
    model.save(str(tmp_path / "saved"), create_model_card=False)
    (folder / "onnx").rename(tmp_path / "saved" / "onnx")
    assert_alike(Encoder(tmp_path / "saved"), oracle(tmp_path / "saved"))


def test_an_export_on_the_hub_follows_the_settings_of_its_original(folder):
    assert_alike(Encoder("Xenova/all-MiniLM-L6-v2"), oracle(folder))


def test_it_is_refused_if_those_cannot_be_had(folder, monkeypatch):
    def download(name, allow_patterns):
        if name == "maker/model":
            raise OSError
        return folder

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    change(folder, {MODULES: None, POOLING: None, TRANSFORMER: None})
    change(folder, {"config.json": {"_name_or_path": "maker/model"}})
    with pytest.raises(ValueError, match="settings are in maker/model"):
        Encoder("exporter/model")
    assert_alike(Encoder("exporter/trained-further"), oracle(folder))


def test_the_pooling_is_where_the_modules_say(folder):
    change(folder, {POOLING: {"pooling_mode": "cls"}})
    (folder / "1_Pooling").rename(folder / "pool")
    (folder / MODULES).write_text((folder / MODULES).read_text().replace("1_Pooling", "pool"))
    assert_alike(Encoder(folder), oracle(folder))


@pytest.mark.parametrize("has_torch", [False, True])
def test_a_prefix_is_put_only_where_there_is_no_default_prompt(folder, monkeypatch, has_torch):
    if has_torch:
        monkeypatch.setattr(encoder, "find_spec", find_spec)
    folder = folder.rename(folder.with_name("e5-small"))
    assert_alike(Encoder(folder), oracle(folder), prompt="query: ")
    change(folder, {MODEL: PROMPTED})
    assert_alike(Encoder(folder), oracle(folder))


def test_topics_of_0_3_get_the_embeddings_that_they_had(folder):
    then = oracle(folder)  # the mean of 256 tokens, with no prompt
    record = {"name": str(folder), "probe": then.encode(encoder._PROBE).tolist()}
    change(folder, {MODEL: PROMPTED, POOLING: {"pooling_mode": "max"}, TRANSFORMER: None})
    assert_alike(Encoder.reopen(record, folder, None), then)


def module(kind):
    return [{"idx": 3, "name": "3", "path": "3", "type": kind}]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({MODULES: module("sentence_transformers.models.Dense")}, "lacks its Dense"),
        ({MODULES: module("sentence_transformers.models.WeightedLayerPooling")}, "lacks its Weig"),
        ({MODULES: module("custom.Normalize")}, "its own code, custom.Normalize"),
        ({MODULES: None}, "only with a modules.json"),
        ({POOLING: None}, "config.json is missing"),
        ({POOLING: {"pooling_mode": "median"}}, "'median' is unknown"),
        ({MODEL: {"model_type": "CrossEncoder"}}, "is a CrossEncoder"),
        ({MODEL: {"default_prompt_name": "mine"}}, "'mine' is not among"),
        ({TRANSFORMER: {"transformer_task": "fill-mask"}}, "setting transformer_task"),
        ({TRANSFORMER: {"processing_kwargs": {"text": {"max_length": 8}}}}, "processing_kwargs"),
        ({"config.json": {"hidden_size": 768}}, "not the tokens' embeddings"),
        ({"tokenizer.json": None}, "tokenizer.json"),
    ],
)
def test_what_it_cannot_follow_is_refused_with_the_cause(folder, changes, cause):
    change(folder, changes)
    with pytest.raises(ValueError, match=cause):
        Encoder(folder)


def test_the_cause_is_given_where_torch_is_installed_too(folder, monkeypatch):
    monkeypatch.setattr(encoder, "find_spec", find_spec)
    change(folder, {"model.safetensors": None, "onnx/model.onnx": None})
    (folder / "onnx" / "model.onnx").write_text("Not a graph")
    with pytest.raises(ValueError, match=r"model\.safetensors.*ONNX export: It does not run"):
        Encoder(folder)
