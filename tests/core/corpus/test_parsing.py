"""The quick ways into blocks give what the plain one does."""

import gzip
from itertools import chain

import numpy as np
import pytest
import scipy
from gensim.corpora import MmCorpus
from planted import as_block

from gensim_ot.core.corpus import matrix_market, parsing

needs_quick_reader = pytest.mark.skipif(
    np.lib.NumpyVersion(scipy.__version__) < "1.12.0", reason="gensim reads the file instead"
)


def assert_same(block, corpus):
    expected = as_block([list(map(list, bow)) for bow in corpus])  # lists take the plain way
    for ours, theirs in zip(block.arrays, expected.arrays, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)
    assert block.positions.tolist() == list(range(len(corpus)))


@pytest.mark.parametrize("odd", [None, (3, 0.5), (3, 2**33), (np.int64(3), 1), [3, 1], (3.0, True)])
@pytest.mark.parametrize("kind", [int, float])
def test_plain_pairs_are_read_as_records(planted, kind, odd):
    corpus = [[(word, kind(count)) for word, count in bow] for bow in planted.corpus]
    assert parsing._plain_records(list(chain(*corpus))) is not None
    corpus[7] += [odd] * (odd is not None)
    assert_same(as_block(corpus), corpus)


@pytest.mark.parametrize("odd", [("", 1), (1, ""), (1, 2, 3), (1, None)])
def test_what_is_as_long_as_a_record_is_still_refused(planted, odd):
    with pytest.raises(TypeError, match="Document 120"):
        as_block([*planted.corpus, [odd]])


@needs_quick_reader
@pytest.mark.parametrize("name", ["corpus.mm", "corpus.mm.gz"])
@pytest.mark.parametrize("empty", [0, 5000])
def test_a_matrix_market_file_is_read_in_chunks(planted, tmp_path, monkeypatch, name, empty):
    monkeypatch.setattr(matrix_market, "_CHUNK_BYTES", 100)
    gaps = [[]] * empty
    corpus = [*gaps, *planted.corpus, *gaps, [(5, 1e-3), (2, 7.25)], *gaps]
    MmCorpus.serialize(str(plain := tmp_path / "corpus.mm"), corpus)
    (tmp_path / "corpus.mm.gz").write_bytes(
        gzip.compress(plain.read_bytes().replace(b"\n", b"\r\n"))
    )
    saved = MmCorpus(str(tmp_path / name))
    assert matrix_market.is_plain_file(saved)
    assert_same(as_block(saved), corpus)


@needs_quick_reader
@pytest.mark.parametrize(
    ("lines", "message"),
    [("1 1 x", "not a document"), ("2 1 1\n1 1 1", "order"), ("2 1 -1", "Document 1.*negative")],
)
def test_a_faulty_file_is_refused(tmp_path, lines, message):
    (path := tmp_path / "bad.mm").write_text(
        f"%%MatrixMarket matrix coordinate real general\n2 2 2\n{lines}\n"
    )
    with pytest.raises(ValueError, match=message):
        as_block(MmCorpus(str(path)))
