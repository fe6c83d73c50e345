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

_FILE_NAME = re.compile(r".*\.(vec|txt|bin|kv|model|gz|bz2|zip)", re.IGNORECASE)
_SPACY_NAME = re.compile(r"[a-z]{2,3}_(core|ent|dep|sent)_\w+")


class VectorSource:
    """Gives any words their vectors."""

    def __init__(self, given: Any) -> None:
        self.given = given

    @staticmethod
    def open(given: Any) -> VectorSource:
        """Take a name, a path or an object, as ``word_vectors`` does."""
        if isinstance(given, VectorSource):
            return given
        held = _named(os.fspath(given)) if isinstance(given, (str, os.PathLike)) else given
        held = getattr(held, "wv", held)  # Word2Vec, FastText
        if isinstance(held, (KeyedVectors, Mapping)):
            keys = held.index_to_key if isinstance(held, KeyedVectors) else held
            return _Table(given, held.__contains__, held.__getitem__, lambda: keys)
        if isinstance(held, Encoder) or callable(getattr(held, "encode", None)):
            return _Encoded(given, Encoder.of(held))
        vocab = getattr(held, "vocab", held)  # a spaCy pipeline
        if hasattr(vocab, "has_vector") and hasattr(vocab, "strings"):
            return _Table(given, vocab.has_vector, vocab.get_vector, lambda: _spellings(vocab))
        raise TypeError(
            "word_vectors takes the name of a spaCy pipeline or a sentence encoder, a word2vec or "
            "fastText file, any of those once loaded, a mapping from words to vectors, or, in "
            f"OTLdaModel alone, an array; got {type(given).__name__}."
        )

    def __call__(self, words: Sequence[str]) -> Floats:
        """Return a row per word, zero where it has no vector. If none has, there is one column."""
        raise NotImplementedError


class _Encoded(VectorSource):
    def __init__(self, given: Any, encoder: Encoder) -> None:
        super().__init__(given)
        self._encoder = encoder

    def __call__(self, words: Sequence[str]) -> Floats:
        return self._encoder.of_words(words)


class _Table(VectorSource):
    def __init__(
        self,
        given: Any,
        has: Callable[[str], bool],
        get: Callable[[str], Any],
        keys: Callable[[], Iterable[Any]],
    ) -> None:
        super().__init__(given)
        self._has, self._get, self._keys = has, get, keys

    def __call__(self, words: Sequence[str]) -> Floats:
        found = {i: row for i, word in enumerate(words) if (row := self._find(word)) is not None}
        rows = as_table(list(found.values()) or np.zeros((0, 1)))
        table = np.zeros((len(words), rows.shape[1]))
        table[list(found)] = rows
        return table

    def _find(self, word: str) -> Any:
        """Try the spelling, then any letter case, and then the mean of a phrase's words."""
        folded = _folded(word)
        for spelling in word, folded:
            if self._has(spelling):
                return self._get(spelling)
        if folded in self._other_spellings:
            return self._get(self._other_spellings[folded])
        if len(words := re.split("[_ ]", word)) == 1:
            return None
        parts = [row for row in map(self._find, words) if row is not None]
        return as_table(parts).mean(axis=0) if parts else None

    @cached_property
    def _other_spellings(self) -> dict[str, str]:
        spellings: dict[str, str] = {}
        for key in self._keys():
            if isinstance(key, str) and (folded := _folded(key)) != key:
                spellings.setdefault(folded, key)  # tables list their common forms first
        return spellings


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
    """Say whether a saved model may name it. A spaCy pipeline's folder could run code."""
    from spacy.util import get_installed_models

    if os.path.lexists(path := os.path.expanduser(name)):
        return os.path.isfile(path)
    return name in get_installed_models() or is_official(name)


def _named(name: str) -> Any:
    path = Path(name).expanduser()
    if path.is_file():
        logger.info("Loading %s", path.name)
        return read_vector_file(path)
    if not name or (_FILE_NAME.fullmatch(name) and not path.is_dir()):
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


def _spellings(vocab: Any) -> Iterable[str]:
    return (vocab.strings[key] for key in vocab.vectors.key2row if key in vocab.strings)


def _folded(word: str) -> str:
    return unicodedata.normalize("NFC", word).casefold()
