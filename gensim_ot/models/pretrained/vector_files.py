"""Reads files of word vectors: word2vec's two forms, GloVe's, and fastText's own."""

import codecs
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from gensim import utils
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors

from gensim_ot.core.arrays import Floats

# The first bytes of some kinds of file.
_FASTTEXT = (793712314).to_bytes(4, "little")
_PICKLE = b"\x80"
_ZIP = b"PK\x03\x04"

_FORMS = (
    "Give a word2vec, GloVe or fastText file: a line for each word, with spaces before its "
    "numbers, or a binary one whose name ends in .bin."
)


def read_vector_file(path: Path) -> KeyedVectors | dict[str, Floats]:
    """Return a file's vectors by word. It may be compressed."""
    with utils.open(str(path), "rb") as file:
        first_bytes = file.read(4)
    if first_bytes.startswith(_PICKLE):
        raise ValueError(
            f"{path} is a pickle, which can run code. If you trust it, open it with the class that "
            "saved it, such as KeyedVectors.load, and pass the result."
        )
    if first_bytes == _ZIP:
        raise ValueError(f"{path} is a zip archive. Unpack it, and give the file of vectors in it.")

    uncompressed_name = path.name.lower().removesuffix(".gz").removesuffix(".bz2")
    try:
        if first_bytes == _FASTTEXT:
            return load_facebook_vectors(str(path))
        if uncompressed_name.endswith(".bin"):
            return KeyedVectors.load_word2vec_format(
                str(path), binary=True, unicode_errors="replace"
            )
    except Exception as error:  # gensim's readers raise whatever a damaged file leads to
        raise ValueError(f"{path} cannot be read as word vectors. {_FORMS}") from error
    with utils.open(str(path), "rb") as file:
        return _read_lines(file, path)


def _read_lines(lines: Iterable[bytes], path: Path) -> dict[str, Floats]:
    """Read a text file that has a word and its numbers on each line, after any header."""
    vectors: dict[str, Floats] = {}
    width = 0  # of a vector, once it is known
    for line_number, line in enumerate(lines, start=1):
        cells = line.removeprefix(codecs.BOM_UTF8).split()
        if not cells:
            continue
        if not width:
            is_word2vec_header = len(cells) == 2 and all(map(bytes.isdigit, cells))
            if is_word2vec_header:
                width = int(cells[1])
                continue
            width = len(cells) - 1
        # The numbers are counted from the line's end, since some of GloVe's words have spaces.
        word = b" ".join(cells[:-width]).decode(errors="replace")
        try:
            vector = np.array(cells[-width:], np.float32).reshape(width)
        except ValueError:
            raise ValueError(
                f"{path} cannot be read as word vectors, at line {line_number}. {_FORMS}"
            ) from None
        vectors.setdefault(word, vector)
    if not vectors:
        raise ValueError(f"{path} cannot be read as word vectors, since it has none. {_FORMS}")
    return vectors
