"""Lets an update's new theme have a topic, by merging two old topics that say nearly the same."""

import logging
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.geometry import clustering
from gensim_ot.solvers.base import Solver
from gensim_ot.solvers.groundwork import sample_embedding
from gensim_ot.solvers.job import Job
from gensim_ot.solvers.start import cluster_documents, cluster_means
from gensim_ot.support.arrays import Floats, Ints, unit_rows

logger = logging.getLogger(__name__)

_DOCUMENTS_PER_CLUSTER = 10
_SMALLEST_THEME = 0.1  # of the documents that the mean topic has learned from
_NOVELTY = 1.0
_ALIKE = 0.0
DEBUG = False


def make_room(job: Job, solver: Solver) -> Solver:
    """Give topics to the themes of an update that no topic covers, where that costs little."""
    assert solver.earlier_mass is not None
    num_topics, arrivals = len(solver.topics), job.frequencies.documents
    per_topic = (solver.frequencies.documents - arrivals) / num_topics
    if arrivals < max(_SMALLEST_THEME * per_topic, _DOCUMENTS_PER_CLUSTER):
        return solver
    count = min(num_topics, arrivals // _DOCUMENTS_PER_CLUSTER)
    has_words = job.sample.sizes > 0
    clusters = cluster_documents(replace(job, seeds=None), sample_embedding(job), count)
    members = clusters[has_words]
    profiles = solver.frequencies.profiles(job.sample)
    choice = sparse.csr_matrix((np.ones(len(members), np.float32), (members, np.arange(len(members)))))
    sums, sizes = (choice @ profiles).toarray(), np.bincount(members)
    floor = np.median(solver.topics, axis=1, keepdims=True)
    topics = unit_rows(np.maximum(solver.topics - floor, 0) * solver.frequencies.idf)
    own = np.maximum(np.square(sums).sum(axis=1) - sizes, 0) * sizes / np.maximum(sizes - 1, 1)
    cohesion = np.sqrt(own).sum() / sizes.sum()
    lengths = cohesion * per_topic * solver.earlier_mass / solver.earlier_mass.mean() / job.scale
    rows = np.vstack((topics * lengths[:, None], sums))
    gram = rows @ rows.T
    new = np.arange(num_topics, len(gram))
    gram[new, new] = own
    groups = clustering.merge_sums(gram, num_topics)
    old, new = groups[:num_topics], groups[num_topics:]
    themes = []
    for group in np.setdiff1d(new, old):
        inside = num_topics + np.flatnonzero(new == group)
        length = np.sqrt(max(gram[np.ix_(inside, inside)].sum(), 1e-12))
        size = sizes[new == group].sum()
        if size * job.scale >= _SMALLEST_THEME * per_topic:
            themes.append((float((topics @ rows[inside].sum(axis=0)).max() / length), group, size))
    cosines = topics @ topics.T
    spare = []
    for topic in range(num_topics):
        heir = np.where(old == old[topic], lengths, -1).argmax()
        if heir != topic:
            spare.append((float(cosines[topic, heir]), topic, heir))
    themes.sort(); spare.sort(reverse=True)
    if DEBUG: print([(round(c,2), int(s)) for c,_,s in themes], [round(c,2) for c,_,_ in spare])
    moves = [(g, t, h) for (c, g, _), (alike, t, h) in zip(themes, spare) if c < _NOVELTY * alike and alike > _ALIKE]
    if not moves:
        return solver
    moves.sort(key=lambda m: m[1])
    heirs, numbers = np.arange(num_topics), np.full(num_topics, len(moves))
    for number, (group, topic, heir) in enumerate(moves):
        heirs[topic], numbers[group] = heir, number
    fresh, _ = cluster_means(job, numbers[new[clusters]], len(moves) + 1)
    return solver.regrouped(heirs, fresh[:-1])
