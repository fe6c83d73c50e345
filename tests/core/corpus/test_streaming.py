"""Corpora that do not fit in memory: spilling, sampling and minibatches, for every model."""

import errno
import os
import tempfile
import tracemalloc

import numpy as np
import pytest
from gensim.corpora import MmCorpus
from gensim.matutils import Sparse2Corpus, corpus2csc
from kinds import Interrupt, assert_sound
from planted import Planted, as_block, impurity, themes_of

from gensim_ot import MedStcModel, OTLdaModel, StcModel
from gensim_ot.core.corpus import block as blocks
from gensim_ot.core.corpus.parsed import LocalCorpus
from gensim_ot.core.corpus.parsing import parse_corpus
from gensim_ot.core.workers import Workers

capped = pytest.mark.filterwarnings("ignore::gensim_ot.ConvergenceWarning")


@pytest.fixture
def spill_files(monkeypatch, tmp_path):
    files, make = [], tempfile.TemporaryFile
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **k: files.append(make(**k)) or files[-1])
    return files


@pytest.mark.parametrize("seed", range(6))
def test_blocks_are_the_corpus_whatever_its_pieces_and_budget(seed, monkeypatch):
    monkeypatch.setattr(blocks, "_SMALLEST_BLOCK", 8)
    rng = np.random.default_rng(seed)
    counts = rng.poisson(0.3, (60, 7))
    corpus = [[(i, count) for i, count in enumerate(row) if count] for row in counts]
    pieces, wanted = parse_corpus(corpus, rng.integers(1, 30)), np.flatnonzero(rng.random(60) < 0.3)
    with LocalCorpus.open(pieces, rng.choice([0, 900, 10**6])) as parsed:
        whole, some = blocks.concatenate(list(parsed.blocks())), parsed.take(wanted, Workers(2))
        assert len(parsed.spans) > 5
        np.testing.assert_array_equal(
            parsed.id_counts.document_frequency, np.count_nonzero(counts, axis=0)
        )
        assert parsed.id_counts.documents == counts.any(axis=1).sum()
    np.testing.assert_array_equal(whole.to_csr().toarray(), counts)
    np.testing.assert_array_equal(some.to_csr().toarray(), counts[wanted])
    np.testing.assert_array_equal(some.positions, wanted)


@pytest.mark.parametrize("budget", [0, 10**6])
def test_each_documents_data_travels_with_it(budget, monkeypatch):
    monkeypatch.setattr(blocks, "_SMALLEST_BLOCK", 8)
    corpus, rows = [[(d % 5, d + 1)] for d in range(60)], np.arange(120).reshape(60, 2)
    with LocalCorpus.open(parse_corpus(corpus, 7), budget) as parsed:
        annotated = parsed.with_metadata(rows=rows)
        some = annotated.take(np.arange(3, 60, 4), Workers(2))
        parts = [*annotated.blocks(), some, *some.split(), some.select(some.weights > 30)]
        assert not any(block.metadata for block in parsed.blocks())
    for block in parts:
        np.testing.assert_array_equal(block.metadata["rows"], rows[block.weights.astype(int) - 1])


def test_a_wrapped_matrix_is_read_as_its_bags_of_words_are(planted):
    matrix = corpus2csc([[], *planted.corpus])
    for ours, plain in zip(
        as_block(Sparse2Corpus(matrix)).arrays, as_block([[], *planted.corpus]).arrays, strict=True
    ):
        np.testing.assert_array_equal(ours, plain)
        assert ours.dtype == plain.dtype
    matrix.data[0] = -1
    with pytest.raises(ValueError, match=r"Document 1 .* negative"):
        as_block(Sparse2Corpus(matrix))


def test_spilling_changes_nothing_and_leaves_nothing(kind, planted, fitted, spill_files, tmp_path):
    MmCorpus.serialize(path := str(tmp_path / "corpus.mm"), planted.corpus)
    before = set(os.listdir(tmp_path))
    model = kind(MmCorpus(path), 4, planted.dictionary, memory_budget=0)
    np.testing.assert_array_equal(model.get_topics(), fitted.get_topics())
    with pytest.raises(ValueError, match="Document 4800"):
        kind.update(model, [*planted.corpus * 40, [(0, -1)]])
    model.callbacks = [Interrupt()]
    with pytest.raises(KeyboardInterrupt):
        kind.update(model, planted.corpus)
    assert [file.closed for file in spill_files] == [True] * 3
    assert set(os.listdir(tmp_path)) == before


def test_a_corpus_within_the_budget_touches_no_disk(planted, spill_files):
    StcModel(planted.corpus, 4)
    assert spill_files == []


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_names_the_cure_and_loses_nothing(kind, model, fitted, planted, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: open("/dev/full", "wb"))  # noqa: SIM115
    model.memory_budget = 0
    with pytest.raises(OSError, match=r"is full.*TMPDIR.*memory_budget") as caught:
        kind.update(model, planted.corpus)
    assert caught.value.errno == errno.ENOSPC
    np.testing.assert_array_equal(model.get_topics(), fitted.get_topics())


