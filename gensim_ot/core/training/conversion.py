"""Makes a fit from the topics that another model has learned, without that model's documents.

A solver needs more than topics: document frequencies, and for OTLDA the words' geometry. Those come
from pseudo-documents, which are drawn from the topics themselves.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, shares
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.resampling import corpus_in_memory
from gensim_ot.core.corpus.training_set import SAMPLE_DOCUMENTS, SAMPLE_ENTRIES, TrainingSet
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.inference.mixture import MixtureModel, TopicCounts
from gensim_ot.core.solver import Initialization
from gensim_ot.core.training.fitting import FitSettings, untrained


def converted(weights: Floats, num_documents: int, settings: FitSettings) -> Fit:
    """Return a fit that has another model's topics, and can be updated like any other.

    `weights` has topics by the words of the settings' vocabulary: the tokens that the other model
    gave each topic, in its `num_documents` documents.
    """
    method = settings.method
    num_topics = len(weights)
    tokens = weights.sum(axis=1, dtype=np.float64)
    counts = TopicCounts.of_topics(shares(weights), tokens, 1.0)

    documents, topics = _pseudo_documents(counts.counts, tokens, num_documents, settings)
    with corpus_in_memory(documents) as corpus:
        seed = (settings.seed, 0)
        data = TrainingSet.sampling(corpus, settings.vocabulary, settings.workers, seed)
        initialization = Initialization(data.sample, topics[data.sample.positions], num_topics)
        geometry = method.geometry(data, method.word_space(data), num_topics)
        solver = method.first_solver(data, geometry, initialization).finished(data)
        fit = untrained(solver, data, settings)

    # The solver gets the exact topics, with the mass of all the other model's tokens.
    scale = tokens.sum() / data.sample.lengths.sum()
    solver = solver.with_topics(weights, solver.mass * scale)
    if method.has_background:
        # The topics were learned word by word. Training on whole documents would undo them.
        solver = replace(solver, mixed=True)
        fit = replace(fit, counts=counts, mixture=MixtureModel.estimate(counts, solver))
    return replace(
        fit,
        solver=solver,
        tokens=tokens,
        documents=None,
        num_documents=num_documents,
        first_documents=num_documents,
    )


def _pseudo_documents(
    counts: sparse.csr_matrix, tokens: Floats, num_documents: int, settings: FitSettings
) -> tuple[Block, Ints]:
    """Deal each topic's tokens out to documents of its own. Return those, and the topic of each.

    They are as long as the real documents on average, and no more than a fit's sample holds.
    """
    share = min(SAMPLE_ENTRIES / tokens.sum(), SAMPLE_DOCUMENTS / num_documents, 1)
    documents_by_topic = np.rint(share * num_documents * tokens / tokens.sum())
    documents_by_topic = np.maximum(documents_by_topic, 1).astype(np.int64)
    first_documents = documents_by_topic.cumsum() - documents_by_topic

    rng = np.random.default_rng(settings.seed)
    token_documents = []
    token_words = []
    for topic, topic_documents in enumerate(documents_by_topic):
        topic_counts = counts[topic]
        if not topic_counts.nnz:
            continue
        num_tokens = max(round(share * tokens[topic]), topic_documents)
        token_words.append(_draw_words(topic_counts, num_tokens, rng))
        token_documents.append(first_documents[topic] + np.arange(num_tokens) % topic_documents)

    rows = np.concatenate(token_documents)
    columns = np.concatenate(token_words)
    shape = (documents_by_topic.sum(), counts.shape[1])
    bags = sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)

    ids = settings.vocabulary.ids
    documents = Block(
        indptr=bags.indptr.astype(np.int64),
        words=ids[bags.indices].astype(np.int32),
        weights=bags.data,
        num_words=int(ids.max()) + 1,
        positions=np.arange(bags.shape[0]),
    )
    return documents, np.arange(len(tokens)).repeat(documents_by_topic)


def _draw_words(topic_counts: sparse.csr_matrix, num_tokens: int, rng: np.random.Generator) -> Ints:
    """Draw tokens from one row of counts, and return their words in random order.

    This is systematic sampling. It gives each word its due, where independent draws lose some.
    """
    probabilities = shares(topic_counts.astype(np.float64).data[None])[0]
    quantiles = (np.arange(num_tokens) + rng.random()) / num_tokens
    entries = probabilities.cumsum().searchsorted(quantiles)
    entries = np.minimum(entries, topic_counts.nnz - 1)  # the sum may fall just short of one
    return rng.permutation(topic_counts.indices[entries])
