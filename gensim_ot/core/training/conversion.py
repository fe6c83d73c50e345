"""A fit from the counts of topics that another model has learned."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, shares
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.parsed import LocalCorpus
from gensim_ot.core.corpus.training_set import SAMPLE_DOCUMENTS, SAMPLE_ENTRIES, TrainingSet
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.inference.mixture import MixtureModel, TopicCounts
from gensim_ot.core.solver import Initialization
from gensim_ot.core.training.fitting import FitSettings, untrained


def converted(weights: Floats, num_documents: int, settings: FitSettings) -> Fit:
    """Take each topic's tokens of each column's word, and start a solver from made-up texts."""
    method, columns, tokens = settings.method, settings.vocabulary, weights.sum(1, dtype=np.float64)
    counts = TopicCounts.of_topics(shares(weights), tokens, 1.0)
    share = min(SAMPLE_ENTRIES / tokens.sum(), SAMPLE_DOCUMENTS / num_documents, 1)
    sizes, rng = share * num_documents * tokens / tokens.sum(), np.random.default_rng(settings.seed)
    block, topics = _pseudo_documents(counts.counts, sizes, share * tokens, columns.ids, rng)
    with LocalCorpus.open([block], 2**62) as corpus:
        data = TrainingSet.sampling(corpus, columns, settings.workers, (settings.seed, 0))
        start = Initialization(data.sample, topics[data.sample.positions], len(weights))
        geometry = method.geometry(data, method.word_space(data), len(weights))
        solver = method.first_solver(data, geometry, start).finished(data)
        fit = untrained(solver, data, settings)

    solver = solver.with_topics(weights, solver.mass * (tokens.sum() / data.sample.lengths.sum()))
    if method.has_background:  # the topics were learned by word, and whole documents would undo it
        solver = replace(solver, mixed=True)
        fit = replace(fit, counts=counts, mixture=MixtureModel.estimate(counts, solver))
    fit = replace(fit, solver=solver, tokens=tokens, documents=None)
    return replace(fit, num_documents=num_documents, first_documents=num_documents)


def _pseudo_documents(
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
