"""A fit from the counts of topics that another model has learned."""

from dataclasses import replace

import numpy as np

from gensim_ot.corpus.boilerplate import Boilerplate
from gensim_ot.corpus.columns import Columns
from gensim_ot.corpus.local import LocalCorpus
from gensim_ot.corpus.training_set import SAMPLE_DOCUMENTS, SAMPLE_ENTRIES, TrainingSet
from gensim_ot.inference.counts import TopicCounts
from gensim_ot.inference.mixture import MixtureModel
from gensim_ot.solvers.start import Start
from gensim_ot.support.arrays import Floats, shares
from gensim_ot.support.workers import Workers, serial_blas
from gensim_ot.training.fit import Fit
from gensim_ot.training.method import Method
from gensim_ot.training.record import Lineage
from gensim_ot.training.stand_ins import stand_ins


def converted(
    weights: Floats,
    num_documents: int,
    columns: Columns,
    num_terms: int,
    method: Method,
    workers: Workers,
    seed: int,
) -> Fit:
    """Take each topic's tokens of each column's word, and start a solver from stand-ins."""
    tokens, count = weights.sum(axis=1, dtype=np.float64), len(weights)
    counts = TopicCounts.of_topics(shares(weights), tokens, 1.0)
    share = min(SAMPLE_ENTRIES / tokens.sum(), SAMPLE_DOCUMENTS / num_documents, 1)
    documents, rng = share * num_documents * tokens / tokens.sum(), np.random.default_rng(seed)
    block, topics = stand_ins(counts.counts, documents, share * tokens, columns.ids, rng)
    with serial_blas(), LocalCorpus.open([block], 2**62) as corpus:
        data = TrainingSet.sampling(corpus, columns, workers, (seed, 0))
        start = Start(data.sample, topics[data.sample.positions], count)
        solver = method.start(data, method.word_space(data), start).finished(data)
    mass = solver.mass * (tokens.sum() / data.sample.lengths.sum())

    shows_own_topics = method.is_literal or method.shows_own_topics
    # The topics were learned word by word, and counting whole documents would pull them apart.
    solver = replace(solver.with_topics(weights, mass), mixed=not shows_own_topics)
    return Fit(
        solver=solver,
        columns=columns,
        num_terms=num_terms,
        num_documents=num_documents,
        first_documents=num_documents,
        tokens=tokens,
        removed=np.zeros(len(columns)),
        boilerplate=Boilerplate(),
        counts=None if shows_own_topics else counts,
        mixture=None if shows_own_topics else MixtureModel.estimate(counts, solver),
        lineage=Lineage.of_new(count),
        documents=None,
    )
