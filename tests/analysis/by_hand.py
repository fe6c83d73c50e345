"""Documents whose topics are known, as the analyses take them, without any model."""

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy

from gensim_ot.analysis.batches import Mixtures
from gensim_ot.analysis.topic_data import TopicData

TOPICS = 20
NEW_YEAR = np.datetime64("2025-01-01")
DAYS = np.arange(365)


def topic_data(
    shares, names=None, counts=None, words=("word",), hashes=None, batch_size=500, **fields
):
    """A row of zeros in `shares` is an empty document. Copies of a text have the same hash."""
    shares = np.asarray(shares, np.float32)
    size, num_topics = shares.shape
    documents = Mixtures(
        shares=shares,
        counts=sparse.csr_matrix((size, len(words)) if counts is None else counts, dtype="f4"),
        has_content=shares.any(axis=1),
        hashes=np.random.default_rng(0).integers(2**62, size=size) if hashes is None else hashes,
        typicality=np.linspace(1, 0, size),
    )
    starts = range(0, size, batch_size)
    places = np.random.default_rng(0).normal(size=(num_topics, 4))
    return TopicData(
        names=names or [str(topic) for topic in range(num_topics)],
        top_words=[[words[topic % len(words)]] * 12 for topic in range(num_topics)],
        num_words=len(words),
        words_of=lambda columns: [words[column] for column in columns],
        read=lambda _: (documents.select(slice(start, start + batch_size)) for start in starts),
        hierarchy=lambda: hierarchy.linkage(places, "ward"),
        **fields,
    )


def led_by(topics, num_topics=TOPICS, batch_size=4000, **fields):
    """Documents that are each wholly about one topic."""
    return topic_data(np.eye(num_topics)[topics], batch_size=batch_size, **fields)


def year(seed, first=1.0):
    """Return the topics and dates of about 3,500 tickets.

    `first` multiplies, by day, those of a topic that has 6% of them.
    """
    rng = np.random.default_rng(seed)
    shares = np.append(0.06, 0.94 * rng.dirichlet([3] * (TOPICS - 1)))
    rates = np.tile(shares, (365, 1)) * 9.3
    rates[:, 0] *= first
    cells = np.arange(rates.size).repeat(rng.poisson(rates).ravel())
    days, topics = np.divmod(cells, TOPICS)
    return topics, NEW_YEAR + days
