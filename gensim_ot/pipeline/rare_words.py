"""Lets the words that are too rare for the dictionary count, through a model's word vectors."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

from gensim_ot.compat.word_vectors import pool_rare_words
from gensim_ot.corpus.rare_words import BagWithRareWords
from gensim_ot.support.alerts import either, warn
from gensim_ot.text.preprocessor import Corpus


def reads_rare_words(model: Any) -> bool:
    """Say whether a model reads through word vectors, and can look up more of them."""
    return model._vector_source is not None and not model._options.exact


def with_rare_words(corpus: Any, rare_words: list[list[str]] | None, model: Any) -> Any:
    """Let each bag carry its text's rare words."""
    if rare_words is None or not reads_rare_words(model):
        return corpus
    pooled = pool_rare_words(rare_words, model._vector_source, model._pretrained)
    pairs = zip(corpus, pooled, strict=True)
    bags = (BagWithRareWords(bag, own) if own else bag for bag, own in pairs)
    return Corpus(bags, corpus.dictionary)


@dataclass
class NamedVectors:
    """The name or path of the vectors that a fit had, which a loaded model opens again."""

    name: str | None
    is_missing: bool = False

    @classmethod
    def of(cls, given: Any) -> NamedVectors:
        """Take the ``word_vectors`` of a fit. An object has no name."""
        return cls(os.fspath(given) if isinstance(given, (str, os.PathLike)) else None)

    def lend(self, given: Any, model: Any) -> None:
        """Give a model the source that it lacks. It can do without the one that is named here."""
        is_named = self.name is not None and (given is None or self.of(given).name == self.name)
        if is_named and model.word_vectors is None and not self.is_missing:
            self._reopen(given, model)
        elif not is_named and given is not None and given is not model.word_vectors:
            model.word_vectors = given

    def _reopen(self, given: Any, model: Any) -> None:
        cause = "They are not there, or are of a kind that a saved model may not open."
        if given is not None:
            try:
                model.word_vectors = given
                return
            except (OSError, ValueError, ImportError) as error:
                cause = str(error)
        self.is_missing = True
        cure = either("call set_params(word_vectors=...)", "give --word-vectors")
        warn(
            f"Only the dictionary's words count, without the word vectors {self.name!r}. {cause} "
            f"For rarer words to count too, {cure}."
        )
