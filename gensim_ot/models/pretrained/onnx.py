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
    EncoderSettings,
    read_basic_settings,
    read_json,
    read_settings,
)

_GRAPH = "onnx/model.onnx"  # its path in a model's folder
_DOWNLOADED = [_GRAPH, f"{_GRAPH}_data", "*.json"]  # patterns of the files that are needed
_BATCH_TEXTS = 32  # the most in one batch
_BATCH_TOKENS = 8192  # the most in one batch, with padding


class OnnxModel:
    """A sentence encoder from the hub, or a folder like one. Only its graph and settings are read.

    fastembed tokenizes the texts and runs the graph. It knows only some poolings, so pooling is
    done here. `read_basic_settings` explains `basic_settings_only`.
    """

    def __init__(self, name: str, basic_settings_only: bool) -> None:
        folder = _model_folder(name)
        if basic_settings_only:
            self._settings = read_basic_settings(folder)
        else:
            self._settings = read_settings(_settings_folder(name, folder))
        try:
            self._graph = _load_graph(folder)
            _configure_tokenizer(self._graph.tokenizer, self._settings)
            trial_output = self._graph.onnx_embed(["A trial."]).model_output
        except Exception as error:  # onnxruntime and tokenizers have no narrower kind in common
            raise ValueError(f"It does not run: {error}") from error
        _check_output(trial_output.shape, folder)
        self._num_unpooled = self._count_unpooled_tokens()

    @property
    def prompt(self) -> str:
        """What the model's own settings put before each text."""
        return self._settings.prompt

    def encode(self, texts: Sequence[str], show_progress_bar: bool = False) -> Floats:
        """Return a row per text. Texts of like length go together, which saves padding."""
        longest_first = np.argsort([-len(text) for text in texts], kind="stable")
        embeddings = tqdm(
            self._embeddings([self.prompt + texts[row] for row in longest_first]),
            desc="Encoding",
            total=len(texts),
            leave=False,
            unit=" texts",
            disable=not show_progress_bar,
        )
        return np.array(list(embeddings), np.float32)[longest_first.argsort()]

    def _embeddings(self, longest_first: list[str]) -> Iterator[Floats]:
        start = 0
        while start < len(longest_first):
            stop = start + self._batch_size(longest_first[start])
            output = self._graph.onnx_embed(longest_first[start:stop])
            for tokens, mask in zip(output.model_output, output.attention_mask, strict=True):
                yield self._pooled(tokens[mask > 0].astype(np.float32))
            start = stop

    def _batch_size(self, longest_text: str) -> int:
        """Put long texts in small batches, since attention takes memory by the length's square."""
        # At worst each character is a token, and two more open and close the text.
        most_tokens = min(len(longest_text) + 2, self._settings.max_tokens)
        return min(_BATCH_TEXTS, max(_BATCH_TOKENS // most_tokens, 1))

    def _pooled(self, tokens: Floats) -> Floats:
        """Return one text's embedding, from those of its tokens."""
        positions = np.arange(1, len(tokens) + 1)[self._num_unpooled :]
        tokens = tokens[self._num_unpooled :]
        if not len(tokens):  # zeros stand for no embedding
            tokens = np.zeros((1, tokens.shape[1]), np.float32)
            positions = np.array([1])
        parts = [POOLINGS[mode](tokens, positions) for mode in self._settings.poolings]
        return np.concatenate(parts)[: self._settings.dimensions]

    def _count_unpooled_tokens(self) -> int:
        """Count a prompt that the pooling leaves out, with any opening token but no closing one."""
        if self._settings.include_prompt or not self.prompt:
            return 0
        ids = self._graph.tokenizer.encode(self.prompt).ids
        has_closing_token = ids[-1] in self._graph.special_token_to_id.values()
        return len(ids) - 1 if has_closing_token else len(ids)


def _model_folder(name: str) -> Path:
    """Return the folder that has a model's graph, which is downloaded if need be."""
    from huggingface_hub import snapshot_download

    folder = Path(name)
    if not folder.is_dir():
        hub_name = name if "/" in name else f"sentence-transformers/{name}"
        folder = Path(snapshot_download(hub_name, allow_patterns=_DOWNLOADED))
    if not (folder / _GRAPH).is_file():
        raise ValueError(f"It has no {_GRAPH}. Use an ONNX export, or install the encoder extra.")
    return folder


def _settings_folder(name: str, folder: Path) -> Path:
    """Return the folder that has a model's settings.

    An export on the hub may lack them, as Xenova's do. Then they are fetched from its original.
    """
    from huggingface_hub import snapshot_download

    if Path(name).is_dir() or (folder / "modules.json").is_file():
        return folder
    original = read_json(folder / "config.json").get("_name_or_path", "")
    _, _, original_model = original.partition("/")
    _, _, exported_model = name.rpartition("/")
    if original_model != exported_model:  # then it is only the model that training started from
        return folder
    try:
        return Path(snapshot_download(original, allow_patterns="*.json"))
    except OSError as error:
        raise ValueError(f"Its settings are in {original}, which cannot be fetched.") from error


def _load_graph(folder: Path) -> Any:
    """Return fastembed's runner of a graph, with its tokenizer."""
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    # fastembed keeps one list of models for the process, and may know this name otherwise.
    key = uuid.uuid4().hex
    TextEmbedding.add_custom_model(
        key, PoolingType.DISABLED, normalization=False, sources=ModelSource(hf=key), dim=0
    )
    return TextEmbedding(key, cache_dir=str(folder), specific_model_path=str(folder)).model


def _configure_tokenizer(tokenizer: Any, settings: EncoderSettings) -> None:
    from tokenizers import normalizers

    tokenizer.enable_truncation(settings.max_tokens, direction=tokenizer.truncation["direction"])
    if settings.bert_normalizer and isinstance(tokenizer.normalizer, normalizers.BertNormalizer):
        tokenizer.normalizer = normalizers.BertNormalizer(**settings.bert_normalizer)
    if settings.lower_case:
        steps = [normalizers.Lowercase()]
        if tokenizer.normalizer is not None:
            steps.append(tokenizer.normalizer)
        tokenizer.normalizer = normalizers.Sequence(steps)


def _check_output(shape: tuple[int, ...], folder: Path) -> None:
    """Refuse a graph whose output is not texts by tokens by the model's width."""
    width = read_json(folder / "config.json").get("hidden_size", shape[-1])
    if len(shape) != 3 or shape[-1] != width:
        raise ValueError(
            "The first output of its graph is not the tokens' embeddings. Export it for "
            "feature extraction."
        )
