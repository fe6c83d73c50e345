"""Places documents by their words."""

import numpy as np

from gensim_ot.corpus.training_set import TrainingSet
from gensim_ot.geometry.embedding import WordSpace, multiply
from gensim_ot.support.arrays import Floats, unit_rows

_LEAST_VARIANCE = 1e-3  # of the largest; a direction with less holds only noise


def document_directions(data: TrainingSet, space: WordSpace, weights: Floats | None) -> Floats:
    """Return a unit vector per placed document. Learned and pretrained vectors get half each."""
    vectors = space.weighted if weights is None else space.weighted * weights[:, None]
    sums = multiply(data.tfidf, vectors, data.workers)
    if sums.shape[1] == space.learned:
        return unit_rows(sums)
    learned, pretrained = np.hsplit(sums, [space.learned])
    documents, counts, means = data.sample.select(data.placed).pooled_rare_words()
    if len(documents):  # a rare word weighs as much as the mean word of its document
        rows, lengths = data.tfidf[documents], np.linalg.norm(vectors[:, space.learned :], axis=1)
        usual = rows @ lengths / np.maximum(rows.getnnz(axis=1), 1)
        pretrained[documents] += (usual * counts)[:, None] * means
    return unit_rows(np.hstack((unit_rows(learned), _half_whitened(unit_rows(pretrained)))))


def _half_whitened(points: Floats) -> Floats:
    """Take the root of each direction's spread, or a few broad contrasts would hide the themes."""
    centred = points - points.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    floor = max(_LEAST_VARIANCE * variances[-1], 1e-12)
    return unit_rows(points @ (axes * np.maximum(variances, floor) ** -0.25))
