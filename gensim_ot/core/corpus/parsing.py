"""Reads bags of words into blocks, and refuses everything else."""

import io
import marshal
import os
import reprlib
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sized
from itertools import chain
from typing import Any

import numpy as np
import scipy
from gensim import utils
from gensim.corpora import MmCorpus
from gensim.matutils import Sparse2Corpus
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.corpus.block import BagWithRareWords, Block, RareWords
from gensim_ot.core.workers import tiles

LARGEST_ID = 2**31 - 2
# Sums and ratios of weights in this range stay well inside float32.
SMALLEST_WEIGHT, LARGEST_WEIGHT = 1e-12, 1e12

_BATCH_ENTRIES = 2**16
_SHORT_DOCUMENT = 64  # pairs
_FEW_PAIRS, _LIST_HEAD = 256, 5
_RECORD = [("tuple", "u1"), ("size", "<i4"), ("int", "u1"), ("id", "<i4"), ("tag", "u1")]
_RECORDS: dict[tuple[type, ...], np.dtype[Any]] = {
    (int, int): np.dtype([*_RECORD, ("weight", "<i4")]),
    (int, float): np.dtype([*_RECORD, ("weight", "<f8")]),
}
_TEXT = (str, bytes, bytearray)
_USE_DOC2BOW = "Turn each document's tokens into (id, count) pairs with dictionary.doc2bow(tokens)."
_CHUNK_BYTES, _LARGEST = 2**22, 2**31 - 1
_HEADER = b"%%%%MatrixMarket matrix coordinate real general\n%d %d %d\n"


def parse_corpus(corpus: Any, most_documents: int = 2**12) -> Iterator[Block]:
    """Yield a corpus as blocks, reading it once. An empty corpus yields one empty block."""
    if isinstance(corpus, Sparse2Corpus) and type(corpus).__iter__ is Sparse2Corpus.__iter__:
        rare = getattr(corpus, "rare_words", None)
        for block in _parse_matrix(corpus.sparse.T.tocsr(), most_documents):
            yield block if rare is None else block.with_metadata(rare=rare[block.positions])
        return
    if is_plain_file(corpus):
        yield from _parse_file(corpus, most_documents)
        return
    check_container(corpus)
    # One flat list, because a list per document would keep waking the garbage collector.
    pairs: list[Any] = []
    indptr, first, rare = [0], 0, dict[int, RareWords]()
    for position, document in enumerate(corpus):
        pairs.extend(_checked(document, position))
        indptr.append(len(pairs))
        if type(document) is BagWithRareWords:
            rare[position - first] = document.rare_words
        if len(pairs) >= _BATCH_ENTRIES or len(indptr) > most_documents:
            yield _with_rare_words(_parse(pairs, indptr, first), rare)
            pairs, indptr, first, rare = [], [0], position + 1, {}
    if len(indptr) > 1 or not first:
        yield _with_rare_words(_parse(pairs, indptr, first), rare)


def parse_document(document: Any, position: int = 0) -> Block:
    """Return one bag of words as a block."""
    pairs = list(_checked(document, position))
    rare = {0: document.rare_words} if type(document) is BagWithRareWords else {}
    if not _is_from_doc2bow(pairs):
        return _with_rare_words(_parse(pairs, [0, len(pairs)], position), rare)
    ids, counts = zip(*pairs, strict=True)
    arrays = (
        np.array([0, len(ids)], np.int64),
        np.array(ids, np.int32),
        np.array(counts, np.float32),
    )
    return _with_rare_words(Block(*arrays, ids[-1] + 1, np.array([position])), rare)


def _is_from_doc2bow(pairs: list[Any]) -> bool:
    """Check a short, usual document without NumPy, whose calls would be a quarter of an answer."""
    if not 0 < len(pairs) <= _SHORT_DOCUMENT:
        return False
    last = -1
    for pair in pairs:
        if type(pair) is not tuple or len(pair) != 2:
            return False
        word, count = pair
        are_whole = type(word) is int and type(count) is int
        if not (are_whole and last < word <= LARGEST_ID and 0 < count <= LARGEST_ID):
            return False
        last = word
    return True


def check_container(corpus: Any) -> None:
    """Refuse what is no sequence of documents, or would be misread as one."""
    if sparse.issparse(corpus):
        raise TypeError(
            "A sparse matrix does not say which axis holds the documents. Wrap it in "
            "gensim.matutils.Sparse2Corpus(matrix, documents_columns=False) if its rows are "
            "documents, as scikit-learn's are."
        )
    if isinstance(corpus, (*_TEXT, os.PathLike)):
        raise TypeError(
            f"Expected bags of words, but got the text or path {reprlib.repr(corpus)}. "
            f"{_USE_DOC2BOW} Open a saved corpus with its class, such as MmCorpus(path)."
        )
    if not isinstance(corpus, Iterable) and not hasattr(corpus, "__getitem__"):
        raise TypeError(f"Expected bags of words, but got {reprlib.repr(corpus)}. {_USE_DOC2BOW}")


