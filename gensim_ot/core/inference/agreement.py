"""Refuses embeddings that cannot belong to their texts, since they disagree with the words.

Agreement runs from zero, for unrelated embeddings, to one. It is judged by an upper confidence
limit of its mean, so that few documents, or words that say little, are never evidence.
"""

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Mask, unit_rows
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.repeated_text import distinct_points
from gensim_ot.core.inference.typicality import Typicality

_STANDARD_ERRORS, _FEWEST_DOCUMENTS, _MOST_DOCUMENTS = 3.0, 20, 512
_UNRELATED, _DOUBTFUL, _SUSPECT, _UNCORRELATED = 0.15, 0.25, 0.5, 0.05
_FEWEST_LEARNED = 100  # documents, from which a model's words and embeddings agree on new ones
_TELLING_RANK = 0.25  # of typicality by words; below it they may be wrong about the topic
_LARGEST_TOPIC, _LEAST_LENGTH, _LEAST_TELLING = 0.6, 0.7, 0.6
_CURE = "Give one row per document, in the corpus's order"


def chosen_documents(block: Block) -> Mask:
    """Choose evenly spaced documents that have words, or none if they are too few to tell."""
    usable, chosen = np.flatnonzero(block.sizes), np.zeros(len(block), bool)
    if len(usable) >= _FEWEST_DOCUMENTS:
        chosen[usable[:: -(-len(usable) // _MOST_DOCUMENTS)]] = True
    return chosen


def check_order(sample: Block, rows: Floats, limit: float = _DOUBTFUL) -> None:
    """Refuse embeddings that are no closer for documents that share their words."""
    ranks, correlation = by_neighbours(sample, rows)
    if _upper_limit(ranks) < limit and correlation < _UNCORRELATED:
        raise ValueError(
            f"embeddings do not belong to {_named(sample)}: those that share their words are "
            f"hardly closer than any others. {_CURE}, and check that neither was shuffled, sorted "
            "or filtered without the other."
        )


def check_topics(sample: Block, points: Floats, typicality: Typicality | None) -> None:
    """Refuse projected embeddings that are in another order, or another encoder's."""
    agreement = _upper_limit(by_topics(sample, points, typicality)) if typicality else np.inf
    if agreement < _SUSPECT:
        check_order(sample, points, _SUSPECT)
    if agreement < _UNRELATED:
        raise ValueError(
            f"embeddings do not belong to {_named(sample)}: they are nowhere near the topics of "
            f"their words. {_CURE}, from the encoder that the model was trained with."
        )


def by_neighbours(sample: Block, rows: Floats) -> tuple[Floats, float]:
    """Rank each document's nearest in words among all others, by their embeddings.

    Also return the correlation of all pairs' cosines, which still shows where one theme dominates.
    """
    if (kept := distinct_points(rows) & (sample.sizes > 0)).sum() < _FEWEST_DOCUMENTS:
        return np.empty(0), 1.0
    sample, points = sample.select(kept), unit_rows(rows[kept] - rows[kept].mean(axis=0))
    _, words, frequency = np.unique(sample.words, return_inverse=True, return_counts=True)
    surprise = np.log(len(sample) / frequency).astype(np.float32)[words]
    roots = sparse.csr_matrix((np.sqrt(surprise), words, sample.indptr))
    shared = (roots @ roots.T).toarray()
    by_words = shared / np.sqrt(np.outer(shared.diagonal(), shared.diagonal()) + 1e-12)
    cosines, upper = points @ points.T, np.triu_indices(len(points), 1)
    with np.errstate(invalid="ignore", divide="ignore"):
        correlation = float(np.corrcoef(np.sqrt(by_words[upper]), cosines[upper])[0, 1])
    by_words[shared <= np.log(len(sample))] = 0  # some document shares that much by luck
    np.fill_diagonal(by_words, 0)
    # The better half, since a text that shares a few words may well be about something else.
    best = by_words.max(axis=1)
    (own,) = np.nonzero((best > 0) & (best >= np.median(best)))
    pairs = np.unique(np.sort([own, by_words[own].argmax(axis=1)], axis=0), axis=1)
    further = cosines[pairs[0]] < cosines[pairs[0], pairs[1], None]
    return 2 * further.sum(axis=1) / (len(sample) - 2) - 1, correlation


def by_topics(sample: Block, points: Floats, typicality: Typicality) -> Floats:
    """Return each embedding's cosine to the topic of its words, over the usual one there."""
    if (profiles := typicality.embeddings) is None or profiles.documents.sum() < _FEWEST_LEARNED:
        return np.empty(0)
    kept = distinct_points(points)
    (topics, ranks), points = typicality.by_words(sample.select(kept)), points[kept]
    (own,) = np.nonzero((ranks > _TELLING_RANK) & (topics >= 0) & np.isin(topics, profiles.topics))
    # Texts on a theme that the model lacks can have a topic's words, and not be of it. They
    # show themselves by knowing fewer words, or by crowding into one topic.
    usual = np.bincount(profiles.topics + 1, profiles.documents).max() / profiles.documents.sum()
    largest = np.bincount(topics[own], minlength=1).max() / max(len(own), 1)
    is_short = sample.sizes.mean() < _LEAST_LENGTH * typicality.frequencies.mean_length
    if (
        is_short
        or len(own) < _LEAST_TELLING * len(points)
        or largest > max(_LARGEST_TOPIC, (1 + usual) / 2)
    ):
        return np.empty(0)
    ratios = points[own] @ typicality.centres.T / np.maximum(profiles.means, 0.1)
    return np.where(profiles.topics == topics[own, None], ratios, -np.inf).max(axis=1)


def _upper_limit(agreement: Floats) -> float:
    if len(agreement) < _FEWEST_DOCUMENTS:
        return np.inf
    return float(
        agreement.mean() + _STANDARD_ERRORS * agreement.std(ddof=1) / len(agreement) ** 0.5
    )


def _named(sample: Block) -> str:
    return f"documents {sample.positions[0]:,} to {sample.positions[-1]:,}"
