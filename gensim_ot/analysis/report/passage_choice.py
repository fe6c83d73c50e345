"""Chooses a few passages that between them resemble as many of the others as they can."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.analysis.representatives import QUOTABLE_CHARACTERS
from gensim_ot.core.arrays import Floats, Ints, unit_rows

MOST_COMPARED = 500  # passages, since each is compared with every other
_REPEAT = 0.8  # the cosine from which one passage says what another does
_LEAST_GAIN = 0.01  # so that the ratings decide among passages that share no word
_RATING_POWER = 0.25  # a higher one gives more examples of one kind
_POOR_EXAMPLE = 0.01  # the weight of a passage that is unclear or hard to read
_FEW_LETTERS = 0.9  # of the median passage's share of letters
_SAME_TEXT = 1e-3  # the weight of a passage whose text is quoted already


class Passage(NamedTuple):
    """A part of a text or, if that was not cut, all of it."""

    position: int  # of its document
    topic: int  # its main one, or -1
    rating: float  # as an example of that topic
    words: Ints  # the distinct ones, as columns of the counts
    text: str


def spanning(passages: Sequence[Passage], count: int) -> list[Passage]:
    """Return up to `count` passages of different kinds, the commonest kind first.

    This is greedy facility location. Each choice is the passage that adds most to how well all are
    resembled by the nearest chosen one, weighted by how good an example it is.
    """
    passages = [passage for passage in passages if passage.text.strip()]
    if not passages:
        return []
    step = math.ceil(len(passages) / MOST_COMPARED)
    passages = passages[::step]
    cosines = _cosines(passages)
    likeness = _likeness(cosines)
    positions = np.array([passage.position for passage in passages])
    weights = _weights(passages)

    chosen: list[int] = []
    resemblance = np.zeros(len(passages))  # of each passage to the nearest chosen one
    while len(chosen) < count and weights.any():
        gains = np.maximum(likeness - resemblance, 0).sum(axis=1) + _LEAST_GAIN
        best = int(np.argmax(gains * weights))
        chosen.append(best)
        resemblance = np.maximum(resemblance, likeness[best])
        is_copy = np.array([passage.text == passages[best].text for passage in passages])
        weights[is_copy | (cosines[best] > _REPEAT)] = 0
        weights[positions == positions[best]] *= _SAME_TEXT
    if not chosen:
        return []

    # A passage counts towards the nearest kind only as far as it is like it.
    kinds = likeness[chosen].argmax(axis=0)
    sizes = np.bincount(kinds, resemblance, minlength=len(chosen))
    return [passages[chosen[kind]] for kind in np.argsort(-sizes, kind="stable")]


def _weights(passages: Sequence[Passage]) -> Floats:
    """Favour the better-rated half, and prose: listings and signatures have few letters."""
    ratings = np.array([passage.rating for passage in passages])
    beginnings = [
        "".join(passage.text.lstrip()[:QUOTABLE_CHARACTERS].split()) for passage in passages
    ]
    letters = np.array([sum(map(str.isalpha, text)) / len(text) for text in beginnings])
    is_poor = (ratings < np.median(ratings)) | (letters < _FEW_LETTERS * np.median(letters))
    return ratings**_RATING_POWER * np.where(is_poor, _POOR_EXAMPLE, 1)


def _cosines(passages: Sequence[Passage]) -> Floats:
    """Compare each passage with each other one, by tf-idf among these passages alone.

    So the words that all of a topic has count little, and those that tell its kinds apart count.
    """
    rows = np.arange(len(passages)).repeat([len(passage.words) for passage in passages])
    words = np.concatenate([passage.words for passage in passages])
    _, columns, frequencies = np.unique(words, return_inverse=True, return_counts=True)
    weights = np.log((len(passages) + 1) / frequencies)[columns]
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    vectors = sparse.csr_matrix((weights, (rows, columns)), (len(passages), len(frequencies)))
    return (vectors @ vectors.T).toarray()


def _likeness(cosines: Floats) -> Floats:
    """Compare passages by which others they share words with.

    Two wordings of one question may have no word in common, but they have neighbours in common.
    """
    neighbours = unit_rows(cosines)
    likeness = np.square(neighbours @ neighbours.T)
    np.fill_diagonal(likeness, 0)  # a passage stands for others, and not for itself
    return likeness
