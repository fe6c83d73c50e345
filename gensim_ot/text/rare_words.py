"""Lets the words that are too rare for the dictionary count, through a model's word vectors."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gensim_ot.core.corpus.block import BagWithRareWords
from gensim_ot.core.messages import warn
from gensim_ot.models.for_texts import pooled_rare_words, reads_rare_words
from gensim_ot.text.preprocessor import Corpus


def with_rare_words(corpus: Any, rare_words: list[list[str]] | None, model: Any) -> Any:
    """Let each bag carry its text's rare words."""
    if rare_words is None or not reads_rare_words(model):
        return corpus
    pooled = pooled_rare_words(model, rare_words)
    pairs = zip(corpus, pooled, strict=True)
    bags = (BagWithRareWords(bag, own) if own else bag for bag, own in pairs)
    return Corpus(bags, corpus.dictionary)


def name_of(given: Any) -> str | None:
    """Return what a source can be opened by, from any folder. An object has no name."""
    if not isinstance(given, (str, os.PathLike)):
        return None
    path = Path(given).expanduser()
    return str(path.resolve()) if path.exists() else os.fspath(given)


@dataclass
class FittedSource:
    """The source of word vectors that a fit had, which a loaded model lacks."""

    name: str  # empty, if it was an object
    has_warned: bool = False

    @classmethod
    def of(cls, model: Any) -> FittedSource | None:
        """Return that of a model, if it reads rare words."""
        return cls(name_of(model.word_vectors) or "") if reads_rare_words(model) else None

    def lend(self, given: Any, model: Any) -> None:
        """Give a model a source. If the fit's own is not to be had, say so once, and go on."""
        if given is not None and name_of(given) != self.name:
            if given is not model.word_vectors:
                model.word_vectors = given
        elif model.word_vectors is None and not self.has_warned:
            self._reopen(given, model)

    def _reopen(self, given: Any, model: Any) -> None:
        cause = ""
        if self.name:
            cause = f"{self.name} is not there, or is not for a saved model to open. "
        if given is not None:
            try:
                model.word_vectors = given
                return
            except (OSError, ValueError, ImportError) as error:
                cause = f"{error} "
        self.has_warned = True
        warn(
            "Only the dictionary's words count, since this model lacks the source of its word "
            f"vectors. {cause}For rarer words to count as they did in the fit, "
            "call set_params(word_vectors=...)."
        )