def _parse_matrix(rows: sparse.csr_matrix, most_documents: int) -> Iterator[Block]:
    """Read a matrix of documents by words as it is, without making a Python object per entry."""
    for span in tiles(rows.shape[0], most_documents) or [slice(0, 0)]:
        indptr = rows.indptr[span.start : span.stop + 1].astype(np.int64)
        words, weights = (own[indptr[0] : indptr[-1]] for own in (rows.indices, rows.data))
        yield _validated(indptr - indptr[0], words, weights.astype(np.float64), span.start)


def _parse_file(corpus: Any, most_documents: int) -> Iterator[Block]:
    """Read an ``MmCorpus``, whose file leaves the empty documents out."""
    first, nothing = 0, np.empty(0, np.int32)
    for rows, words, weights in read_entries(corpus):
        for span in tiles(int(rows.max(initial=first - 1)) + 1 - first, most_documents):
            indptr = rows.searchsorted(
                first + np.arange(span.stop - span.start + 1, dtype=np.int32)
            )
            own = slice(indptr[0], indptr[-1])
            yield _validated(indptr - indptr[0], words[own], weights[own], first)
            first += len(indptr) - 1
    for span in tiles(len(corpus) - first, most_documents) or [slice(0, 0)] * (not first):
        indptr = np.zeros(span.stop - span.start + 1, np.int64)
        yield _validated(indptr, nothing, np.empty(0), first + span.start)


def _with_rare_words(block: Block, by_row: dict[int, RareWords]) -> Block:
    if not by_row:
        return block
    return block.with_metadata(rare=np.array([by_row.get(row) for row in range(len(block))]))


def _checked(document: Any, position: int) -> Iterable[Any]:
    if isinstance(document, list):
        return document
    if isinstance(document, Mapping):
        raise TypeError(
            f"Document {position} is a mapping. Pass its (id, count) pairs: list(document.items())."
        )
    if isinstance(document, _TEXT) or not isinstance(document, Iterable):
        raise TypeError(
            f"Document {position} is {reprlib.repr(document)}, not a bag of words. "
            f"{_USE_DOC2BOW} An empty document is []."
        )
    return document


def _parse(pairs: list[Any], bounds: list[int], first: int) -> Block:
    indptr = np.array(bounds, dtype=np.int64)
    if (records := _plain_records(pairs)) is not None:
        return _validated(indptr, records["id"], records["weight"].astype(np.float64), first)
    if (numbers := _flatten(pairs)) is None:
        entry = next(i for i, pair in enumerate(pairs) if _flatten([pair]) is None)
        raise _describe_bad_entry(pairs[entry], _position(entry, indptr, first))
    return _validated(indptr, numbers[::2], numbers[1::2], first)


def _validated(indptr: Ints, ids: Floats | Ints, weights: Floats, first: int) -> Block:
    _check_values(ids, weights, indptr, first)
    words, positions = ids.astype(np.int32), np.arange(first, first + len(indptr) - 1)
    num_words = int(words.max(initial=-1)) + 1
    block = Block(indptr, words, weights.astype(np.float32), num_words, positions)
    absent = weights < SMALLEST_WEIGHT
    return _sorted_and_merged(block.where(~absent) if np.count_nonzero(absent) else block)


def _plain_records(pairs: list[Any]) -> np.ndarray | None:
    """Read tuples of Python's own numbers with no loop, which halves the time of `transform`.

    marshal writes each as a record of fixed size. Every tag is checked, so nothing is misread.
    """
    if len(pairs) < _FEW_PAIRS or type(pairs[0]) is not tuple:
        return None
    if (form := _RECORDS.get(tuple(map(type, pairs[0])))) is None:
        return None
    try:
        written = marshal.dumps(pairs, 2)
    except ValueError:
        return None
    if len(written) != _LIST_HEAD + len(pairs) * form.itemsize:
        return None
    records = np.frombuffer(written, form, offset=_LIST_HEAD)
    tags = {
        "tuple": ord("("),
        "size": 2,
        "int": ord("i"),
        "tag": ord("ig"[form["weight"].kind == "f"]),
    }
    return records if all((records[name] == tag).all() for name, tag in tags.items()) else None


