"""Pairs of words that act as one, such as ``new_york``."""

import re
from collections import Counter
from collections.abc import Container, Iterator
from itertools import chain, compress, count, pairwise

from gensim.models.phrases import Phrases

from gensim_ot.text.reading import Reading
from gensim_ot.text.words import GAP

Pair = tuple[str, str]

# Stands for a phrase's second word, so that a reading keeps its length.
JOINED = "  "

_LEAST_DOCUMENTS = 5
# Normalised pointwise mutual information: 0 is chance, and 1 is words that only occur together.
_LEAST_SCORE = 0.5
_RUN = re.compile(b"\x01{2,}")


def find_phrases(readings: list[Reading], no_below: int) -> frozenset[Pair]:
    """Return the pairs of neighbours that gensim's `Phrases` accepts and enough documents hold."""
    least = max(no_below, _LEAST_DOCUMENTS)
    counts = Counter(chain.from_iterable(readings))
    del counts[GAP]
    frequent = {word: times for word, times in counts.items() if times >= least}
    # Phrases counts slowly, so it sees only the runs that can hold a phrase. The counts of single
    # words must still be those of the whole corpus.
    runs = _runs(readings, frequent)
    model = Phrases(runs, min_count=least, threshold=_LEAST_SCORE, scoring="npmi", delimiter=" ")
    model.vocab = {
        entry: times for entry, times in model.vocab.items() if times >= least
    } | frequent
    model.corpus_word_count = counts.total()
    candidates = {(first, second) for first, second in map(str.split, model.export_phrases())}
    # A phrase that is too rare for the dictionary would take its two words out with it.
    documents = Counter[Pair]()
    for reading in readings:
        documents.update(candidates.intersection(pairwise(reading)))
    return frozenset(pair for pair, n in documents.items() if n >= least and pair[0] != pair[1])


def join_phrases(reading: Reading, phrases: frozenset[Pair]) -> set[Pair]:
    """Join a reading's phrases in place, from the left as `Phrases` does, and return them."""
    joined = set()
    if phrases:
        for start in list(compress(count(), map(phrases.__contains__, pairwise(reading)))):
            if reading[start] != JOINED:
                joined.add(pair := (reading[start], reading[start + 1]))
                reading[start : start + 2] = "_".join(pair), JOINED
    return joined


def _runs(readings: list[Reading], words: Container[str]) -> Iterator[list[str]]:
    """Yield the runs of two or more of `words` that stood side by side in the text."""
    for reading in readings:
        for run in _RUN.finditer(bytes(map(words.__contains__, reading))):
            yield reading[run.start() : run.end()]
