"""Reads ``seed_topics``, or the ``eta`` matrix with which gensim's users seed topics."""

import numbers
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np

from gensim_ot.core.arrays import shares
from gensim_ot.core.corpus.parsing import LARGEST_ID
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.initialization.seeds import Seeds
from gensim_ot.core.messages import warn
from gensim_ot.models import dictionaries

SeedWords = list[dict[str | int, float]]
"""By topic: words, or ids, and their weights. Words outlast a change in the dictionary's ids."""

_EXAMPLE = 'such as [["space", "nasa"], ["hockey", "puck"]]'


def read_seeds(
    seed_topics: Any, eta: Any, num_topics: int | None, id2word: Any
) -> tuple[SeedWords, Any]:
    """Return the seed words, and `eta` unless it was taken for them."""
    eta = None if _is_background(eta) else eta
    if num_topics is None and np.ndim(eta) > 1:
        raise ValueError("An eta matrix fixes the number of topics. Pass that, or seed_topics.")
    from_eta = (
        _from_matrix(np.asarray(eta, float), num_topics or 0, id2word) if np.ndim(eta) > 1 else []
    )
    if seed_topics is None:
        return (from_eta, None) if any(from_eta) else ([], eta)
    if any(from_eta):
        raise ValueError("seed_topics and an eta matrix both seed the topics. Pass one of them.")
    if isinstance(seed_topics, (str, Mapping, Set)) or not isinstance(seed_topics, Iterable):
        raise TypeError(f"seed_topics must be a list with a list of words per topic, {_EXAMPLE}.")
    seeds = [_from_words(words, topic) for topic, words in enumerate(seed_topics)]
    if num_topics is not None and len(seeds) > num_topics:
        raise ValueError(
            f"seed_topics has {len(seeds)} lists for {num_topics} topics. Raise "
            f"num_topics, best well above the number of lists, so that "
            "the other themes have topics too."
        )
    return seeds, eta


def locate_seeds(
    seeds: SeedWords, id2word: Any, columns: VocabularyIndex, announce: bool
) -> Seeds | None:
    """Find the seed words' columns. With `announce`, name those that have none."""
    if not any(seeds):
        return None
    ids = dictionaries.ids_by_word(id2word)
    weights, missing = np.zeros((len(seeds), len(columns)), np.float32), []
    for topic, words in enumerate(seeds):
        for word, weight in words.items():
            word_id = ids.get(word, ids.get(word.lower(), -1)) if isinstance(word, str) else word
            if 0 <= word_id <= LARGEST_ID and (column := columns.find(np.array(word_id))) >= 0:
                weights[topic, column] = weight
            elif weight == 1:  # an eta matrix may give faint weights to every word
                missing.append(word)
    if missing and announce:
        warn(
            "These seed words are not in the dictionary, or in no document, and steer nothing: "
            f"{', '.join(map(repr, dict.fromkeys(missing)))}. Spell them as the dictionary does."
        )
    topics = np.flatnonzero(weights.any(axis=1))
    rows = weights[topics]
    return Seeds(topics, rows / rows.max(axis=1, keepdims=True)) if len(topics) else None


def renumber_seeds(seeds: SeedWords, origins: Sequence[Sequence[int]]) -> SeedWords:
    """Give each topic the seed words of those that it came from. A split one's go to its first."""
    free = dict(enumerate(seeds))
    renumbered = [{w: x for old in olds for w, x in free.pop(old, {}).items()} for olds in origins]
    while renumbered and not renumbered[-1]:
        renumbered.pop()
    return renumbered


def _is_background(eta: Any) -> bool:
    """Recognise a fitted model's own eta, as ``EnsembleLda`` passes on: one row in many sizes."""
    if np.ndim(eta) != 2 or not np.size(eta):
        return False
    rows = shares(eta := np.asarray(eta, float))
    is_tiled = len(eta) > 1 and (eta == eta[0]).all()
    return bool(np.ptp(rows[0]) and not is_tiled and np.allclose(rows, rows[0], 1e-4, 0))


def _from_words(words: Any, topic: int) -> dict[str | int, float]:
    if isinstance(words, Iterable) and not isinstance(words, (str, bytes, Mapping)):
        words = list(words)
        if all(isinstance(word, (str, numbers.Integral)) for word in words):
            return {str(word) if isinstance(word, str) else int(word): 1.0 for word in words}
    raise TypeError(
        f"seed_topics[{topic}] is {words!r}. Give each topic a list of words, {_EXAMPLE}."
    )


def _from_matrix(eta: Any, num_topics: int, id2word: Any) -> SeedWords:
    """Take as seeds the entries that stand out, both in their topic and for their word."""
    shape = num_topics, eta.shape[1] if id2word is None else dictionaries.count_terms(id2word)
    if eta.shape != shape:
        raise ValueError(
            f"An eta matrix needs a row per topic and a column per word id, so the shape {shape}; "
            f"got {eta.shape}."
        )
    baseline = np.maximum(np.median(eta, axis=1, keepdims=True), eta.min(axis=0) * (len(eta) > 1))
    words = dictionaries.words_by_id(id2word)
    return [
        {words.get(i, i): float(row[i] / largest) for i in np.flatnonzero(row > 0).tolist()}
        for row, largest in zip(eta - baseline, (eta - baseline).max(axis=1), strict=True)
    ]
