"""Reads the words that steer topics: ``seed_topics``, or an ``eta`` matrix as gensim's users give.

`gensim_ot.core.initialization.seeds` uses them, once `locate_seeds` has found them in a corpus.
"""

import numbers
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np

from gensim_ot.core.arrays import Floats, shares
from gensim_ot.core.corpus.parsing import LARGEST_ID
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.initialization.seeds import Seeds
from gensim_ot.core.messages import warn
from gensim_ot.models import dictionaries

WeightedWords = dict[str | int, float]
"""Words, or ids, and their weights. Words outlast a change in the dictionary's ids."""

SeedWords = list[WeightedWords]
"""Each topic's seed words. The list may stop before the last topic."""

_EXAMPLE = 'such as [["space", "nasa"], ["hockey", "puck"]]'


def read_seeds(
    seed_topics: Any, eta: Any, num_topics: int | None, id2word: Any
) -> tuple[SeedWords, Any]:
    """Return the seed words, and `eta` unless it was taken for them."""
    if _is_background(eta):
        eta = None
    if np.ndim(eta) > 1:
        seeds = _from_eta(np.asarray(eta, float), num_topics, id2word)
        if any(seeds):
            if seed_topics is not None:
                raise ValueError(
                    "seed_topics and an eta matrix both seed the topics. Pass one of them."
                )
            return seeds, None
    if seed_topics is None:
        return [], eta
    return _from_seed_topics(seed_topics, num_topics), eta


def _is_background(eta: Any) -> bool:
    """Recognise a fitted model's own ``eta``, which ``EnsembleLda`` passes on.

    It is one uneven row, scaled differently for each topic.
    """
    if np.ndim(eta) != 2 or not np.size(eta):
        return False
    eta = np.asarray(eta, float)
    rows = shares(eta)
    is_uneven = np.ptp(rows[0]) != 0
    are_rows_equal = len(eta) > 1 and (eta == eta[0]).all()
    are_rows_proportional = np.allclose(rows, rows[0], rtol=1e-4, atol=0)
    return bool(is_uneven and are_rows_proportional and not are_rows_equal)


def _from_eta(eta: Floats, num_topics: int | None, id2word: Any) -> SeedWords:
    """Take as seeds the entries that stand out, both in their topic and for their word."""
    if num_topics is None:
        raise ValueError("An eta matrix fixes the number of topics. Pass that, or seed_topics.")
    num_terms = eta.shape[1] if id2word is None else dictionaries.count_terms(id2word)
    if eta.shape != (num_topics, num_terms):
        raise ValueError(
            "An eta matrix needs a row per topic and a column per word id, so the shape "
            f"{(num_topics, num_terms)}; got {eta.shape}."
        )
    baseline = np.median(eta, axis=1, keepdims=True)
    if num_topics > 1:
        baseline = np.maximum(baseline, eta.min(axis=0))

    spellings = dictionaries.words_by_id(id2word)
    seeds: SeedWords = []
    for excess in eta - baseline:
        largest = excess.max()
        ids = np.flatnonzero(excess > 0).tolist()
        seeds.append({spellings.get(i, i): float(excess[i] / largest) for i in ids})
    return seeds


def _from_seed_topics(seed_topics: Any, num_topics: int | None) -> SeedWords:
    if isinstance(seed_topics, (str, Mapping, Set)) or not isinstance(seed_topics, Iterable):
        raise TypeError(f"seed_topics must be a list with a list of words per topic, {_EXAMPLE}.")
    seeds = [_from_word_list(words, topic) for topic, words in enumerate(seed_topics)]
    if num_topics is not None and len(seeds) > num_topics:
        raise ValueError(
            f"seed_topics has {len(seeds)} lists for {num_topics} topics. Raise num_topics, best "
            "well above the number of lists, so that the other themes have topics too."
        )
    return seeds


def _from_word_list(words: Any, topic: int) -> WeightedWords:
    if isinstance(words, Iterable) and not isinstance(words, (str, bytes, Mapping)):
        words = list(words)
        if all(isinstance(word, (str, numbers.Integral)) for word in words):
            # NumPy's strings and integers become Python's.
            return {str(word) if isinstance(word, str) else int(word): 1.0 for word in words}
    raise TypeError(
        f"seed_topics[{topic}] is {words!r}. Give each topic a list of words, {_EXAMPLE}."
    )


def locate_seeds(
    seeds: SeedWords, id2word: Any, vocabulary: VocabularyIndex, announce: bool
) -> Seeds | None:
    """Find the seed words in a corpus's vocabulary. With `announce`, warn of any that it lacks."""
    if not any(seeds):
        return None
    ids = dictionaries.ids_by_word(id2word)
    weights = np.zeros((len(seeds), len(vocabulary)), np.float32)
    missing = []
    for topic, words in enumerate(seeds):
        for word, weight in words.items():
            column = _column_of(word, ids, vocabulary)
            if column >= 0:
                weights[topic, column] = weight
            elif weight == 1:  # an eta matrix may give faint weights to every word
                missing.append(word)
    if missing and announce:
        warn(
            "These seed words are not in the dictionary, or in no document, and steer nothing: "
            f"{', '.join(map(repr, dict.fromkeys(missing)))}. Spell them as the dictionary does."
        )

    seeded_topics = np.flatnonzero(weights.any(axis=1))
    if not len(seeded_topics):
        return None
    weights = weights[seeded_topics]
    return Seeds(seeded_topics, weights / weights.max(axis=1, keepdims=True))


def _column_of(word: str | int, ids: dict[str, int], vocabulary: VocabularyIndex) -> int:
    """Return the column of an id, or of a word as it is typed or in lower case. Else return -1."""
    word_id = ids.get(word, ids.get(word.lower(), -1)) if isinstance(word, str) else word
    if not 0 <= word_id <= LARGEST_ID:
        return -1
    return int(vocabulary.find(np.array(word_id)))


def renumber_seeds(seeds: SeedWords, origins: Sequence[Sequence[int]]) -> SeedWords:
    """Give each topic the seed words of the topics that it came from.

    Those of a split topic go to its first part.
    """
    unclaimed = dict(enumerate(seeds))
    renumbered = []
    for old_topics in origins:
        words: WeightedWords = {}
        for old_topic in old_topics:
            words |= unclaimed.pop(old_topic, {})
        renumbered.append(words)
    while renumbered and not renumbered[-1]:
        renumbered.pop()
    return renumbered
