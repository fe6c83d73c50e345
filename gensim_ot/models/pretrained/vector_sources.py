"""Opens whatever holds word vectors, and looks words up in it."""

from __future__ import annotations

import logging
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from gensim_ot.core.arrays import Floats
from gensim_ot.models.pretrained.encoder import Encoder, is_official
from gensim_ot.models.pretrained.vector_files import read_vector_file

logger = logging.getLogger(__name__)

# What a name looks like if the user means a file, and if they mean one of spaCy's pipelines.
_FILE_NAME = re.compile(r".*\.(vec|txt|bin|kv|model|gz|bz2|zip)", re.IGNORECASE)
_SPACY_NAME = re.compile(r"[a-z]{2,3}_(core|ent|dep|sent)_\w+")


class VectorSource:
    """Gives words their pretrained vectors. `open` returns the subclass that suits its argument."""

    def __init__(self, given: Any) -> None:
        self.given = given  # as the user passed it

    @staticmethod
    def open(given: Any) -> VectorSource:
        """Take a name, a path or an object, as ``word_vectors`` does."""
        if isinstance(given, VectorSource):
            return given
        loaded = _load(os.fspath(given)) if isinstance(given, (str, os.PathLike)) else given
        loaded = getattr(loaded, "wv", loaded)  # where Word2Vec and FastText keep their vectors
        if isinstance(loaded, (KeyedVectors, Mapping)):
            words = loaded.index_to_key if isinstance(loaded, KeyedVectors) else loaded
            return _LookupSource(
                given,
                has_vector=loaded.__contains__,
                get_vector=loaded.__getitem__,
                list_words=lambda: words,
            )
        if isinstance(loaded, Encoder) or callable(getattr(loaded, "encode", None)):
            return _EncoderSource(given, Encoder.of(loaded))
        vocab = getattr(loaded, "vocab", loaded)  # where a spaCy pipeline keeps its vectors
        if hasattr(vocab, "has_vector") and hasattr(vocab, "strings"):
            return _LookupSource(
                given,
                has_vector=vocab.has_vector,
                get_vector=vocab.get_vector,
                list_words=lambda: _spacy_words(vocab),
            )
        raise TypeError(
            "word_vectors takes the name of a spaCy pipeline or a sentence encoder, a word2vec or "
            "fastText file, any of those once loaded, a mapping from words to vectors, or, in "
            f"OTLdaModel alone, an array; got {type(given).__name__}."
        )

    def __call__(self, words: Sequence[str]) -> Floats:
        """Return a row per word, zero where it has no vector. If none has, there is one column."""
        raise NotImplementedError


class _EncoderSource(VectorSource):
    """A sentence encoder, which gives any word a vector by reading it as a text."""

    def __init__(self, given: Any, encoder: Encoder) -> None:
        super().__init__(given)
        self._encoder = encoder

    def __call__(self, words: Sequence[str]) -> Floats:
        return self._encoder.of_words(words)


class _LookupSource(VectorSource):
    """A table of vectors, which may lack a word or spell it otherwise."""

    def __init__(
        self,
        given: Any,
        has_vector: Callable[[str], bool],
        get_vector: Callable[[str], Any],
        list_words: Callable[[], Iterable[Any]],
    ) -> None:
        super().__init__(given)
        self._has_vector = has_vector
        self._get_vector = get_vector
        self._list_words = list_words

    def __call__(self, words: Sequence[str]) -> Floats:
        vectors = [self._find(word) for word in words]
        rows = [row for row, vector in enumerate(vectors) if vector is not None]
        if not rows:
            return np.zeros((len(words), 1))
        known_vectors = as_table([vectors[row] for row in rows])
        table = np.zeros((len(words), known_vectors.shape[1]))
        table[rows] = known_vectors
        return table

    def _find(self, word: str) -> Any:
        """Return a word's vector, or ``None``.

        Try its spelling, then any letter case, and then for a phrase the mean of its words.
        """
        folded = _folded(word)
        for spelling in (word, folded):
            if self._has_vector(spelling):
                return self._get_vector(spelling)
        if folded in self._unfolded:
            return self._get_vector(self._unfolded[folded])

        parts = re.split("[_ ]", word)
        if len(parts) == 1:
            return None
        vectors = [vector for vector in map(self._find, parts) if vector is not None]
        return as_table(vectors).mean(axis=0) if vectors else None

    @cached_property
    def _unfolded(self) -> dict[str, str]:
        """The table's words that folding changes, by their folded spellings."""
        unfolded: dict[str, str] = {}
        for word in self._list_words():
            if not isinstance(word, str):
                continue
            folded = _folded(word)
            if folded != word:
                unfolded.setdefault(folded, word)  # tables list their common forms first
        return unfolded


def as_table(rows: Any) -> Floats:
    """Return some vectors as one array, or say what is wrong with them."""
    problem = "word_vectors must hold one vector of numbers per word, all of the same length."
    try:
        table = np.asarray(rows, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(problem) from error
    if table.ndim != 2:
        raise ValueError(problem)
    if not np.isfinite(table).all():
        raise ValueError("word_vectors holds NaN or infinity. Give such words a zero vector.")
    return table


def is_safe_to_open(name: str) -> bool:
    """Say whether a name from a saved model may be opened. A spaCy folder could run code."""
    from spacy.util import get_installed_models

    path = os.path.expanduser(name)
    if os.path.lexists(path):
        return os.path.isfile(path)
    return name in get_installed_models() or is_official(name)


def _load(name: str) -> Any:
    """Load a file of vectors, or else a spaCy pipeline, or else a sentence encoder."""
    path = Path(name).expanduser()
    if path.is_file():
        logger.info("Loading %s", path.name)
        return read_vector_file(path)
    means_a_file = _FILE_NAME.fullmatch(name) and not path.is_dir()
    if means_a_file or not name:
        raise FileNotFoundError(f"There is no file {name!r}. Check word_vectors.")

    import spacy

    if (path / "config.cfg").is_file() or name in spacy.util.get_installed_models():
        logger.info("Loading %s", name)
        return spacy.load(path if path.is_dir() else name).vocab
    if _SPACY_NAME.fullmatch(name):
        raise ValueError(
            f"The spaCy pipeline {name} is not installed. Run: python -m spacy download {name}"
        )
    return Encoder(name)


def _spacy_words(vocab: Any) -> Iterable[str]:
    return (vocab.strings[key] for key in vocab.vectors.key2row if key in vocab.strings)


def _folded(word: str) -> str:
    """Return a spelling without letter case, and with its accents composed."""
    return unicodedata.normalize("NFC", word).casefold()
