"""How many topics: the cut of the tree of merges that best follows the documents' neighbours."""

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, Mask
from gensim_ot.core.corpus.training_set import TrainingSet
from gensim_ot.core.geometry import clustering, neighbours
from gensim_ot.core.geometry.word_space import WordSpace
from gensim_ot.core.initialization.document_clusters import Points, embedded_points, word_points
from gensim_ot.core.initialization.first_topics import find_start
from gensim_ot.core.initialization.mixed_documents import HeldOut, factor_topics
from gensim_ot.core.initialization.seeds import Seeds
from gensim_ot.core.solver import Initialization
from gensim_ot.core.workers import Workers

GRAINS = {"broad": 0.5, "auto": 1, "fine": 2}  # times the number that is chosen
MOST_TOPICS, MOST_DOCUMENTS = 200, 20_000
_LEAF_DOCUMENTS, _FEWEST_LEAVES = 10, 16
_NEIGHBOURS = 15
_TREES, _PLATEAU = 4, 0.01  # so far below the peak, a number has a third of its weight
_GROWTH, _LEAST_GAIN = 0.15, 0.25  # a further topic must gain that share of the mean one's gain
_ROUGH_COUNT = 20  # of clusters, against which the embeddings' words are weighed


def counted_start(
    data: TrainingSet, space: WordSpace, grain: float, fewest: int, seeds: Seeds | None, kept: int
) -> Initialization:
    """Return a start with as many topics as the sample has themes, times `grain`.

    Seeds and labels need the `fewest` themes. A refit has at least its `kept` topics.
    """
    count = max(choose_count(data, space), fewest)
    start = find_start(data, space, count, seeds)
    themes = count_for_mixtures(data, count) if start.mixed else count
    wanted = max(min(round(grain * themes), int(data.placed.sum())), min(themes, 2), fewest, kept)
    return start if wanted == count else find_start(data, space, wanted, seeds)


def choose_count(data: TrainingSet, space: WordSpace) -> int:
    """Return the middle of the numbers of clusters whose modularity is near the highest.

    The curve is flat around its peak, so the peak's own place is largely chance.
    """
    points, graph, _ = document_graph(data, space)
    streams = [data.rng(f"leaves {tree}") for tree in range(_TREES)]
    curves = list(data.workers.map(lambda rng: _modularities(points, graph, rng), streams))
    length = min(MOST_TOPICS - 1, *map(len, curves))
    scores = np.mean([curve[:length] for curve in curves], axis=0)
    if scores.max(initial=0) <= 0:
        return min(2, length + 1)
    counts = np.arange(length) + 2
    weights = np.exp((scores / scores.max() - 1) / _PLATEAU) / counts
    return round(np.exp(np.average(np.log(counts), weights=weights)))


def _modularities(points: Points, graph: sparse.csr_matrix, rng: np.random.Generator) -> Floats:
    """Score each cut of a tree of merges, from two clusters up."""
    size = len(points.centred)
    count = min(max(size // _LEAF_DOCUMENTS, min(size, _FEWEST_LEAVES)), 2 * MOST_TOPICS)
    leaves = clustering.k_means(points.centred, count, Workers(), rng)
    links, scores = _links(graph, leaves), []
    for kept, gone in clustering.merge(points.centred, points.plain, leaves).merges:
        scores.append(_modularity(links))
        links[kept] += links[gone]
        links[:, kept] += links[:, gone]
        links[gone] = links[:, gone] = 0
    return np.array(scores[::-1])


def count_for_mixtures(data: TrainingSet, count: int) -> int:
    """Add topics while they pay: documents that mix themes cluster into too few."""
    held_out = HeldOut.of(data)
    baseline = held_out.mixture_likelihoods(held_out.of_topics(np.ones((len(data.vocabulary), 1))))

    def gain(count: int) -> float:
        return (held_out.grown_from(factor_topics(data, count)).likelihoods - baseline).sum()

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
    # Words weighed for some number of clusters would speak for that number.
    by_words = data.projected is None
    points = word_points(data, space) if by_words else embedded_points(data, space, _ROUGH_COUNT)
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
