"""Sentence embeddings, from a sentence-transformers model or any object with ``encode``."""

import logging
import os
import re
import sys
from collections.abc import Sequence
from functools import partial
from importlib import metadata
from typing import Any

import numpy as np
from packaging.version import Version

from gensim_ot.corpus.embeddings import Embeddings
from gensim_ot.support.alerts import argument, counted, either
from gensim_ot.support.arrays import Floats

logger = logging.getLogger(__name__)

Record = dict[str, Any]
"""What is saved of an encoder: any ``name``, and a ``probe`` embedding to know it by."""

_PROBE = "The same encoder gives this sentence the same numbers."
_SAME = 0.99  # a cosine
_OFFICIAL = re.compile(r"(sentence-transformers/)?\w[\w.-]*")


class Encoder:
    """Code that comes with a named model is never run."""

    def __init__(self, given: Any) -> None:
        self.given, self.record = given, dict[str, Any](name=None, probe=None)
        if isinstance(given, (str, os.PathLike)):
            model = _named_model(name := os.fspath(given))
            self._encode = partial(model.encode, show_progress_bar=sys.stderr.isatty())
            probe = model.encode([_PROBE], normalize_embeddings=True, show_progress_bar=False)
            self.record = {"name": name, "probe": np.asarray(probe[0], float).round(4).tolist()}
        elif callable(getattr(given, "encode", None)):
            self._encode = given.encode
        else:
            raise TypeError(
                "encoder must be a model's name on the hub, its folder, or an object with an "
                f"encode method; got {type(given).__name__}."
            )

    @classmethod
    def again(cls, record: Record, given: Any) -> "Encoder":
        """Open the encoder that a fit had. A file may name only sentence-transformers' own."""
        name = record["name"]
        if given is None and not (name and _OFFICIAL.fullmatch(name) and not os.path.lexists(name)):
            which = f"the encoder {name!r}" if name else "the encoder that they were found with"
            cure = either("call set_params(encoder=...)", "name it yourself with --encoder")
            raise ValueError(f"These topics need {which}. If you trust it, {cure}.")
        encoder = cls(name if given is None else given)
        probe, expected = encoder.record["probe"], record["probe"]
        if probe and expected and (len(probe) != len(expected) or np.dot(probe, expected) < _SAME):
            raise ValueError(
                f"{encoder.record['name']} does not encode texts as the encoder of these topics "
                f"did. Give {argument('encoder')} the model that was {name!r}, or fit again."
            )
        encoder.given = given
        return encoder

    def __call__(self, texts: Sequence[str], width: int = 1) -> Floats:
        """Return a row per text, with zeros for an empty one. Copies are encoded once."""
        if not (distinct := list(dict.fromkeys(filter(str.strip, texts)))):
            return np.zeros((len(texts), width), np.float32)
        logger.info("Encoding %s", counted(len(distinct), "text"))
        (found := Embeddings.of(self._encode(distinct))).check_rows(len(distinct))
        rows = np.vstack((found.rows(slice(None)), np.zeros((1, found.width), np.float32)))
        places = {text: place for place, text in enumerate(distinct)}
        return rows[[places.get(text, -1) for text in texts]]


def _named_model(name: str) -> Any:
    cure = "Run: pip install 'sentence-transformers>=6'"
    try:
        installed = metadata.version("sentence-transformers")
    except metadata.PackageNotFoundError:
        raise ImportError(f"An encoder needs the encoder extra. {cure}") from None
    if Version(installed).major < 6:
        raise ImportError(
            f"sentence-transformers {installed} can run code from an encoder's files, even when "
            f"it is told not to. {cure}"
        )
    logger.info("Loading %s", name)
    from sentence_transformers import SentenceTransformer
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    try:
        return SentenceTransformer(os.path.expanduser(name), trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"The encoder {name} cannot be loaded. Check its name and the network, or give its "
            f"folder. {str(error).splitlines()[0]}"
        ) from error
