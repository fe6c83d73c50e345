"""Refuses embeddings that cannot belong to their texts, since they disagree with the words.

There are two measures of agreement. One compares documents with each other, and needs no model.
The other compares each embedding with the topic of its document's words.

Both run from zero, for unrelated embeddings, to one. Each is judged by an upper confidence limit
of its mean, so that few documents, or words that say little, are never evidence.
"""

import math

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, Mask, unit_rows
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.repeated_text import distinct_points
from gensim_ot.core.inference.typicality import Profiles, Typicality

_SMALLEST_SAMPLE = 20  # documents; fewer are never evidence
_LARGEST_SAMPLE = 512  # documents, of which all pairs are compared
_STANDARD_ERRORS = 3.0  # from the mean agreement to its upper limit

_UNRELATED = 0.15  # an agreement with the topics below this is refused
_DOUBTFUL = 0.25  # an agreement between documents below this is refused, if also uncorrelated
_SUSPECT = 0.5  # so is a pair of agreements that are both below this
_UNCORRELATED = 0.05  # a correlation between similarities by words and by embeddings

_FEWEST_LEARNED = 100  # documents, from which a model's words and embeddings agree on new ones
_TELLING_RANK = 0.25  # of typicality by words; below it they may be wrong about the topic
_LEAST_TELLING = 0.6  # the share of the documents that must be above that rank
_LEAST_LENGTH = 0.7  # of the documents, as a share of the training documents' mean length
_LARGEST_TOPIC = 0.6  # the share of the documents that one topic may always have
_LEAST_USUAL_COSINE = 0.1  # between a topic and its embeddings, since it is a divisor

_ADVICE = "Give one row per document, in the corpus's order"


def chosen_documents(block: Block) -> Mask:
    """Choose evenly spaced documents that have words, or none if they are too few to tell."""
    with_words = np.flatnonzero(block.sizes)
    is_chosen = np.zeros(len(block), bool)
    if len(with_words) >= _SMALLEST_SAMPLE:
        step = math.ceil(len(with_words) / _LARGEST_SAMPLE)
        is_chosen[with_words[::step]] = True
    return is_chosen


def check_order(sample: Block, embeddings: Floats, least_agreement: float = _DOUBTFUL) -> None:
    """Refuse embeddings that are no closer for documents that share their words."""
    is_usable = distinct_points(embeddings) & (sample.sizes > 0)
    if np.count_nonzero(is_usable) < _SMALLEST_SAMPLE:
        return
    agreement, correlation = _between_documents(sample.select(is_usable), embeddings[is_usable])
    if _upper_limit(agreement) < least_agreement and correlation < _UNCORRELATED:
        raise ValueError(
            f"embeddings do not belong to {_range_of(sample)}: those that share their words are "
            f"hardly closer than any others. {_ADVICE}, and check that neither was shuffled, "
            "sorted or filtered without the other."
        )


def check_topics(sample: Block, projected: Floats, typicality: Typicality | None) -> None:
    """Refuse projected embeddings that are in another order, or from another encoder."""
    if typicality is None:
        return
    agreement = _upper_limit(_with_topics(sample, projected, typicality))
    if agreement < _SUSPECT:
        check_order(sample, projected, least_agreement=_SUSPECT)
    if agreement < _UNRELATED:
        raise ValueError(
            f"embeddings do not belong to {_range_of(sample)}: they are nowhere near the topics "
            f"of their words. {_ADVICE}, from the encoder that the model was trained with."
        )


