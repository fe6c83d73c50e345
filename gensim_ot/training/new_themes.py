"""Lets an update's new theme have a topic: a further one, or that of two much alike that merge.

Similarity is the cosine between tf-idf vectors, so this suits any solver.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.corpus.block import Block
from gensim_ot.corpus.frequencies import DocumentFrequencies
from gensim_ot.corpus.training_set import TrainingSet
from gensim_ot.geometry import clustering
from gensim_ot.geometry.word_space import sample_space
from gensim_ot.inference.lineage import Change
from gensim_ot.inference.surges import have_surged
from gensim_ot.initialization.clusters import agreed_clusters, points_of
from gensim_ot.initialization.start import mixed_start
from gensim_ot.solvers.base import Solver
from gensim_ot.solvers.renumbering import Renumbering
from gensim_ot.solvers.start import with_background
from gensim_ot.solvers.stc.supervised import MedStcSolver
from gensim_ot.support.arrays import Floats, Ints, Mask, unit_rows

_DOCUMENTS_PER_CLUSTER = 10
_SMALLEST_THEME = 0.2  # of the documents that the mean topic has learned from
_LEAST_RISE = 2.0  # how many times commoner a new theme's words must have become
_RELATED = 0.2  # the similarity at which clusters are one theme
_LEAST_SIMILARITY = 0.15  # of two topics that may be merged
_ADDED_SHARE = 0.05  # of an update's documents, that make a theme worth a further topic
_MOST_FAMILIAR = 0.4  # the similarity to an old topic, past which a theme gets none
_LEADING_WORDS = 10
_NO_PAIR = 0.0, 0, 0


class _Theme(NamedTuple):
    familiarity: float  # what two old topics must exceed in similarity, to make way for it
    parts: Block  # of the sample's documents
    size: float  # in whole documents


class NewTopics(NamedTuple):
    """The topics' new numbers, and the documents that start the fresh topics."""

    renumbering: Renumbering
    topics: Ints  # by document of the sample: a fresh topic, or -1
    changes: tuple[Change, ...]


def find_new_topics(
    data: TrainingSet, solver: Solver, fixed: list[int], adds: bool
) -> NewTopics | None:
    """Give each unfamiliar theme a further topic, or else one that is not `fixed` and can merge."""
    num_topics, arrivals = len(solver.topics), data.frequencies.documents
    smallest = _SMALLEST_THEME * (solver.frequencies.documents - arrivals) / num_topics
    if adds:  # that takes nothing from the old topics, so a share of the update is enough
        smallest = min(smallest, max(_ADDED_SHARE * arrivals, _DOCUMENTS_PER_CLUSTER))
    themes, same_class = _new_classes(data, solver)
    is_large = arrivals >= max(smallest, _DOCUMENTS_PER_CLUSTER)
    if not (themes or is_large):
        return None
    peaks = np.maximum(solver.topics - np.median(solver.topics, axis=1, keepdims=True), 0)
    directions = unit_rows(peaks * solver.frequencies.idf)
    themes = themes or _new_themes(data, solver, directions, smallest / data.scale)
    similarity = directions @ directions.T + same_class
    targets, topics = np.arange(num_topics), np.full(len(data.sample), -1)
    changes: list[Change] = []
    fresh, lengths = {}, data.sample.lengths
    pairs = _alike_pairs(similarity, solver.mass, fixed)
    pair = next(pairs, _NO_PAIR)
    for theme in themes:
        size = round(theme.size * data.scale)
        alike, topic, target = pair
        if adds and theme.familiarity < _MOST_FAMILIAR:
            changes.append(Change(num_topics + len(changes), "added", documents=size))
        elif not adds and alike > theme.familiarity:
            pair, targets[topic] = next(pairs, _NO_PAIR), target
            changes.append(Change(topic, "replaced", target, documents=size))
        else:
            continue
        documents = data.sample.positions.searchsorted(theme.parts.positions)
        is_most = 2 * np.bincount(documents, theme.parts.lengths, len(lengths)) > lengths
        topics[is_most] = changes[-1].topic
        fresh[changes[-1].topic] = theme.parts.word_totals
    if not changes:
        return None
    changes.sort()
    means = with_background(np.array([fresh[c.topic] for c in changes]), data.sample.word_totals)
    return NewTopics(Renumbering(targets, means), topics, tuple(changes))


