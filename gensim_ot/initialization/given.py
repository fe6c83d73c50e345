"""Starts that are not ours: random topics, as in the papers, or the user's own."""

import numpy as np

from gensim_ot.corpus.training_set import TrainingSet
from gensim_ot.kernels.product import product
from gensim_ot.solvers.base import as_topics
from gensim_ot.solvers.start import Start, with_background
from gensim_ot.support.arrays import Floats


def random_start(data: TrainingSet, count: int) -> Start:
    """Draw each topic evenly from all distributions over the words."""
    return start_from(data, data.rng("random topics").exponential(size=(count, len(data.columns))))


def start_from(data: TrainingSet, weights: Floats) -> Start:
    """Take topics by words as they are, and give each document the likeliest."""
    topics = as_topics(weights, np.float64)
    logs = np.log(with_background(topics, data.sample.word_totals)).T
    likeliest = product(data.sample.arrays, logs).argmax(axis=1)
    return Start(data.sample, likeliest, len(topics), given=topics)