def _between_documents(sample: Block, embeddings: Floats) -> tuple[Floats, float]:
    """Measure how far documents that are alike in words are also alike in embeddings.

    Each document's nearest in words is ranked among all others, by their embeddings: one is the
    nearest, and minus one the furthest. Beside those ranks, return the correlation of the two
    similarities over all pairs, which still shows where one theme dominates.
    """
    count = len(sample)
    centred = unit_rows(embeddings - embeddings.mean(axis=0))
    by_embeddings = centred @ centred.T
    shared = _shared_surprise(sample)
    by_words = shared / np.sqrt(np.outer(shared.diagonal(), shared.diagonal()) + 1e-12)

    all_pairs = np.triu_indices(count, 1)
    with np.errstate(invalid="ignore", divide="ignore"):
        correlation = np.corrcoef(np.sqrt(by_words[all_pairs]), by_embeddings[all_pairs])[0, 1]

    by_words[shared <= np.log(count)] = 0  # some document shares that much by luck
    documents, partners = _closest_pairs(by_words)
    is_further = by_embeddings[documents] < by_embeddings[documents, partners, None]
    ranks = 2 * is_further.sum(axis=1) / (count - 2) - 1
    return ranks, float(correlation)


def _shared_surprise(sample: Block) -> Floats:
    """Return documents by documents: the total idf of the words that both have."""
    _, columns, frequencies = np.unique(sample.words, return_inverse=True, return_counts=True)
    idf = np.log(len(sample) / frequencies).astype(np.float32)
    roots = sparse.csr_matrix((np.sqrt(idf[columns]), columns, sample.indptr))
    return (roots @ roots.T).toarray()


def _closest_pairs(similarities: Floats) -> Ints:
    """Pair documents with their most similar ones, and return a column for each distinct pair.

    Only the closer half count, since a text that shares a few words may well be about something
    else. The diagonal of `similarities` is overwritten.
    """
    np.fill_diagonal(similarities, 0)
    best = similarities.max(axis=1)
    documents = np.flatnonzero((best > 0) & (best >= np.median(best)))
    partners = similarities[documents].argmax(axis=1)
    return np.unique(np.sort([documents, partners], axis=0), axis=1)


def _with_topics(sample: Block, projected: Floats, typicality: Typicality) -> Floats:
    """Return each embedding's cosine to the topic of its words, over the usual cosine there.

    Only documents whose words tell their topic are measured, and none if the sample is unusual.
    """
    profiles = typicality.embeddings
    if profiles is None or profiles.documents.sum() < _FEWEST_LEARNED:
        return np.empty(0)
    is_distinct = distinct_points(projected)
    projected = projected[is_distinct]
    topics, ranks = typicality.by_words(sample.select(is_distinct))
    is_telling = (ranks > _TELLING_RANK) & (topics >= 0) & np.isin(topics, profiles.topics)
    topics = topics[is_telling]

    # Texts on a theme that the model lacks can have a topic's words, and not be of it. They
    # show themselves by knowing fewer words, or by crowding into one topic.
    are_short = sample.sizes.mean() < _LEAST_LENGTH * typicality.frequencies.mean_length
    are_untypical = len(topics) < _LEAST_TELLING * len(projected)
    if are_short or are_untypical or _are_crowded(topics, profiles):
        return np.empty(0)

    cosines = projected[is_telling] @ typicality.centres.T
    ratios = cosines / np.maximum(profiles.means, _LEAST_USUAL_COSINE)
    # A merged topic has a profile for each of its parts, and the best one counts.
    return np.where(profiles.topics == topics[:, None], ratios, -np.inf).max(axis=1)


def _are_crowded(topics: Ints, profiles: Profiles) -> bool:
    """Say whether one topic has far more of some documents than any had in training."""
    trained_sizes = np.bincount(profiles.topics + 1, profiles.documents)  # -1 is a dropped topic
    usual_share = trained_sizes.max() / profiles.documents.sum()
    largest_share = np.bincount(topics, minlength=1).max() / max(len(topics), 1)
    return largest_share > max(_LARGEST_TOPIC, (1 + usual_share) / 2)


def _upper_limit(agreement: Floats) -> float:
    """Return an upper confidence limit of the mean, which is infinite for too few values."""
    if len(agreement) < _SMALLEST_SAMPLE:
        return np.inf
    standard_error = agreement.std(ddof=1) / math.sqrt(len(agreement))
    return float(agreement.mean() + _STANDARD_ERRORS * standard_error)


def _range_of(sample: Block) -> str:
    """Name a sample's documents in a message."""
    return f"documents {sample.positions[0]:,} to {sample.positions[-1]:,}"
