"""Sentence embeddings, from a named model or any object with ``encode``.

Topics can read only the embeddings of the encoder that they were found with, and a saved model
does not hold that encoder. So it holds a *probe*: the embedding of one fixed sentence, by which
the encoder is recognised when it is opened again.
"""

from __future__ import annotations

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

EncoderRecord = dict[str, Any]
"""What is saved of an encoder.

- ``name``: its name or folder, or ``None`` for an object.
- ``prefix``: what we put before each text. Release 0.3 did not save this key.
- ``probe``: its embedding of `_PROBE`, or ``None`` if it has none to be known by.
"""

_PROBE = "The same encoder gives this sentence the same numbers."
_SAME_ENCODER = 0.99  # the cosine of a text's two embeddings, from which topics can read both
_IDENTICAL = 0.9995  # the cosine from which two embeddings differ only by rounding
_OFFICIAL_NAME = re.compile(r"(sentence-transformers/|Xenova/)?\w[\w.-]*")


class Encoder:
    """Turns texts into sentence embeddings of length one.

    Code that comes with a named model is never run.

    Parameters
    ----------
    given : str, path or object
        A model's name on the hub, its folder, or anything with ``encode``.
    fitted : dict, optional
        The record of a fit. A named model then reads texts as it did in that fit.
    """

    def __init__(self, given: Any, fitted: EncoderRecord | None = None) -> None:
        self.given = given
        self.record: EncoderRecord = {"name": None, "prefix": "", "probe": None}
        self._remembered: dict[str, Floats] = {}  # embeddings by text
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
    def of(cls, given: Any) -> Encoder:
        """Open an encoder, unless it is open."""
        return given if isinstance(given, cls) else cls(given)

    @classmethod
    def reopen(cls, record: EncoderRecord, given: Any, earlier: Encoder | None) -> Encoder:
        """Open the encoder that a fit had, and refuse one that differs from it or from `earlier`.

        If none is `given`, the record's name is opened. That may come from anyone's file, so it
        must be an official one.
        """
        name = record["name"]
        if given is None and not (name and is_official(name)):
            needed = f"the encoder {name!r}" if name else "the encoder that they were found with"
            raise ValueError(
                f"These topics need {needed}. If you trust it, call set_params(encoder=...)."
            )
        encoder = cls(name if given is None else given, fitted=record)
        if encoder._differs(record, earlier):
            wrong = encoder.record["name"] or f"This {type(given).__name__}"
            right = f"the model that was {name!r}" if name else "the one that they had before"
            raise ValueError(
                f"{wrong} does not encode texts as the encoder of these topics did. "
                f"Give encoder= {right}, or fit again."
            )
        encoder.given = given
        return encoder

    def remember(self, record: EncoderRecord, texts: Sequence[str], embeddings: Floats) -> None:
        """Take over earlier embeddings, if their record shows that this very encoder made them."""
        if any(record.get(key) != self.record[key] for key in ("name", "prefix")):
            return
        if _cosine(self.record["probe"], record.get("probe") or ()) >= _IDENTICAL:
            rows = zip(texts, embeddings, strict=True)
            # A text that was set aside has zeros, and may be wanted this time.
            self._remembered = {text: embedding for text, embedding in rows if embedding.any()}

    def __call__(self, texts: Sequence[str], width: int = 1) -> Floats:
        """Return a row per text, with zeros for a blank one. Copies are encoded once.

        `width` is the number of columns in case that all texts are blank.
        """
        distinct = dict.fromkeys(text for text in texts if text.strip())
        rows = {text: self._remembered[text] for text in distinct if text in self._remembered}
        new_texts = [text for text in distinct if text not in rows]
        if new_texts:
            rows.update(zip(new_texts, self._embed_new(new_texts), strict=True))
        if rows:
            width = len(next(iter(rows.values())))
        zeros = np.zeros(width, np.float32)
        return np.array([rows.get(text, zeros) for text in texts]).reshape(-1, width)

    def of_words(self, words: Sequence[str]) -> Floats:
        """Return a row per word or phrase, each encoded by itself."""
        if not words:
            return np.zeros((0, 1), np.float32)
        logger.info("Encoding %s", counted(len(words), "word"))
        return self._embed([word.replace("_", " ") for word in words])

    def if_known(self, texts: Sequence[str]) -> Floats | None:
        """Return a row for each of some texts of our own, or ``None`` if the encoder lacks any."""
        try:
            embeddings = self._embed(list(texts))
        except Exception:  # a lookup table knows only its own texts, and may raise anything
            return None
        return embeddings if embeddings.any(axis=1).all() else None

    def _open(self, name: str, fitted: EncoderRecord | None) -> None:
        """Load a named model, and fill in the record."""
        # A fit that named its encoder and saved no prefix followed only its basic settings.
        basic_settings_only = fitted is not None and bool(fitted["name"]) and "prefix" not in fitted
        model = _named_model(name, basic_settings_only)
        if fitted is not None:
            prefix = fitted.get("prefix", "")
        else:
            prefix = "" if _has_default_prompt(model) else prefix_of(name)

        def encode(texts: list[str]) -> Any:
            shows_progress = len(texts) > 1 and sys.stderr.isatty()
            return model.encode([prefix + text for text in texts], show_progress_bar=shows_progress)

        self._encode = encode
        (probe,) = self._embed([_PROBE])
        self.record = {"name": name, "prefix": prefix, "probe": _as_saved(probe)}

    def _embed(self, texts: list[str]) -> Floats:
        """Call the model, and check what it returns."""
        embeddings = Embeddings.of(self._encode(texts))
        embeddings.check_rows(len(texts))
        return embeddings.rows(slice(None))

    def _embed_new(self, texts: list[str]) -> Floats:
        """Embed the user's texts. An object is probed after the first, since it may learn those."""
        logger.info("Encoding %s", counted(len(texts), "text"))
        embeddings = self._embed(texts)
        if self._first_text is None:
            self._first_text = texts[0]
            if not self.record["probe"]:
                self.record["probe"] = self._probe_of_object(embeddings)
        return embeddings

    def _probe_of_object(self, embeddings: Floats) -> list[float] | None:
        """Return a probe, unless it is unfit to be saved beside these documents' embeddings."""
        probe = self._repeatable_embedding(_PROBE)
        if probe is None or len(probe) != embeddings.shape[1]:
            return None
        # A lookup table may fall back on a document's row, which must not be saved.
        is_a_documents = (embeddings @ probe).max() >= _IDENTICAL
        return None if is_a_documents else _as_saved(probe)

    def _embedding_if_any(self, text: str) -> Floats | None:
        """Return a text's embedding, or ``None`` if the encoder has none for it."""
        embeddings = self.if_known([text])
        return None if embeddings is None else embeddings[0]

    def _repeatable_embedding(self, text: str) -> Floats | None:
        """Return a text's embedding if it comes out the same twice. Others can be held to that."""
        first = self._embedding_if_any(text)
        if first is None:
            return None
        second = self._embedding_if_any(text)
        if second is None or _cosine(first, second) < _IDENTICAL:
            return None
        return first

    def _differs(self, record: EncoderRecord, earlier: Encoder | None) -> bool:
        """Say whether this is shown to be another encoder than a fit's.

        It is compared by the fit's probe, or else by a text that the `earlier` encoder has had.
        """
        if record["probe"]:
            probe = self._embedding_if_any(_PROBE)
            if probe is not None:
                return _cosine(probe, record["probe"]) < _SAME_ENCODER
        if earlier is None or earlier._first_text is None:
            return False
        embedding = self._embedding_if_any(earlier._first_text)
        expected = earlier._repeatable_embedding(earlier._first_text)
        if embedding is None or expected is None:
            return False
        return _cosine(embedding, expected) < _SAME_ENCODER


