"""Reads the settings in an encoder's folder, as sentence-transformers does.

An ONNX export has only the transformer's graph. What comes before and after it, such as a prompt
and the pooling, is in JSON files. A setting that we cannot follow is refused with its cause.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gensim_ot.core.arrays import Floats, Ints

# Each takes one text's token embeddings, and their positions, counted from 1.
POOLINGS: dict[str, Callable[[Floats, Ints], Floats]] = {
    "cls": lambda tokens, _: tokens[0],
    "max": lambda tokens, _: tokens.max(axis=0),
    "mean": lambda tokens, _: tokens.mean(axis=0),
    "mean_sqrt_len_tokens": lambda tokens, _: tokens.sum(axis=0) / np.sqrt(len(tokens)),
    "weightedmean": lambda tokens, positions: positions @ tokens / positions.sum(),
    "lasttoken": lambda tokens, _: tokens[-1],
}
# Older releases of sentence-transformers wrote a flag for each, and joined them in this order.
_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
_MODULES = ("Transformer", "Pooling", "Normalize")  # that a model may have, in their order
# The transformer's settings that we follow, or that do not change what `encode` returns.
_FREE_SETTINGS = (
    "max_seq_length",
    "do_lower_case",
    "unpad_inputs",
    "query_length",
    "document_length",
)
# Those that must have their usual value.
_FIXED_SETTINGS = {
    "transformer_task": "feature-extraction",
    "modality_config": {"text": {"method": "forward", "method_output_name": "last_hidden_state"}},
    "module_output_name": "token_embeddings",
}
_GENERIC_TOKENIZERS = ("PreTrainedTokenizerFast", "TokenizersBackend")  # follow tokenizer.json
_BASIC_MAX_TOKENS = 256  # under `read_basic_settings`, unless the model says otherwise
_CURE = "Install the encoder extra, and give the model that it was exported from."


@dataclass(frozen=True)
class EncoderSettings:
    """What happens to a text before and after the graph."""

    max_tokens: int
    poolings: tuple[str, ...] = ("mean",)
    prompt: str = ""
    include_prompt: bool = True  # in the pooling
    lower_case: bool = False
    dimensions: int | None = None  # how many of the first are kept
    bert_normalizer: dict[str, Any] | None = None  # options in place of those in tokenizer.json


def read_settings(folder: Path) -> EncoderSettings:
    """Return the settings in a model's folder, or refuse those that an export cannot meet."""
    if not (folder / "modules.json").is_file():
        return _bare_settings(folder)
    pooling = _pooling_config(folder)
    transformer = _transformer_config(folder)
    model = read_json(folder / "config_sentence_transformers.json")
    if model.get("model_type", "SentenceTransformer") != "SentenceTransformer":
        raise ValueError(f"It is a {model['model_type']}. Give a sentence encoder.")
    return EncoderSettings(
        max_tokens=transformer.get("max_seq_length") or _longest_input(folder),
        poolings=_poolings(pooling),
        prompt=_default_prompt(model),
        include_prompt=pooling.get("include_prompt", True),
        lower_case=transformer.get("do_lower_case", False),
        dimensions=model.get("truncate_dim"),
        bert_normalizer=_bert_normalizer(folder),
    )


def read_basic_settings(folder: Path) -> EncoderSettings:
    """Return only a longest input, and pooling by the first token or else by the mean.

    This is for topics that release 0.3 saved, which followed no other setting. With a prompt or
    another pooling the embeddings differ so much that those topics would refuse their encoder.
    """
    pooling = read_json(folder / "1_Pooling" / "config.json")
    is_cls = pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
    transformer = read_json(folder / "sentence_bert_config.json")
    tokenizer = read_json(folder / "tokenizer_config.json")
    limits = [
        transformer.get("max_seq_length", _BASIC_MAX_TOKENS),
        tokenizer.get("model_max_length"),
        tokenizer.get("max_length"),
    ]
    return EncoderSettings(
        max_tokens=min(limit for limit in limits if limit),
        poolings=("cls",) if is_cls else ("mean",),
    )


def read_json(path: Path) -> Any:
    """Return what a file of settings holds. A missing file holds none."""
    if not path.is_file():
        return {}
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is damaged. Get the model again.") from error


