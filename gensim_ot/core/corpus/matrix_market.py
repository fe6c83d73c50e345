"""Reads the file of an ``MmCorpus`` with SciPy, which is many times faster than iterating it."""

import io
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy
from gensim import utils
from gensim.corpora import MmCorpus

from gensim_ot.core.arrays import Floats, Ints

_CHUNK_BYTES = 2**22
# SciPy reads whole files, so each chunk gets a header: the largest shape, and its number of lines.
_HEADER = b"%%%%MatrixMarket matrix coordinate real general\n2147483647 2147483647 %d\n"


def is_plain_file(corpus: MmCorpus) -> bool:
    """Say whether a corpus is read as the file has it, and SciPy has its compiled reader."""
    return (
        type(corpus).__iter__ is MmCorpus.__iter__
        and isinstance(corpus.input, (str, os.PathLike))
        and bool(corpus.transposed)
        and np.lib.NumpyVersion(scipy.__version__) >= "1.12.0"
    )


def read_entries(corpus: MmCorpus) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Yield the positions, word ids and weights of runs of whole documents."""
    rows = np.empty(0, np.int32)
    words = np.empty(0, np.int32)
    weights = np.empty(0)
    with utils.open(os.fspath(corpus.input), "rb") as file:
        corpus.skip_headers(file)
        while lines := (file.read(_CHUNK_BYTES) + file.readline()).strip():
            chunk = _parse_lines(lines, corpus.input)
            rows = np.append(rows, chunk.row)
            words = np.append(words, chunk.col)
            weights = np.append(weights, chunk.data)
            if (rows[1:] < rows[:-1]).any():
                raise ValueError(f"The lines of {corpus.input} must be in the documents' order.")
            last = int(rows.searchsorted(rows[-1]))  # that document may go on in the next chunk
            yield rows[:last], words[:last], weights[:last]
            rows = rows[last:]
            words = words[last:]
            weights = weights[last:]
    yield rows, words, weights


def _parse_lines(lines: bytes, path: object) -> Any:
    from scipy.io import mmread

    header = _HEADER % (lines.count(b"\n") + 1)
    try:
        return mmread(io.BytesIO(header + lines + b"\n"))
    except (ValueError, OverflowError) as error:
        cause = str(error).partition(": ")[2] or error
        raise ValueError(
            f"{path} has a line that is not a document, a word and a weight ({cause}). Write it "
            "again with MmCorpus.serialize."
        ) from error
