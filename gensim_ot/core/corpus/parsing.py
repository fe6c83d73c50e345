"""Reads bags of words into blocks, and refuses everything else."""

import marshal
import os
import reprlib
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from gensim.corpora import MmCorpus
from gensim.matutils import Sparse2Corpus
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.corpus import matrix_market
from gensim_ot.core.corpus.block import BagWithRareWords, Block, RareWords
from gensim_ot.core.workers import tiles

LARGEST_ID = 2**31 - 2
# Sums and ratios of weights in this range stay well inside float32.
SMALLEST_WEIGHT = 1e-12
LARGEST_WEIGHT = 1e12

_BLOCK_ENTRIES = 2**16  # that are parsed at once
_SHORT_DOCUMENT = 64  # pairs, up to which a Python loop is quicker than NumPy
_TEXT = (str, bytes, bytearray)
_USE_DOC2BOW = "Turn each document's tokens into (id, count) pairs with dictionary.doc2bow(tokens)."

# How marshal writes a list of (id, weight) tuples: a head, and a record of fixed size for each.
_LIST_HEAD = 5  # bytes
_RECORD = [("tuple", "u1"), ("size", "<i4"), ("int", "u1"), ("id", "<i4"), ("tag", "u1")]
_RECORDS: dict[tuple[type, ...], np.dtype[Any]] = {
    (int, int): np.dtype([*_RECORD, ("weight", "<i4")]),
    (int, float): np.dtype([*_RECORD, ("weight", "<f8")]),
}
_FEWEST_MARSHALLED = 256  # pairs, from which that pays


@dataclass(eq=False)
class CountMatrix:
    """A corpus that is held as a sparse matrix. Its items are bags of words."""

    counts: sparse.csr_matrix  # documents by word ids, up to the largest that occurs
    rare_words: Any = None  # an array with each document's `RareWords`, or None
    dictionary: Any = None  # of the ids, so that a model with an older copy can follow

    def __len__(self) -> int:
        return self.counts.shape[0]

    def __iter__(self) -> Iterator[list[Any]]:
        return map(self._bag, range(len(self)))

    def __getitem__(self, index: int | slice) -> list[Any]:
        rows = range(len(self))[index]
        return list(map(self._bag, rows)) if isinstance(rows, range) else self._bag(rows)

    def _bag(self, row: int) -> list[Any]:
        entries = slice(*self.counts.indptr[row : row + 2])
        ids = self.counts.indices[entries].tolist()
        bag = zip(ids, self.counts.data[entries].tolist(), strict=True)
        rare_words = None if self.rare_words is None else self.rare_words[row]
        return BagWithRareWords(bag, rare_words) if rare_words else list(bag)


def parse_corpus(corpus: Any, most_documents: int = 2**12) -> Iterator[Block]:
    """Yield a corpus as blocks, reading it once. An empty corpus yields one empty block."""
    if isinstance(corpus, CountMatrix):
        return _parse_matrix(corpus.counts, corpus.rare_words, most_documents)
    if isinstance(corpus, Sparse2Corpus) and type(corpus).__iter__ is Sparse2Corpus.__iter__:
        return _parse_matrix(corpus.sparse.T.tocsr(), None, most_documents)
    if isinstance(corpus, MmCorpus) and matrix_market.is_plain_file(corpus):
        return _parse_file(corpus, most_documents)
    return _parse_bags(corpus, most_documents)


def parse_document(document: Any, position: int = 0) -> Block:
    """Return one bag of words as a block."""
    pairs = list(_checked(document, position))
    if _is_from_doc2bow(pairs):
        ids, counts = zip(*pairs, strict=True)
        block = Block(
            indptr=np.array([0, len(ids)], np.int64),
            words=np.array(ids, np.int32),
            weights=np.array(counts, np.float32),
            num_words=ids[-1] + 1,
            positions=np.array([position]),
        )
    else:
        block = _parse_pairs(pairs, [0, len(pairs)], position)
    if type(document) is BagWithRareWords:
        return _with_rare_words(block, {0: document.rare_words})
    return block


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


def _parse_bags(corpus: Any, most_documents: int) -> Iterator[Block]:
    """Read any iterable of bags of words."""
    check_container(corpus)
    # One flat list, because a list per document would keep waking the garbage collector.
    pairs: list[Any] = []
    indptr = [0]
    rare_words: dict[int, RareWords] = {}
    first = 0
    for position, document in enumerate(corpus):
        pairs.extend(_checked(document, position))
        indptr.append(len(pairs))
        if type(document) is BagWithRareWords:
            rare_words[position - first] = document.rare_words
        if len(pairs) >= _BLOCK_ENTRIES or len(indptr) > most_documents:
            yield _with_rare_words(_parse_pairs(pairs, indptr, first), rare_words)
            pairs = []
            indptr = [0]
            rare_words = {}
            first = position + 1
    if len(indptr) > 1 or not first:
        yield _with_rare_words(_parse_pairs(pairs, indptr, first), rare_words)


