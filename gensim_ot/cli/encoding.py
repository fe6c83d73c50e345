"""Sentence embeddings, from a sentence-transformers model."""

import os
import re
import sys
from collections.abc import Sequence
from importlib import metadata
from typing import Any

import numpy as np
from packaging.version import Version

from gensim_ot.cli.console import counted, say
from gensim_ot.support.arrays import Floats

_PROBE = "The same encoder gives this sentence the same numbers."
_SAME = 0.99  # a cosine
_OFFICIAL = re.compile(r"(sentence-transformers/)?\w[\w.-]*")


class Encoder:
    """A model from the hub or a folder. Code that comes with it is never run."""

    def __init__(self, name: str) -> None:
        _require_library()
        say(f"Loading {name}")
        from sentence_transformers import SentenceTransformer
        from transformers.utils import logging

        logging.disable_progress_bar()
        try:
            self._model = SentenceTransformer(os.path.expanduser(name), trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise ValueError(
                f"The encoder {name} cannot be loaded. Check its name and the network, or give its "
                f"folder. {str(error).splitlines()[0]}"
            ) from error
        self._name = name

    @classmethod
    def again(cls, record: dict[str, Any], name: str | None) -> "Encoder":
        """Load the encoder that a fit had. A folder may name only sentence-transformers' own."""
        recorded = record["name"]
        if name is None and (not _OFFICIAL.fullmatch(recorded) or os.path.lexists(recorded)):
            raise ValueError(
                f"These topics need the encoder {recorded!r}. If you trust it, name it yourself "
                "with --encoder."
            )
        encoder = cls(name or recorded)
        probe, expected = encoder.record()["probe"], record["probe"]
        if len(probe) != len(expected) or np.dot(probe, expected) < _SAME:
            raise ValueError(
                f"{name or recorded} does not encode texts as the encoder of these topics did. "
                f"Give --encoder the model that was {recorded!r}, or fit again."
            )
        return encoder

    def record(self) -> dict[str, Any]:
        """Return its name, and an embedding to know it by."""
        probe = self._model.encode([_PROBE], normalize_embeddings=True, show_progress_bar=False)
        return {"name": self._name, "probe": np.asarray(probe[0], float).round(4).tolist()}

    def encode(self, texts: Sequence[str]) -> Floats:
        """Return a row per text, with zeros for an empty one. Copies are encoded once."""
        distinct = list(dict.fromkeys(filter(None, texts)))
        say(f"Encoding {counted(len(distinct), 'text')}")
        rows = np.asarray(self._model.encode(distinct, show_progress_bar=sys.stderr.isatty()))
        places = {text: place for place, text in enumerate(distinct)}
        rows = np.vstack([rows, np.zeros_like(rows[:1])]).astype(np.float32)
        return rows[[places.get(text, -1) for text in texts]]


def _require_library() -> None:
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
