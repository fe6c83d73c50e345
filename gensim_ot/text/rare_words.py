"""Lets the words that are too rare for the dictionary count, through a model's word vectors.

That needs the source of the vectors whenever texts are read, and a saved model has only its name.
"""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gensim_ot.core.messages import warn
from gensim_ot.models.for_texts import pooled_rare_words, reads_rare_words
from gensim_ot.models.snapshot import KeptCorpus
from gensim_ot.text.preprocessing.bags import CountedTexts


def with_rare_words(counted: CountedTexts, model: Any) -> KeptCorpus:
    """Return the texts' corpus. If the model reads rare words, it carries those of each text."""
    rare_words = None
    if counted.rare_words is not None and reads_rare_words(model):
        pooled = pooled_rare_words(model, counted.rare_words)
        rare_words = np.array(pooled) if any(pooled) else None
    return KeptCorpus(counted.counts, rare_words, counted.dictionary)


def name_of(source: Any) -> str | None:
    """Return the name by which a source can be opened from any folder. An object has none."""
    if not isinstance(source, (str, os.PathLike)):
        return None
    path = Path(source).expanduser()
    return str(path.resolve()) if path.exists() else os.fspath(source)


@dataclass
class FittedSource:
    """What is remembered of the source of word vectors that a fit had."""

    name: str  # empty, if it was an object
    has_warned: bool = False  # that it cannot be opened

    @classmethod
    def of(cls, model: Any) -> FittedSource | None:
        """Return a model's source, or None if it does not read rare words."""
        if not reads_rare_words(model):
            return None
        return cls(name_of(model.word_vectors) or "")

    def attach(self, source: Any, model: Any) -> None:
        """Give a model the `source` that a `TextModel` has as its ``word_vectors``, if need be.

        A source other than the fit's is the user's choice, so it is an error if it does not open.
        If the fit's own is not to be had, say so once, and go on without.
        """
        if source is not None and name_of(source) != self.name:
            if source is not model.word_vectors:
                model.word_vectors = source
        elif model.word_vectors is None and not self.has_warned:
            self._reopen(source, model)

    def _reopen(self, source: Any, model: Any) -> None:
        if source is not None:
            try:
                model.word_vectors = source
            except (OSError, ValueError, ImportError) as error:
                cause = f"{error} "
            else:
                return
        elif self.name:
            cause = f"{self.name} is not there, or is not for a saved model to open. "
        else:
            cause = ""
        self.has_warned = True
        warn(
            "Only the dictionary's words count, since this model lacks the source of its word "
            f"vectors. {cause}For rarer words to count as they did in the fit, "
            "call set_params(word_vectors=...)."
        )