@capped
@pytest.mark.usefixtures("small_sample")
@pytest.mark.parametrize("by_theme", [False, True], ids=["mixed", "sorted"])
def test_one_pass_of_minibatches_finds_the_themes_and_their_sizes(kind, many, by_theme):
    order = np.argsort(many.labels, kind="stable") if by_theme else range(len(many.corpus))
    corpus, labels = [many.corpus[d] for d in order], [many.labels[d] for d in order]
    model = kind(corpus, 6, many.dictionary, labels=labels, passes=1)
    themes = themes_of(model)
    assert [themes[k] for k in model.transform(corpus).argmax(axis=1)] == labels
    np.testing.assert_allclose([row["share"] for row in model.table()], 1 / 6, atol=0.02)


@capped
@pytest.mark.parametrize("seed", range(4))
def test_no_large_corpus_crashes_or_gives_nan(kind, seed, monkeypatch):
    monkeypatch.setattr("gensim_ot.core.corpus.training_set.SAMPLE_DOCUMENTS", 15)
    monkeypatch.setattr(blocks, "_MOST_DOCUMENTS", 7)
    rng = np.random.default_rng(seed)
    counts = rng.poisson(0.05, (160, 150)) * rng.choice([1e-6, 1, 1e6], (160, 1))
    counts[20:60] = 0  # whole blocks and minibatches without a word
    corpus = [[(i, count) for i, count in enumerate(row) if count] for row in counts]
    model = kind(corpus[:100], rng.integers(1, 20), dict.fromkeys(range(150), "word"), passes=2)
    kind.update(model, corpus[100:])
    assert_sound(model, corpus)


@pytest.mark.usefixtures("poor_initialization", "small_sample")
def test_minibatches_find_the_themes_that_the_start_has_missed(kind, many):
    start, trained = (
        kind(many.corpus, 6, many.dictionary, labels=many.labels, passes=n) for n in (0, None)
    )
    assert set(themes_of(trained, 5)) == set(range(6))
    assert impurity(trained) < 0.8 * impurity(start)


def test_minibatches_end_where_full_batches_do(kind, many, request):
    full = kind(many.corpus, 6, many.dictionary, labels=many.labels)
    request.getfixturevalue("small_sample")
    one, three = (
        kind(many.corpus, 6, many.dictionary, labels=many.labels, workers=n) for n in (1, 3)
    )
    np.testing.assert_array_equal(one.get_topics(), three.get_topics())
    assert set(themes_of(one, 5)) == set(range(6))
    ours, theirs = (m.get_topics()[np.argsort(themes_of(m))] for m in (one, full))
    assert np.abs(ours - theirs).sum(axis=1).max() / 2 < 0.08
    assert one.history != full.history
    assert one.converged
    assert one.state.sstats.sum() == pytest.approx(full.state.sstats.sum(), rel=0.05)


@pytest.mark.usefixtures("small_sample")
def test_words_outside_the_sample_are_placed_with_their_documents(many):
    dictionary = {**many.dictionary} | {len(many.dictionary) + d: f"rare{d}" for d in range(60)}
    corpus = [[*bow, (len(many.dictionary) + d, 1)] for d, bow in enumerate(many.corpus[:60])]
    model = OTLdaModel(corpus + many.corpus[60:], 6, dictionary)
    topics = model.transform([bow[-1:] for bow in corpus]).argmax(axis=1)
    assert [themes_of(model)[k] for k in topics] == many.labels[:60]


@pytest.mark.usefixtures("small_sample")
def test_medstc_finds_rare_labels_and_keeps_a_bounded_sample(many, monkeypatch):
    monkeypatch.setattr("gensim_ot.core.corpus.training_set.MOST_LABELLED", 60)
    labels = [label if d < 6 or label < 2 else None for d, label in enumerate(many.labels)]
    model = MedStcModel(many.corpus, 6, many.dictionary, labels=iter(labels))
    assert np.bincount(model._solver.kept.by_document()[1]).tolist() == [30, 30, 1, 1, 1, 1]
    assert model.predict(many.corpus[:60]) == many.labels[:60]


@pytest.mark.usefixtures("small_sample")
def test_medstc_trains_when_the_sample_holds_no_label(many):
    labels = [*many.labels[:2], *[None] * (len(many.corpus) - 2)]
    model = MedStcModel(many.corpus, 6, many.dictionary, labels=labels, random_state=0)
    assert model.predict(many.corpus[:2]) == labels[:2]


@capped
@pytest.mark.usefixtures("small_sample")
@pytest.mark.parametrize("cls", [OTLdaModel, StcModel])
def test_memory_does_not_grow_with_the_corpus(cls, monkeypatch):
    monkeypatch.setattr(blocks, "_LARGEST_BLOCK", 2**13)
    data, peaks = Planted(documents=1000), []
    for repeats in 1, 5, 45:  # the first compiles
        corpus = (bow for _ in range(repeats) for bow in data.corpus)
        tracemalloc.start()
        cls(corpus, 4, data.dictionary, passes=1, workers=1, memory_budget=0)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 2e6  # where the corpus has grown by 6 MB
