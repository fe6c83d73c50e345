"""Sentence embeddings, from a named model or any object with ``encode``."""

import logging
import os
import re
import sys
from collections.abc import Sequence
from functools import partial
from importlib import metadata
from importlib.util import find_spec
from typing import Any

import numpy as np
from packaging.version import Version

from gensim_ot.corpus.embeddings import Embeddings
from gensim_ot.pipeline.onnx import OnnxModel
from gensim_ot.support.alerts import argument, counted, either
from gensim_ot.support.arrays import Floats, unit_rows

logger = logging.getLogger(__name__)

Record = dict[str, Any]
"""What is saved of an encoder: any ``name``, and a ``probe`` embedding to know it by."""

_PROBE = "The same encoder gives this sentence the same numbers."
_SAME, _IDENTICAL = 0.99, 0.9995  # cosines
_OFFICIAL = re.compile(r"(sentence-transformers/|Xenova/)?\w[\w.-]*")


class Encoder:
    """Code that comes with a named model is never run."""

    def __init__(self, given: Any) -> None:
        self.given, self.record = given, dict[str, Any](name=None, probe=None)
        self._known: dict[str, Floats] = {}
        if isinstance(given, (str, os.PathLike)):
            model = _named_model(name := os.fspath(given))
            self._encode = partial(model.encode, show_progress_bar=sys.stderr.isatty())
            probe = unit_rows(np.asarray(model.encode([_PROBE], show_progress_bar=False), float))
            self.record = {"name": name, "probe": probe[0].round(4).tolist()}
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
    def again(cls, record: Record, given: Any) -> "Encoder":
        """Open the encoder that a fit had. A file may name only those of two known owners."""
        name = record["name"]
        if given is None and not (name and _OFFICIAL.fullmatch(name) and not os.path.lexists(name)):
            which = f"the encoder {name!r}" if name else "the encoder that they were found with"
            cure = either("call set_params(encoder=...)", "name it yourself with --encoder")
            raise ValueError(f"These topics need {which}. If you trust it, {cure}.")
        encoder = cls(name if given is None else given)
        if encoder.record["probe"] and record["probe"] and encoder._likeness(record) < _SAME:
            raise ValueError(
                f"{encoder.record['name']} does not encode texts as the encoder of these topics "
                f"did. Give {argument('encoder')} the model that was {name!r}, or fit again."
            )
        encoder.given = given
        return encoder

    def remember(self, record: Record, texts: Sequence[str], embeddings: Floats) -> None:
        """Take over earlier embeddings, if this very encoder made them."""
        if record.get("name") == self.record["name"] and self._likeness(record) >= _IDENTICAL:
            self._known = dict(zip(texts, embeddings, strict=True))

    def __call__(self, texts: Sequence[str], width: int = 1) -> Floats:
        """Return a row per text, with zeros for an empty one. Copies are encoded once."""
        distinct = dict.fromkeys(filter(str.strip, texts))
        rows = {text: self._known[text] for text in distinct if text in self._known}
        if new := [text for text in distinct if text not in rows]:
            logger.info("Encoding %s", counted(len(new), "text"))
            (found := Embeddings.of(self._encode(new))).check_rows(len(new))
            rows.update(zip(new, found.rows(slice(None)), strict=True))
        zeros = np.zeros(len(next(iter(rows.values()))) if rows else width, np.float32)
        return np.array([rows.get(text, zeros) for text in texts]).reshape(-1, len(zeros))

    def _likeness(self, record: Record) -> float:
        probe, other = self.record["probe"], record.get("probe") or ()
        return float(np.dot(probe, other)) if len(probe) == len(other) else 0.0


def _named_model(name: str) -> Any:
    """Try sentence-transformers, which can use a GPU, and then the model's ONNX export."""
    loaders = [load for package, load in _LOADERS.items() if find_spec(package)]
    if not loaders:
        raise ImportError(
            "An encoder needs the onnx extra, or the encoder extra, which brings torch. "
            "Run: pip install fastembed"
        )
    logger.info("Loading %s", name)
    errors = []
    for load in loaders:
        try:
            return load(os.path.expanduser(name))
        except (OSError, ValueError) as error:
            errors.append(error)
    raise ValueError(
        f"The encoder {name} cannot be loaded. Check its name and the network, or give its "
        f"folder. {str(errors[0]).splitlines()[0]}"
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


_LOADERS = {"sentence_transformers": _torch_model, "fastembed": OnnxModel}
