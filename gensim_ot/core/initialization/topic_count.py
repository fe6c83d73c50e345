"""Chooses the number of topics: the one whose clusters best keep neighbours together."""

from functools import partial

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, Mask, membership
from gensim_ot.core.corpus.training_set import TrainingSet
from gensim_ot.core.geometry import clustering, neighbours
from gensim_ot.core.geometry.word_space import WordSpace
from gensim_ot.core.initialization.document_clusters import (
    DocumentVectors,
    joined_with_words,
    smoothed_vectors,
    vectors_from_words,
)
from gensim_ot.core.initialization.first_topics import find_first_topics
from gensim_ot.core.initialization.mixed_documents import HeldOut, factor_topics
from gensim_ot.core.initialization.seeds import Seeds
from gensim_ot.core.solver import Initialization
from gensim_ot.core.workers import Workers

GRAINS = {"broad": 0.5, "auto": 1, "fine": 2}  # times the number that is chosen
MOST_TOPICS = 200
_MOST_DOCUMENTS = 20_000  # in the graph of neighbours
_NEIGHBOURS = 15
_FAINTEST_LINK = 1e-3  # the weight of a link between documents that have nothing in common
_TREES = 4  # of merges, whose scores are averaged
_LEAF_DOCUMENTS = 10  # in each of the clusters that a tree starts from
_FEWEST_LEAVES = 16
_CHANCE_DOCUMENTS = 4  # that a cluster wins by being fitted, where no link stays in its cluster
_PLATEAU = 0.01  # so far below the best score, a number of topics has a third of its weight
_GROWTH = 0.15  # the share by which the number of mixed topics rises at each try
_LEAST_GAIN = 0.25  # of the mean topic's gain in likelihood, which a further topic must bring
_ROUGH_COUNT = 20  # of clusters, against which the embeddings' words are weighed


def find_count_and_topics(
    data: TrainingSet, space: WordSpace, grain: float, fewest: int, seeds: Seeds | None, kept: int
) -> Initialization:
    """Find first topics, as many as the sample has themes, times `grain`.

    Seeds and labels need the `fewest` themes. A refit has at least its `kept` topics.
    """
    count = max(choose_count(data, space), fewest)
    initial = find_first_topics(data, space, count, seeds)
    themes = count_for_mixtures(data, count) if initial.mixed else count
    wanted = min(round(grain * themes), int(data.placed.sum()))
    wanted = max(wanted, min(themes, 2), fewest, kept)
    return initial if wanted == count else find_first_topics(data, space, wanted, seeds)


def choose_count(data: TrainingSet, space: WordSpace) -> int:
    """Return the middle of the numbers of clusters whose score is near the highest.

    Many numbers score nearly alike, so which of them is the very best is largely chance.
    """
    vectors, graph, _ = document_graph(data, space)
    rngs = [data.rng(f"leaves {tree}") for tree in range(_TREES)]
    curves = list(data.workers.map(partial(_scores_of_cuts, vectors, graph), rngs))
    length = min(MOST_TOPICS - 1, min(map(len, curves)))
    scores = np.mean([curve[:length] for curve in curves], axis=0)
    if scores.max(initial=0) <= 0:
        return min(2, length + 1)
    counts = np.arange(length) + 2
    weights = np.exp((scores / scores.max() - 1) / _PLATEAU) / counts
    return round(np.exp(np.average(np.log(counts), weights=weights)))