def _flatten(pairs: list[Any]) -> Floats | None:
    """Return id, weight, id, weight..., or None unless every item is two numbers."""
    if any(issubclass(kind, (*_TEXT, Mapping, set)) for kind in set(map(type, pairs))):
        return None
    try:
        if set(map(len, pairs)) - {2}:
            return None
        # Unlike NumPy, `array` does not read the token "42" as a number.
        return np.asarray(array("d", list(chain.from_iterable(pairs))))
    except (TypeError, ValueError, OverflowError):
        return None


def _position(entry: int, indptr: Ints, first: int) -> int:
    return first + int(np.searchsorted(indptr, entry, side="right")) - 1


def _describe_bad_entry(entry: Any, position: int) -> TypeError:
    if isinstance(entry, _TEXT):
        cure = f"It looks like a list of tokens. {_USE_DOC2BOW}"
    elif not isinstance(entry, Sized):
        cure = (
            "A corpus is a list of bags of words: wrap a single one as [bow], "
            "and a dense matrix with gensim.matutils.Dense2Corpus."
        )
    else:
        cure = _USE_DOC2BOW
    return TypeError(
        f"Document {position} holds {reprlib.repr(entry)}, which is not an (id, count) pair "
        f"of numbers. {cure}"
    )


def _check_values(ids: Floats | Ints, weights: Floats, indptr: Ints, first: int) -> None:
    good_ids = (ids >= 0) & (ids <= LARGEST_ID)
    if ids.dtype.kind == "f":
        good_ids &= ids == np.floor(ids)
    good = good_ids & (weights >= 0) & (weights <= LARGEST_WEIGHT)
    if np.count_nonzero(good) == len(good):
        return
    entry = int(good.argmin())
    where = f"Document {_position(entry, indptr, first)}"
    if not good_ids[entry]:
        raise ValueError(
            f"{where} has the word id {ids[entry]:.15g}, outside the vocabulary: ids are whole "
            f"numbers from 0 to {LARGEST_ID}. {_USE_DOC2BOW}"
        )
    weight = weights[entry]
    fault = "NaN" if np.isnan(weight) else "negative" if weight < 0 else "infinite or too large"
    raise ValueError(
        f"{where} gives word {ids[entry]:.0f} the weight {weight:g}, which is {fault}. "
        f"Use counts or tf-idf weights, from 0 to {LARGEST_WEIGHT:g}."
    )


def _sorted_and_merged(block: Block) -> Block:
    falls = np.zeros(len(block.words) + 1, bool)
    np.less_equal(block.words[1:], block.words[:-1], out=falls[1:-1])
    falls[block.indptr] = False  # from one document to the next
    if not np.count_nonzero(falls):
        return block
    matrix = block.to_csr()
    matrix.sum_duplicates()
    indptr, words = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32)
    return Block(indptr, words, matrix.data, block.num_words, block.positions)


def is_plain_file(corpus: Any) -> bool:
    """Say whether a corpus is read as the file has it, and SciPy has its compiled reader."""
    return (
        isinstance(corpus, MmCorpus)
        and type(corpus).__iter__ is MmCorpus.__iter__
        and isinstance(corpus.input, (str, os.PathLike))
        and bool(corpus.transposed)
        and np.lib.NumpyVersion(scipy.__version__) >= "1.12.0"
    )


def read_entries(corpus: MmCorpus) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Yield the positions, word ids and weights of runs of whole documents."""
    from scipy.io import mmread

    held: Any = np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0)
    with utils.open(os.fspath(corpus.input), "rb") as file:
        corpus.skip_headers(file)
        while lines := (file.read(_CHUNK_BYTES) + file.readline()).strip():
            header = _HEADER % (_LARGEST, _LARGEST, lines.count(b"\n") + 1)
            try:
                found = mmread(io.BytesIO(header + lines + b"\n"))
            except (ValueError, OverflowError) as error:
                raise ValueError(
                    f"{corpus.input} has a line that is not a document, a word and a weight "
                    f"({str(error).partition(': ')[2] or error}). Write it again with "
                    "MmCorpus.serialize."
                ) from error
            new = found.row, found.col, found.data
            rows, words, weights = (np.append(*pair) for pair in zip(held, new, strict=True))
            if (rows[1:] < rows[:-1]).any():
                raise ValueError(f"The lines of {corpus.input} must be in the documents' order.")
            cut = int(rows.searchsorted(rows[-1]))  # the last document may go on
            held = rows[cut:], words[cut:], weights[cut:]
            yield rows[:cut], words[:cut], weights[:cut]
    yield held
