"""Runs a sentence encoder's ONNX export through fastembed, which needs no torch."""

import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from gensim_ot.core.arrays import Floats
from gensim_ot.models.pretrained.onnx_settings import (
    POOLINGS,
    Settings,
    read_json,
    read_settings,
    settings_of_0_3,
)

_GRAPH = "onnx/model.onnx"
_FILES = [_GRAPH, f"{_GRAPH}_data", "*.json"]
_BATCH_TEXTS = 32
_BATCH_TOKENS = 8192


class OnnxModel:
    """A model on the hub, or a folder like one. Only its graph and its settings are read.

    fastembed tokenizes and runs the graph. It knows only some poolings, so those are ours.
    """

    def __init__(self, name: str, as_in_0_3: bool) -> None:
        folder = _folder(name)
        if as_in_0_3:
            self._settings = settings_of_0_3(folder)
        else:
            self._settings = read_settings(_settings_folder(name, folder))
        try:
            self._graph = _opened(folder)
            _configure(self._graph.tokenizer, self._settings)
            shape = self._graph.onnx_embed(["A trial."]).model_output.shape
        except Exception as error:  # onnxruntime and tokenizers have no narrower kind in common
            raise ValueError(f"It does not run: {error}") from error
        width = read_json(folder / "config.json").get("hidden_size", shape[-1])
        if len(shape) != 3 or shape[-1] != width:
            raise ValueError(
                "The first output of its graph is not the tokens' embeddings. Export it for "
                "feature extraction."
            )
        self._unpooled = self._unpooled_tokens()

    @property
    def prompt(self) -> str:
        """What the model's own settings put before each text."""
        return self._settings.prompt

    def encode(self, texts: Sequence[str], show_progress_bar: bool = False) -> Floats:
        """Return a row per text. Texts of one length go together, which saves padding."""
        order = np.argsort([-len(text) for text in texts], kind="stable")
        rows = self._rows([self.prompt + texts[row] for row in order])
        bar = tqdm(
            rows, "Encoding", len(texts), False, unit=" texts", disable=not show_progress_bar
        )
        return np.array(list(bar), np.float32)[order.argsort()]

    def _rows(self, longest_first: list[str]) -> Iterator[Floats]:
        start = 0
        while start < len(longest_first):
            # Long texts go in small batches, since attention takes memory by the length's square.
            most_tokens = min(len(longest_first[start]) + 2, self._settings.max_tokens)
            size = min(_BATCH_TEXTS, max(_BATCH_TOKENS // most_tokens, 1))
            output = self._graph.onnx_embed(longest_first[start : start + size])
            for tokens, mask in zip(output.model_output, output.attention_mask, strict=True):
                yield self._pooled(tokens[mask > 0].astype(np.float32))
            start += size

    def _pooled(self, tokens: Floats) -> Floats:
        positions = np.arange(1, len(tokens) + 1)[self._unpooled :]
        tokens = tokens[self._unpooled :]
        if not len(tokens):  # zeros stand for no embedding
            tokens = np.zeros((1, tokens.shape[1]), np.float32)
            positions = np.array([1])
        parts = [POOLINGS[mode](tokens, positions) for mode in self._settings.poolings]
        return np.concatenate(parts)[: self._settings.dimensions]

    def _unpooled_tokens(self) -> int:
        """Count a prompt that the pooling leaves out, with any opening token but no closing one."""
        if self._settings.include_prompt or not self.prompt:
            return 0
        ids = self._graph.tokenizer.encode(self.prompt).ids
        is_closed = ids[-1] in self._graph.special_token_to_id.values()
        return len(ids) - is_closed


def _folder(name: str) -> Path:
    from huggingface_hub import snapshot_download

    folder = Path(name)
    if not folder.is_dir():
        hub_name = name if "/" in name else f"sentence-transformers/{name}"
        folder = Path(snapshot_download(hub_name, allow_patterns=_FILES))
    if not (folder / _GRAPH).is_file():
        raise ValueError(f"It has no {_GRAPH}. Use an ONNX export, or install the encoder extra.")
    return folder


def _settings_folder(name: str, folder: Path) -> Path:
    """Fetch the original's settings for an export on the hub that lacks them, as Xenova's do."""
    from huggingface_hub import snapshot_download

    if Path(name).is_dir() or (folder / "modules.json").is_file():
        return folder
    original = read_json(folder / "config.json").get("_name_or_path", "")
    # Under another name, it is only the model that training started from.
    if original.partition("/")[2] != name.rpartition("/")[2]:
        return folder
    try:
        return Path(snapshot_download(original, allow_patterns="*.json"))
    except OSError as error:
        raise ValueError(f"Its settings are in {original}, which cannot be fetched.") from error


def _opened(folder: Path) -> Any:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    # fastembed keeps one list of models for the process, and may know this name otherwise.
    key = uuid.uuid4().hex
    TextEmbedding.add_custom_model(
        key, PoolingType.DISABLED, normalization=False, sources=ModelSource(hf=key), dim=0
    )
    return TextEmbedding(key, str(folder), specific_model_path=str(folder)).model


def _configure(tokenizer: Any, settings: Settings) -> None:
    from tokenizers import normalizers

    tokenizer.enable_truncation(settings.max_tokens, direction=tokenizer.truncation["direction"])
    if settings.bert_normalizer and isinstance(tokenizer.normalizer, normalizers.BertNormalizer):
        tokenizer.normalizer = normalizers.BertNormalizer(**settings.bert_normalizer)
    if settings.lower_case:
        steps = [normalizers.Lowercase()]
        if tokenizer.normalizer is not None:
            steps.append(tokenizer.normalizer)
        tokenizer.normalizer = normalizers.Sequence(steps)