def _new_classes(data: TrainingSet, solver: Solver) -> tuple[list[_Theme], Mask | float]:
    """Return each new class as a theme that must have a topic, and the topics of one class."""
    if not isinstance(solver, MedStcSolver) or not len(solver.kept.labels):
        return [], 0.0
    labels, classes = data.sample.metadata["labels"], solver.topic_classes
    new = np.setdiff1d(labels[labels >= 0], solver.kept.labels)
    themes = [_Theme(0.0, data.sample.select(labels == c), (labels == c).sum()) for c in new]
    return themes, np.equal.outer(classes, classes) if themes else 0.0


def _new_themes(data: TrainingSet, solver: Solver, topics: Floats, smallest: float) -> list[_Theme]:
    """Cluster the documents or parts, and join related ones whose words have become commoner."""
    from scipy.cluster.hierarchy import fcluster, linkage

    count = min(len(topics), data.frequencies.documents // _DOCUMENTS_PER_CLUSTER)
    if solver.mixed:
        parts, clusters = mixed_start(data, count)[:2]
    else:
        parts = data.sample.select(data.placed)
        clusters = agreed_clusters(data, points_of(data, sample_space(data), count), count)
    wholes = data.sample.lengths[data.sample.positions.searchsorted(parts.positions)]
    portions, total = (
        np.where(wholes > 0, parts.lengths / wholes.clip(1e-30), 1),
        solver.frequencies,
    )
    vectors = sparse.diags(portions) @ total.tfidf(parts).to_csr()
    sums = clustering.sums(vectors, clusters).toarray()  # type: ignore[attr-defined]
    centres = unit_rows(sums)
    risen = np.flatnonzero(
        np.square(centres) @ _rises(data.frequencies, total) > np.log(_LEAST_RISE)
    )
    groups = np.ones(len(risen), np.int64)
    if len(risen) > 1:
        similarity = (centres[risen] @ centres[risen].T)[np.triu_indices(len(risen), 1)]
        groups = fcluster(
            linkage(np.maximum(1 - similarity, 0), "average"), 1 - _RELATED, "distance"
        )
    new, earlier = data.frequencies, total.by_word - data.frequencies.by_word
    odds = np.full(len(earlier), new.documents / max(total.documents - new.documents, 1))
    surged, themes = have_surged(new.by_word, earlier, odds), []
    for joined in (risen[groups == group] for group in np.unique(groups)):
        own, vector = np.isin(clusters, joined), sums[joined].sum(axis=0)
        size = portions[own].sum()
        if not surged[np.argsort(-vector)[:_LEADING_WORDS]].any():  # few documents rise by chance
            continue
        # Without each document's product with itself, which makes a small cluster look unique.
        if size >= smallest and (square := vector @ vector - np.square(portions[own]).sum()) > 0:
            familiarity = (topics @ vector).max() / np.sqrt(square * size / max(size - 1, 1))
            familiarity = max(float(familiarity), _LEAST_SIMILARITY)
            themes.append(_Theme(familiarity, parts.select(own), size))
    return sorted(themes, key=lambda theme: -theme.size)


def _rises(new: DocumentFrequencies, total: DocumentFrequencies) -> Floats:
    """Return the logarithm of how much commoner each word is in the update than before it."""
    expected = (total.by_word - new.by_word) * new.documents / (total.documents - new.documents)
    return np.log((new.by_word + 1) / (expected + 1))


def _alike_pairs(
    similarity: Floats, mass: Floats, fixed: list[int]
) -> Iterator[tuple[float, int, int]]:
    """Yield separate pairs, most alike first: their similarity, the smaller, and the larger."""
    ranks = mass.argsort(kind="stable").argsort()
    similarity[ranks[:, None] >= ranks] = similarity[fixed] = 0
    while similarity.max() > 0:
        smaller, larger = divmod(int(similarity.argmax()), len(mass))
        yield float(similarity[smaller, larger]), smaller, larger
        similarity[[smaller, larger]] = similarity[:, [smaller, larger]] = 0