def _scores_of_cuts(
    vectors: DocumentVectors, graph: sparse.csr_matrix, rng: np.random.Generator
) -> Floats:
    """Score each cut of a tree of merges, from two clusters up."""
    num_documents = len(vectors.centred)
    num_leaves = max(num_documents // _LEAF_DOCUMENTS, min(num_documents, _FEWEST_LEAVES))
    leaves = clustering.k_means(vectors.centred, min(num_leaves, 2 * MOST_TOPICS), Workers(), rng)
    links = _links(graph, leaves)
    merges = clustering.merge(vectors.centred, vectors.plain, leaves).merges
    scores = []
    for done, (kept, gone) in enumerate(merges):
        num_clusters = len(links) - done
        scores.append(_modularity(links) - _optimism(links, num_clusters, num_documents))
        links[kept] += links[gone]
        links[:, kept] += links[:, gone]
        links[gone] = 0
        links[:, gone] = 0
    return np.array(scores[::-1])


def _optimism(links: Floats, num_clusters: int, num_documents: int) -> float:
    """Return the modularity that clusters owe to being fitted to the documents that score them.

    Each can win a few documents by chance, which matters in a small corpus. The share of links
    that leave their clusters says how much is left to chance, so clear themes cost little.
    """
    stray_share = 1 - links.trace()
    return _CHANCE_DOCUMENTS * num_clusters * stray_share / num_documents


def count_for_mixtures(data: TrainingSet, count: int) -> int:
    """Add topics while they pay, since documents that mix themes cluster into too few."""
    held_out = HeldOut.of(data)
    one_topic = held_out.of_topics(np.ones((len(data.vocabulary), 1)))
    baseline = held_out.mixture_likelihoods(one_topic)

    def gain_of(num_topics: int) -> float:
        candidate = held_out.grown_from(factor_topics(data, num_topics))
        return (candidate.likelihoods - baseline).sum()

    gain = gain_of(count)
    while gain > 0:
        more = max(round(_GROWTH * count), 1)
        if count + more > MOST_TOPICS:
            break
        next_gain = gain_of(count + more)
        if next_gain - gain < _LEAST_GAIN * more * gain / count:
            break
        count += more
        gain = next_gain
    return count


def document_graph(
    data: TrainingSet, space: WordSpace
) -> tuple[DocumentVectors, sparse.csr_matrix, Mask]:
    """Link a bounded number of the sample's documents to their neighbours.

    Return their vectors, the graph, and which of the sample's documents they are.
    """
    placed = np.flatnonzero(data.placed)
    is_kept = data.rng("graph").random(len(placed)) * len(placed) < _MOST_DOCUMENTS
    links = int(np.clip(np.sqrt(len(placed)), 1, _NEIGHBOURS))
    rng = data.rng("graph")
    if data.projected is None:
        # Words that were weighed for some number of clusters would speak for that number.
        vectors = vectors_from_words(data, space).select(is_kept)
        points = vectors.centred
        nearest = neighbours.nearest_points(points, links + 1, data.workers, rng)
    else:
        points = joined_with_words(data, space, _ROUGH_COUNT)[is_kept]
        nearest = neighbours.nearest_points(points, links + 1, data.workers, rng)
        vectors = smoothed_vectors(points, nearest, data.workers)
    # A small theme's documents must fill their links up with strangers, which then weigh little.
    cosines = neighbours.cosines_to(points, nearest)
    graph = neighbours.neighbour_graph(nearest, weights=np.maximum(cosines, _FAINTEST_LINK))
    graph = graph - sparse.diags(graph.diagonal())
    degrees = np.maximum(np.ravel(graph.sum(axis=1)), _FAINTEST_LINK)
    is_linked = np.isin(np.arange(len(data.sample)), placed[is_kept])
    return vectors, sparse.diags(1 / degrees) @ graph, is_linked


def modularity(graph: sparse.csr_matrix, groups: Ints) -> float:
    """Return the share of links that stay within a group, less what chance gives (Newman, 2006)."""
    return _modularity(_links(graph, groups))


def _links(graph: sparse.csr_matrix, groups: Ints) -> Floats:
    """Return groups by groups: the share of all links that go from one to the other."""
    members = membership(groups, groups.max() + 1).astype(np.float64)
    links = (members @ graph @ members.T).toarray()
    return links / (links.sum() or 1)


def _modularity(links: Floats) -> float:
    return float(links.trace() - links.sum(axis=0) @ links.sum(axis=1))