def _parse_matrix(rows: sparse.csr_matrix, rare_words: Any, most_documents: int) -> Iterator[Block]:
    """Read documents by words as they are, without making a Python object per entry."""
    for span in tiles(rows.shape[0], most_documents) or [slice(0, 0)]:
        indptr = rows.indptr[span.start : span.stop + 1].astype(np.int64)
        entries = slice(indptr[0], indptr[-1])
        weights = rows.data[entries].astype(np.float64)
        block = _validated(indptr - indptr[0], rows.indices[entries], weights, span.start)
        yield block if rare_words is None else block.with_metadata(rare=rare_words[span])


def _parse_file(corpus: MmCorpus, most_documents: int) -> Iterator[Block]:
    """Read an ``MmCorpus``, whose file leaves the empty documents out."""
    first = 0
    for rows, words, weights in matrix_market.read_entries(corpus):
        num_documents = int(rows.max(initial=first - 1)) + 1 - first
        for span in tiles(num_documents, most_documents):
            count = span.stop - span.start
            indptr = rows.searchsorted(first + np.arange(count + 1, dtype=np.int32))
            entries = slice(indptr[0], indptr[-1])
            yield _validated(indptr - indptr[0], words[entries], weights[entries], first)
            first += count
    # Any documents that are left are empty.
    spans = tiles(len(corpus) - first, most_documents) if len(corpus) else [slice(0, 0)]
    for span in spans:
        indptr = np.zeros(span.stop - span.start + 1, np.int64)
        yield _validated(indptr, np.empty(0, np.int32), np.empty(0), first + span.start)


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


def _parse_pairs(pairs: list[Any], bounds: list[int], first: int) -> Block:
    """Read the pairs of consecutive documents, the `first` of which has that position."""
    indptr = np.array(bounds, dtype=np.int64)
    records = _plain_records(pairs)
    if records is not None:
        return _validated(indptr, records["id"], records["weight"].astype(np.float64), first)
    numbers = _flatten(pairs)
    if numbers is None:
        entry = next(entry for entry, pair in enumerate(pairs) if _flatten([pair]) is None)
        raise _describe_bad_entry(pairs[entry], _position(entry, indptr, first))
    return _validated(indptr, numbers[::2], numbers[1::2], first)


def _validated(indptr: Ints, ids: Floats | Ints, weights: Floats, first: int) -> Block:
    """Return a block that keeps all that `Block` promises the kernels."""
    _check_values(ids, weights, indptr, first)
    words = ids.astype(np.int32)
    block = Block(
        indptr=indptr,
        words=words,
        weights=weights.astype(np.float32),
        num_words=int(words.max(initial=-1)) + 1,
        positions=np.arange(first, first + len(indptr) - 1),
    )
    is_absent = weights < SMALLEST_WEIGHT
    if np.count_nonzero(is_absent):
        block = block.where(~is_absent)
    return _sorted_and_merged(block)


def _plain_records(pairs: list[Any]) -> np.ndarray | None:
    """Read tuples of Python's own numbers with no loop, which halves the time of `transform`.

    marshal writes each as a record of fixed size. Every tag is checked, so nothing is misread.
    """
    if len(pairs) < _FEWEST_MARSHALLED or type(pairs[0]) is not tuple:
        return None
    form = _RECORDS.get(tuple(map(type, pairs[0])))
    if form is None:
        return None
    try:
        written = marshal.dumps(pairs, 2)
    except ValueError:
        return None
    if len(written) != _LIST_HEAD + len(pairs) * form.itemsize:
        return None
    records = np.frombuffer(written, form, offset=_LIST_HEAD)
    weight_tag = "g" if form["weight"].kind == "f" else "i"
    expected = {"tuple": ord("("), "size": 2, "int": ord("i"), "tag": ord(weight_tag)}
    is_as_expected = all((records[name] == tag).all() for name, tag in expected.items())
    return records if is_as_expected else None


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
    """Sort each document's words, and add up any that repeat."""
    is_out_of_order = np.zeros(len(block.words) + 1, bool)
    np.less_equal(block.words[1:], block.words[:-1], out=is_out_of_order[1:-1])
    is_out_of_order[block.indptr] = False  # from one document to the next
    if not np.count_nonzero(is_out_of_order):
        return block
    matrix = block.to_csr()
    matrix.sum_duplicates()
    return Block.of_csr(matrix, int(block.positions[0]))