def is_official(name: str) -> bool:
    """Say whether a name can only be that of a model from one of two known owners on the hub."""
    return bool(_OFFICIAL_NAME.fullmatch(name)) and not os.path.lexists(name)


def _cosine(embedding: Any, other: Any) -> float:
    """Return the cosine of two embeddings of length one, or zero if their widths differ."""
    return float(np.dot(embedding, other)) if len(embedding) == len(other) else 0.0


def _as_saved(embedding: Floats) -> list[float]:
    return embedding.astype(float).round(4).tolist()


def _has_default_prompt(model: Any) -> bool:
    """Say whether a model's own settings put something before each text."""
    if isinstance(model, OnnxModel):
        return bool(model.prompt)
    return bool(model.prompts.get(model.default_prompt_name))


def _named_model(name: str, basic_settings_only: bool) -> Any:
    """Load a model with sentence-transformers, which can use a GPU, or else its ONNX export."""
    loaders: dict[str, Callable[[str], Any]] = {}
    if find_spec("sentence_transformers"):
        loaders["With sentence-transformers"] = _torch_model
    if find_spec("fastembed"):
        loaders["As an ONNX export"] = partial(OnnxModel, basic_settings_only=basic_settings_only)
    if not loaders:
        raise ImportError(
            "An encoder needs the onnx extra, or the encoder extra, which brings torch. "
            "Run: pip install fastembed"
        )

    logger.info("Loading %s", name)
    errors = []
    sentences = [f"The encoder {name} cannot be loaded."]
    if not Path(name).expanduser().is_dir():
        sentences.append("Check its name and the network, or give its folder.")
    for way, load in loaders.items():
        try:
            return load(os.path.expanduser(name))
        except (OSError, ValueError) as error:
            errors.append(error)
            first_line, _, _ = str(error).partition("\n")
            sentences.append(f"{way}: {first_line}")
    raise ValueError(" ".join(sentences)) from errors[0]


def _torch_model(name: str) -> Any:
    installed = metadata.version("sentence-transformers")
    if Version(installed).major < 6:
        raise ImportError(
            f"sentence-transformers {installed} can run code from an encoder's files, even when "
            "it is told not to. Run: pip install 'sentence-transformers>=6'"
        )
    from sentence_transformers import SentenceTransformer
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    return SentenceTransformer(name, trust_remote_code=False)