def _bare_settings(folder: Path) -> EncoderSettings:
    """Return the defaults for a transformer that sentence-transformers did not save."""
    for name in ("1_Pooling/config.json", "sentence_bert_config.json"):
        if (folder / name).is_file():
            raise ValueError(f"It has {name}, which counts only with a modules.json. Add that.")
    architectures = read_json(folder / "config.json").get("architectures") or []
    if any(name.endswith("ForCausalLM") for name in architectures):
        raise ValueError("It is a model for writing text. Give a sentence encoder.")
    return EncoderSettings(
        max_tokens=_longest_input(folder), bert_normalizer=_bert_normalizer(folder)
    )


def _pooling_config(folder: Path) -> dict[str, Any]:
    """Return the settings of the model's Pooling module."""
    modules = read_json(folder / "modules.json")
    _check_modules(modules)
    path = folder / modules[1]["path"] / "config.json"
    if not path.is_file():
        raise ValueError(f"{path} is missing. Get the model again.")
    return read_json(path)


def _check_modules(modules: list[dict[str, Any]]) -> None:
    """Check that only pooling follows the transformer. A normalisation changes no direction."""
    for position, module in enumerate(modules):
        package = module["type"].partition(".")[0]
        kind = module["type"].rpartition(".")[2]
        if package != "sentence_transformers":
            raise ValueError(f"It needs its own code, {module['type']}. Give another model.")
        if position >= len(_MODULES) or kind != _MODULES[position]:
            raise ValueError(f"The export lacks its {kind} module. {_CURE}")
    if len(modules) < 2:
        raise ValueError("Its modules.json names no Pooling module. Give a sentence encoder.")
    if Path(modules[0]["path"]) != Path():
        raise ValueError(f"Its transformer's settings are apart, in {modules[0]['path']}. {_CURE}")


def _poolings(config: dict[str, Any]) -> tuple[str, ...]:
    """Return the modes of pooling, which are given by name or by flags. The default is the mean."""
    modes = config.get("pooling_mode")
    if not modes:
        modes = [mode for flag, mode in _POOLING_FLAGS.items() if config.get(flag)] or ["mean"]
    if isinstance(modes, str):
        modes = [modes]
    for mode in modes:
        if mode not in POOLINGS:
            raise ValueError(f"Its pooling mode {mode!r} is unknown. {_CURE}")
    return tuple(modes)


def _transformer_config(folder: Path) -> dict[str, Any]:
    """Return the transformer's settings, and refuse any that an export cannot follow."""
    # The earliest models named the file after their architecture.
    paths = [folder / "sentence_bert_config.json", *sorted(folder.glob("sentence_*_config.json"))]
    config: dict[str, Any] = {}
    for path in paths:
        config = read_json(path) or {}
        if config:
            break
    for key, value in config.items():
        is_followed = key in _FREE_SETTINGS or value == _FIXED_SETTINGS.get(key)
        if value and not is_followed:
            raise ValueError(f"The export cannot follow its setting {key}. {_CURE}")
    return config


def _longest_input(folder: Path) -> int:
    """Return the most tokens that the model takes.

    The tokenizer's ``max_length`` is ignored, since it only records how that was last called.
    """
    limits = [
        read_json(folder / "tokenizer_config.json").get("model_max_length"),
        read_json(folder / "config.json").get("max_position_embeddings"),
    ]
    # transformers writes -1 or 1e30 where there is none.
    known = [limit for limit in limits if limit and 0 < limit < 1e20]
    if not known:
        raise ValueError("It has no longest input. Set model_max_length in tokenizer_config.json.")
    return int(min(known))


def _default_prompt(model: dict[str, Any]) -> str:
    """Return what the model's settings put before each text."""
    name = model.get("default_prompt_name")
    if name is None:
        return ""
    prompts = {"query": "", "document": ""} | model.get("prompts", {})
    if name not in prompts:
        raise ValueError(f"Its default prompt {name!r} is not among its prompts. Add it.")
    return prompts[name] or ""


def _bert_normalizer(folder: Path) -> dict[str, Any] | None:
    """Return the options from which BERT's own tokenizer classes build their normalizer anew."""
    config = read_json(folder / "tokenizer_config.json")
    if config.get("tokenizer_class") in _GENERIC_TOKENIZERS:
        return None
    return {
        "lowercase": config.get("do_lower_case", True),
        "strip_accents": config.get("strip_accents"),
        "handle_chinese_chars": config.get("tokenize_chinese_chars", True),
    }
