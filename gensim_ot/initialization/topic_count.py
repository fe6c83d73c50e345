"""How many topics: the cut of the tree of merges that best follows the documents' neighbours."""

import numpy as np
from scipy import sparse

from gensim_ot.corpus.training_set import TrainingSet
from gensim_ot.geometry import clustering, neighbours
from gensim_ot.geometry.embedding import WordSpace
from gensim_ot.initialization.clusters import Points
from gensim_ot.initialization.mixing import HeldOut
from gensim_ot.initialization.start import points_of
from gensim_ot.support.arrays import Floats, Ints, Mask

MOST_TOPICS, MOST_DOCUMENTS = 200, 20_000
_LEAF_DOCUMENTS, _FEWEST_LEAVES, _LEAF_STEPS = 10, 16, 3
_NEIGHBOURS = 15
_GROWTH, _LEAST_GAIN = 0.15, 0.25  # a further topic must gain that share of the mean one's gain
_ROUGH_COUNT = 20  # of clusters, against which the embeddings' words are weighed


def choose_count(data: TrainingSet, space: WordSpace) -> int:
    """Return the number of clusters with the highest modularity."""
    points, graph, _ = document_graph(data, space)
    size = len(points.centred)
    count = min(max(size // _LEAF_DOCUMENTS, min(size, _FEWEST_LEAVES)), 2 * MOST_TOPICS)
    leaves = clustering.k_means(
        points.centred, count, _LEAF_STEPS, data.workers, data.rng("leaves")
    )
    links, scores = _links(graph, leaves), []
    for kept, gone in clustering.merge(points.centred, points.plain, leaves).merges:
        scores.append(_modularity(links))
        links[kept] += links[gone]
        links[:, kept] += links[:, gone]
        links[gone] = links[:, gone] = 0
    return 2 + int(np.argmax(scores[::-1][: MOST_TOPICS - 1])) if scores else 1


def count_for_mixtures(data: TrainingSet, count: int) -> int:
    """Add topics while they pay: documents that mix themes cluster into too few."""
    held_out = HeldOut.of(data)
    baseline = held_out.mixture_likelihood(held_out.of_topics(np.ones((len(data.columns), 1))))

    def gain(count: int) -> float:
        return held_out.grown_factors(data, count).likelihood - baseline

    best = gain(count)
    while best > 0 and (more := count + max(round(_GROWTH * count), 1)) <= MOST_TOPICS:
        if (found := gain(more)) - best < _LEAST_GAIN * (more - count) * best / count:
            break
        count, best = more, found
    return count


def document_graph(data: TrainingSet, space: WordSpace) -> tuple[Points, sparse.csr_matrix, Mask]:
    """Link a bounded number of the sample's documents to their neighbours, and say which."""
    placed = np.flatnonzero(data.placed)
    kept = data.rng("graph").random(len(placed)) * len(placed) < MOST_DOCUMENTS
    chosen = np.isin(np.arange(len(data.sample)), placed[kept])
    points = points_of(data, space, _ROUGH_COUNT)
    nearest = points.nearest if kept.all() else None
    points = points.select(kept)
    if nearest is None:
        count = int(np.clip(np.sqrt(len(placed)), 1, _NEIGHBOURS)) + 1
        nearest = neighbours.nearest_points(points.centred, count, data.workers, data.rng("graph"))
    graph = neighbours.neighbour_graph(nearest)
    graph = graph - sparse.diags(graph.diagonal())
    degrees = np.maximum(np.ravel(graph.sum(axis=1)), 1)
    return points, sparse.diags(1 / degrees) @ graph, chosen


def modularity(graph: sparse.csr_matrix, groups: Ints) -> float:
    """Return the share of links that stay within a group, less what chance gives (Newman, 2006)."""
    return _modularity(_links(graph, groups))


def _links(graph: sparse.csr_matrix, groups: Ints) -> Floats:
    members = sparse.csr_matrix((np.ones(len(groups)), (np.arange(len(groups)), groups)))
    links = (members.T @ graph @ members).toarray()
    return links / (links.sum() or 1)


def _modularity(links: Floats) -> float:
    return float(links.trace() - links.sum(axis=0) @ links.sum(axis=1))
