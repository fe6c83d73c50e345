"""Sentence embeddings, from a named model or any object with ``encode``."""

import logging
import os
import re
import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from packaging.version import Version

from gensim_ot.core.arrays import Floats
from gensim_ot.core.corpus.embeddings import Embeddings
from gensim_ot.core.messages import counted
from gensim_ot.models.pretrained.onnx import OnnxModel
from gensim_ot.models.pretrained.prefixes import prefix_of

logger = logging.getLogger(__name__)

Record = dict[str, Any]
"""What is saved of an encoder.

That is any ``name``; the ``prefix`` that we put before each text, which release 0.3 did not save;
and any ``probe``, the embedding of a sentence of our own, to know the encoder by.
"""

_PROBE = "The same encoder gives this sentence the same numbers."
_SAME, _IDENTICAL = 0.99, 0.9995  # cosines
_OFFICIAL = re.compile(r"(sentence-transformers/|Xenova/)?\w[\w.-]*")
_HUB_ADVICE = "Check its name and the network, or give its folder. "


class Encoder:
    """Code that comes with a named model is never run.

    Parameters
    ----------
    given : str, path or object
        A model's name on the hub, its folder, or anything with ``encode``.
    fitted : dict, optional
        The record of a fit. A named model then reads texts as it did in that fit.
    """

    def __init__(self, given: Any, fitted: Record | None = None) -> None:
        self.given = given
        self.record: Record = {"name": None, "prefix": "", "probe": None}
        self._known: dict[str, Floats] = {}
        self._first_text: str | None = None  # a user's own words, so never saved
        if isinstance(given, (str, os.PathLike)):
            self._open(os.fspath(given), fitted)
        elif callable(getattr(given, "encode", None)):
            self._encode = given.encode
        else:
            raise TypeError(
                "encoder must be a model's name on the hub, its folder, or an object with an "
                f"encode method; got {type(given).__name__}."
            )

    @classmethod
    def of(cls, given: Any) -> "Encoder":
        """Open an encoder, unless it is open."""
        return given if isinstance(given, cls) else cls(given)

    @classmethod
    def again(cls, record: Record, given: Any, earlier: "Encoder | None") -> "Encoder":
        """Open the encoder that a fit had, and refuse one that differs from it or from `earlier`.

        A file may name only those of two known owners.
        """
        name = record["name"]
        if given is None and not (name and is_official(name)):
            which = f"the encoder {name!r}" if name else "the encoder that they were found with"
            raise ValueError(
                f"These topics need {which}. If you trust it, call set_params(encoder=...)."
            )
        encoder = cls(name if given is None else given, record)
        if encoder._differs(record, earlier):
            other = encoder.record["name"] or f"This {type(given).__name__}"
            right = f"the model that was {name!r}" if name else "the one that they had before"
            raise ValueError(
                f"{other} does not encode texts as the encoder of these topics did. "
                f"Give encoder= {right}, or fit again."
            )
        encoder.given = given
        return encoder

    def remember(self, record: Record, texts: Sequence[str], embeddings: Floats) -> None:
        """Take over earlier embeddings, if this very encoder made them."""
        is_alike = all(record.get(key) == self.record[key] for key in ("name", "prefix"))
        if is_alike and _cosine(self.record["probe"], record.get("probe") or ()) >= _IDENTICAL:
            self._known = dict(zip(texts, embeddings, strict=True))

    def __call__(self, texts: Sequence[str], width: int = 1) -> Floats:
        """Return a row per text, with zeros for an empty one. Copies are encoded once."""
        distinct = dict.fromkeys(filter(str.strip, texts))
        rows = {text: self._known[text] for text in distinct if text in self._known}
        new = [text for text in distinct if text not in rows]
        if new:
            logger.info("Encoding %s", counted(len(new), "text"))
            embeddings = self._rows(new)
            rows.update(zip(new, embeddings, strict=True))
            if self._first_text is None:
                self._first_text = new[0]
                self.record["probe"] = self.record["probe"] or self._object_probe(embeddings)
        zeros = np.zeros(len(next(iter(rows.values()))) if rows else width, np.float32)
        return np.array([rows.get(text, zeros) for text in texts]).reshape(-1, len(zeros))

    def of_words(self, words: Sequence[str]) -> Floats:
        """Return a row per word or phrase, each encoded by itself."""
        if not words:
            return np.zeros((0, 1), np.float32)
        logger.info("Encoding %s", counted(len(words), "word"))
        return self._rows([word.replace("_", " ") for word in words])

    def _open(self, name: str, fitted: Record | None) -> None:
        as_in_0_3 = fitted is not None and bool(fitted["name"]) and "prefix" not in fitted
        model = _named_model(name, as_in_0_3)
        if fitted is not None:
            self.record["prefix"] = fitted.get("prefix", "")
        elif not _has_default_prompt(model):
            self.record["prefix"] = prefix_of(name)

        def encode(texts: list[str]) -> Any:
            has_bar = len(texts) > 1 and sys.stderr.isatty()
            prefixed = [self.record["prefix"] + text for text in texts]
            return model.encode(prefixed, show_progress_bar=has_bar)

        self._encode = encode
        self.record["name"] = name
        self.record["probe"] = _as_saved(self._rows([_PROBE])[0])

    def _rows(self, texts: list[str]) -> Floats:
        embeddings = Embeddings.of(self._encode(texts))
        embeddings.check_rows(len(texts))
        return embeddings.rows(slice(None))

    def _answer(self, text: str) -> Floats | None:
        """Return a text's embedding, if the encoder has one."""
        try:
            row = self._rows([text])[0]
        except Exception:  # a lookup table knows only its own texts, and may raise anything
            return None
        return row if row.any() else None

    def _steady_answer(self, text: str) -> Floats | None:
        """Return an embedding that others can be held to, since it comes out the same again."""
        row = self._answer(text)
        repeated = None if row is None else self._answer(text)
        if repeated is None or _cosine(row, repeated) < _IDENTICAL:
            return None
        return row

    def _object_probe(self, embeddings: Floats) -> list[float] | None:
        """Probe only after the first texts, since an object may learn from those."""
        row = self._steady_answer(_PROBE)
        if row is None or len(row) != embeddings.shape[1]:
            return None
        if (embeddings @ row).max() >= _IDENTICAL:  # a table that falls back on a document's row
            return None
        return _as_saved(row)

    def _differs(self, record: Record, earlier: "Encoder | None") -> bool:
        """Compare by the probe, or else by a text that the earlier encoder has had."""
        if record["probe"]:
            row = self._answer(_PROBE)
            if row is not None:
                return _cosine(row, record["probe"]) < _SAME
        if earlier is None or earlier._first_text is None:
            return False
        row = self._answer(earlier._first_text)
        expected = earlier._steady_answer(earlier._first_text)
        return row is not None and expected is not None and _cosine(row, expected) < _SAME


