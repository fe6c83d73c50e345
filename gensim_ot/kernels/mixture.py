"""Expectation-maximisation for a document's mixture of fixed topics."""

import numpy as np

from gensim_ot.kernels.elementary import ONE, ZERO
from gensim_ot.kernels.jit import kernel
from gensim_ot.support.arrays import Floats, Ints

# Keeps a fading topic out of the denormal range, where arithmetic is many times slower.
_SMALLEST_SHARE = np.float32(1e-12)


@kernel
def mixtures(documents: tuple[Ints, Ints, Floats], affinity: Floats, steps: Ints) -> Floats:
    """Return each document's topic shares after its number of EM steps from equal shares.

    ``affinity[w, k]`` is positive, and proportional to the chance of word `w` in topic `k`.
    """
    offsets, words, weights = documents
    num_topics = affinity.shape[1]
    result = np.empty((len(steps), num_topics), np.float32)
    gain = np.empty(num_topics, np.float32)
    for d in range(len(steps)):
        theta = result[d]
        for k in range(num_topics):
            theta[k] = ONE / np.float32(num_topics)
        for _ in range(steps[d] if offsets[d + 1] > offsets[d] else 0):
            for k in range(num_topics):
                gain[k] = ZERO
            length = ZERO
            for entry in range(offsets[d], offsets[d + 1]):
                w, chance = words[entry], ZERO
                for k in range(num_topics):
                    chance += theta[k] * affinity[w, k]
                ratio = weights[entry] / chance
                for k in range(num_topics):
                    gain[k] += ratio * affinity[w, k]
                length += weights[entry]
            for k in range(num_topics):
                theta[k] = max(theta[k] * (gain[k] / length), _SMALLEST_SHARE)
    return result
