"""Runs a sentence encoder's ONNX export through fastembed, which needs no torch."""

import json
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from gensim_ot.support.arrays import Floats

_GRAPH = "onnx/model.onnx"
_FILES = [_GRAPH, f"{_GRAPH}_data", "*.json"]
_PLAIN_MODULES = "Transformer", "Pooling", "Normalize"
_TOKENS = 256  # unless the model says otherwise
_BATCH = 32


class OnnxModel:
    """A model on the hub, or a folder like one. Only its graph and its settings are read."""

    def __init__(self, name: str) -> None:
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType

        folder = _folder(name)
        modules = [module["type"] for module in _settings(folder / "modules.json") or ()]
        if others := [module for module in modules if not module.endswith(_PLAIN_MODULES)]:
            raise ValueError(f"Its ONNX export lacks {others[0]}, so it needs the encoder extra.")
        pooling = _settings(folder / "1_Pooling" / "config.json")
        by_first = pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
        width = _settings(folder / "config.json").get("hidden_size", 0)
        # fastembed keeps one list of models for the process, and may know this name otherwise.
        TextEmbedding.add_custom_model(
            key := uuid.uuid4().hex,
            PoolingType.CLS if by_first else PoolingType.MEAN,
            normalization=True,
            sources=ModelSource(hf=name),
            dim=width,
        )
        self._model: Any = TextEmbedding(key, str(folder), specific_model_path=str(folder))
        limit = _settings(folder / "sentence_bert_config.json").get("max_seq_length", _TOKENS)
        tokenizer = self._model.model.tokenizer
        tokenizer.enable_truncation(min(limit, tokenizer.truncation["max_length"]))

    def encode(self, texts: Sequence[str], show_progress_bar: bool = False) -> Floats:
        """Return a row per text. Texts of one length go together, which saves padding."""
        order = np.argsort(list(map(len, texts)), kind="stable")
        rows = self._model.embed((texts[row] for row in order), batch_size=_BATCH)
        bar = tqdm(
            rows, "Encoding", len(texts), False, unit=" texts", disable=not show_progress_bar
        )
        return np.array(list(bar), np.float32)[order.argsort()]


def _folder(name: str) -> Path:
    from huggingface_hub import snapshot_download

    if not (folder := Path(name)).is_dir():
        hub_name = name if "/" in name else f"sentence-transformers/{name}"
        folder = Path(snapshot_download(hub_name, allow_patterns=_FILES))
    if not (folder / _GRAPH).is_file():
        raise ValueError(f"It has no {_GRAPH}. Use an ONNX export, or install the encoder extra.")
    return folder


def _settings(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}