def is_official(name: str) -> bool:
    """Say whether a name can only be that of a model from one of two known owners on the hub."""
    return bool(_OFFICIAL.fullmatch(name)) and not os.path.lexists(name)


def _cosine(row: Any, other: Any) -> float:
    return float(np.dot(row, other)) if len(row) == len(other) else 0.0


def _as_saved(row: Floats) -> list[float]:
    return row.astype(float).round(4).tolist()


def _has_default_prompt(model: Any) -> bool:
    if isinstance(model, OnnxModel):
        return bool(model.prompt)
    return bool(model.prompts.get(model.default_prompt_name))


def _named_model(name: str, as_in_0_3: bool) -> Any:
    """Try sentence-transformers, which can use a GPU, and then the model's ONNX export."""
    loaders: dict[str, Callable[[str], Any]] = {}
    if find_spec("sentence_transformers"):
        loaders["With sentence-transformers"] = _torch_model
    if find_spec("fastembed"):
        loaders["As an ONNX export"] = partial(OnnxModel, as_in_0_3=as_in_0_3)
    if not loaders:
        raise ImportError(
            "An encoder needs the onnx extra, or the encoder extra, which brings torch. "
            "Run: pip install fastembed"
        )
    logger.info("Loading %s", name)
    errors = []
    causes = []
    for way, load in loaders.items():
        try:
            return load(os.path.expanduser(name))
        except (OSError, ValueError) as error:
            errors.append(error)
            causes.append(f"{way}: " + str(error).partition("\n")[0])
    advice = "" if Path(name).expanduser().is_dir() else _HUB_ADVICE
    raise ValueError(
        f"The encoder {name} cannot be loaded. {advice}{' '.join(causes)}"
    ) from errors[0]


def _torch_model(name: str) -> Any:
    if Version(installed := metadata.version("sentence-transformers")).major < 6:
        raise ImportError(
            f"sentence-transformers {installed} can run code from an encoder's files, even when "
            "it is told not to. Run: pip install 'sentence-transformers>=6'"
        )
    from sentence_transformers import SentenceTransformer
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    return SentenceTransformer(name, trust_remote_code=False)
