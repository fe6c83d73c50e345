"""Reads files of word vectors: word2vec's two forms, GloVe's, and fastText's own."""

import codecs
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from gensim import utils
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors

from gensim_ot.core.arrays import Floats

_FASTTEXT, _PICKLE, _ZIP = (793712314).to_bytes(4, "little"), b"\x80", b"PK\x03\x04"
_FORMS = (
    "Give a word2vec, GloVe or fastText file: a line for each word, with spaces before its "
    "numbers, or a binary one whose name ends in .bin."
)


def read_vector_file(path: Path) -> Any:
    """Return something that maps words to vectors."""
    with utils.open(str(path), "rb") as file:
        opening = file.read(4)
    if opening.startswith(_PICKLE):
        raise ValueError(
            f"{path} is a pickle, which can run code. If you trust it, open it with the class that "
            "saved it, such as KeyedVectors.load, and pass the result."
        )
    if opening == _ZIP:
        raise ValueError(f"{path} is a zip archive. Unpack it, and give the file of vectors in it.")
    try:
        if opening == _FASTTEXT:
            return load_facebook_vectors(str(path))
        if path.name.lower().removesuffix(".gz").removesuffix(".bz2").endswith(".bin"):
            return KeyedVectors.load_word2vec_format(
                str(path), binary=True, unicode_errors="replace"
            )
    except Exception as error:  # gensim's readers raise whatever a damaged file leads to
        raise ValueError(f"{path} cannot be read as word vectors. {_FORMS}") from error
    with utils.open(str(path), "rb") as file:
        return _read_lines(file, path)


def _read_lines(lines: Iterable[bytes], path: Path) -> dict[str, Floats]:
    """Count a line's numbers from its end, since some of GloVe's words have spaces."""
    vectors: dict[str, Floats] = {}
    width = 0
    for number, line in enumerate(lines, 1):
        if not (cells := line.removeprefix(codecs.BOM_UTF8).split()):
            continue
        if not width and len(cells) == 2 and all(map(bytes.isdigit, cells)):  # word2vec's header
            width = int(cells[1])
            continue
        width = width or len(cells) - 1
        try:
            vector = np.array(cells[-width:], np.float32).reshape(width)
        except ValueError:
            problem = f"{path} cannot be read as word vectors, at line {number}."
            raise ValueError(f"{problem} {_FORMS}") from None
        vectors.setdefault(b" ".join(cells[:-width]).decode(errors="replace"), vector)
    if not vectors:
        raise ValueError(f"{path} cannot be read as word vectors, since it has none. {_FORMS}")
    return vectors
