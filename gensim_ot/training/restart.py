"""Lays the topics out anew when an update far outweighs all that a model has seen.

The earlier documents are gone. Each topic's counts are dealt out to as many stand-ins, and those
are trained on together with the new documents.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from gensim_ot.corpus.block import Block
from gensim_ot.corpus.columns import Columns
from gensim_ot.corpus.training_set import Documents
from gensim_ot.inference.fit import Fit
from gensim_ot.initialization.seeds import Seeds
from gensim_ot.solvers.start import Start
from gensim_ot.solvers.stc.supervised import MedStcSolver
from gensim_ot.support.arrays import Floats, Ints, shares

GROWTH = 4
_MOST_TOKENS = 2 * 10**7  # past that, a layout rests on enough documents


def is_due(earlier: Fit, documents: Documents) -> bool:
    """Say whether an update is large enough, and brings all that a new start needs."""
    if earlier.teacher and documents.embeddings is None:
        return False
    is_young = _tokens(earlier).sum() <= _MOST_TOKENS
    is_outweighed = len(documents.corpus) >= GROWTH * earlier.num_documents
    return is_young and is_outweighed and not all(earlier.lineage.names)


def with_stand_ins(earlier: Fit, documents: Documents, columns: Columns, seed: int) -> Documents:
    """Append the stand-ins. Their metadata has their ``earlier`` topic, ``pinned`` if named."""
    rng, (corpus, embeddings, blanks) = np.random.default_rng(seed), documents
    tokens, led = _tokens(earlier), earlier.documents
    sizes = earlier.shares * earlier.num_documents if led is None else led.astype(np.float64)
    block, topics = stand_ins(earlier.word_counts(), sizes, tokens, columns.ids, rng)
    block = block.reweighted(block.weights * (earlier.tokens.sum() / tokens.sum()))
    if isinstance(earlier.solver, MedStcSolver):
        block = block.with_metadata(labels=earlier.solver.drawn_labels(topics, rng))
    corpus = corpus.followed_by(block)
    topics = np.append(np.full(len(documents.corpus), -1), topics)
    pinned = np.where(np.isin(topics, earlier.lineage.named), topics, -1)
    if embeddings is not None:
        rows = _embeddings(earlier, topics[topics >= 0], embeddings.width, rng)
        embeddings = replace(embeddings, more=rows)
    return Documents(corpus.with_metadata(earlier=topics, pinned=pinned), embeddings, blanks)


def matching_numbers(sample: Block, start: Start, seeds: Seeds | None) -> Ints:
    """Give each cluster the number of most of its stand-ins. Named and seeded topics stay."""
    from scipy.optimize import linear_sum_assignment

    earlier, pinned = sample.metadata["earlier"], sample.metadata["pinned"]
    clusters, overlap = start.main_topics(sample), np.zeros((start.num_topics,) * 2)
    np.add.at(overlap, (clusters[earlier >= 0], earlier[earlier >= 0]), 1)
    fixed = np.append(pinned[pinned >= 0], seeds.topics if seeds else pinned[:0])
    overlap[fixed, fixed] = len(clusters) + 1
    return linear_sum_assignment(overlap, maximize=True)[1]


def _tokens(fit: Fit) -> Floats:
    """Return each topic's tokens, in units of a typical weight."""
    return fit.tokens / (fit.typicality.unit if fit.typicality else 1.0)


def _embeddings(fit: Fit, topics: Ints, width: int, rng: np.random.Generator) -> Floats:
    """Give each stand-in one of its topic's prototypes, or zeros where that has none."""
    rows = np.zeros((len(topics), width), np.float32)
    if fit.teacher is None:
        return rows
    prototypes = fit.teacher.prototypes
    for topic in np.unique(prototypes.groups):
        (own,) = np.nonzero(prototypes.groups == topic)
        odds = prototypes.sizes[own] / prototypes.sizes[own].sum()
        drawn = rng.choice(own, np.count_nonzero(topics == topic), p=odds)
        rows[topics == topic] = fit.teacher.projection.restored(prototypes.means[drawn])
    return rows


def stand_ins(
    counts: sparse.csr_matrix,
    documents: Floats,
    tokens: Floats,
    ids: Ints,
    rng: np.random.Generator,
) -> tuple[Block, Ints]:
    """Deal each topic's tokens out to its documents. Return those, and the topic of each."""
    sizes, rows, words = np.maximum(np.rint(documents), 1).astype(np.int64), [], []
    for topic, first in enumerate(sizes.cumsum() - sizes):
        row, total = counts[topic].astype(np.float64), max(round(tokens[topic]), sizes[topic])
        if row.nnz:  # evenly spaced draws give each word its due, where random ones lose some
            places = (np.arange(total) + rng.random()) / total
            drawn = shares(row.data[None])[0].cumsum().searchsorted(places).clip(max=row.nnz - 1)
            words.append(rng.permutation(row.indices[drawn]))
            rows.append(first + np.arange(total) % sizes[topic])
    entries = np.concatenate(rows), np.concatenate(words)
    ones, shape = np.ones(len(entries[0]), np.float32), (sizes.sum(), counts.shape[1])
    matrix = sparse.csr_matrix((ones, entries), shape)
    arrays = matrix.indptr.astype(np.int64), ids[matrix.indices].astype(np.int32), matrix.data
    block = Block(*arrays, int(ids.max()) + 1, np.arange(shape[0]))
    return block, np.arange(len(sizes)).repeat(sizes)
