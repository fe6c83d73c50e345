"""First topics that come from outside: random ones, as in the papers, or the user's own."""

import numpy as np

from gensim_ot.core.arrays import Floats
from gensim_ot.core.corpus.training_set import TrainingSet
from gensim_ot.core.kernels.product import product
from gensim_ot.core.solver import Initialization, as_topics, with_background


def random_topics(data: TrainingSet, count: int) -> Initialization:
    """Draw each topic evenly from all distributions over the words."""
    weights = data.rng("random topics").exponential(size=(count, len(data.vocabulary)))
    return given_topics(data, weights)


def given_topics(data: TrainingSet, weights: Floats) -> Initialization:
    """Take topics by words as they are, and give each document the likeliest."""
    topics = as_topics(weights, np.float64)
    logs = np.log(with_background(topics, data.sample.word_totals)).T
    likeliest = product(data.sample.arrays, logs).argmax(axis=1)
    return Initialization(data.sample, likeliest, len(topics), given=topics)
