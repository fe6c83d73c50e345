"""Learns the runs of words that act as one, such as ``new_york`` and ``not_good``."""

from __future__ import annotations

from collections.abc import Set
from itertools import compress

import numpy as np

from gensim_ot.core.arrays import Ints, Mask
from gensim_ot.text.preprocessing.phrase_matching import Phrase, Phrases
from gensim_ot.text.preprocessing.sequences import GAP_ENTRY, Sequences
from gensim_ot.text.preprocessing.words import WordRules

_MOST_WORDS = 4  # of a phrase
_FEWEST_DOCUMENTS = 5  # that hold a collocation
# Normalised pointwise mutual information: 0 is chance, and 1 is words that only occur together.
_LEAST_NPMI = 0.5
# Short texts meet through few words, and "card_payment" would part a text from those with "card".
# So there, a phrase must account for this share of the occurrences of each of its words.
_STRICT_SHARE = 0.75


def learn_phrases(
    texts: Sequences,
    known: Phrases,
    old_words: Set[str],
    rules: WordRules,
    no_below: int,
    strict: bool,
) -> tuple[Phrases, Sequences]:
    """Return the `known` phrases with the new ones, and the texts with all of them joined.

    No new phrase is made of `old_words` alone: earlier texts had it too, and it would look like
    news. `strict` applies the rule for short texts.
    """
    is_negator = np.array([word in rules.negators for word in texts.strings])
    proposed = _negations(texts, is_negator, no_below)
    if rules.options.phrases:
        fewest = max(no_below, _FEWEST_DOCUMENTS)
        proposed |= _CollocationFinder(texts, is_negator, fewest, strict).find()

    old_phrases = set(known.all)
    new_phrases = {phrase for phrase in proposed if not set(phrase) <= old_words}
    candidates = Phrases(old_phrases | new_phrases)
    is_old = np.array([phrase in old_phrases for phrase in candidates.all], bool)
    occurrences = candidates.occurrences(texts)

    # A phrase that is too rare for the dictionary would take its words out with it. Dropping it
    # lets overlapping phrases win, so the others are counted again.
    is_kept = np.ones(len(candidates.all), bool)
    while True:
        matches = occurrences.select(is_kept[occurrences.phrases]).without_overlaps()
        documents = _count_documents(texts, matches.starts, matches.phrases, len(candidates.all))
        is_too_rare = (documents > 0) & (documents < no_below) & ~is_old
        if not is_too_rare.any():
            break
        is_kept &= ~is_too_rare

    # One that always lost to an overlapping phrase would only swallow a new text's words.
    used = Phrases(compress(candidates.all, is_old | (documents > 0)))
    return used, candidates.join(texts, matches)


def _negations(texts: Sequences, is_negator: Mask, fewest: int) -> set[Phrase]:
    """Pair each negator with the word after it: "not good" is not a kind of "good"."""
    width = len(texts.strings)
    starts = np.flatnonzero(is_negator[texts.entries])
    keys = texts.entries[starts] * np.int64(width) + texts.entries[starts + 1]
    pairs, pair_numbers = np.unique(keys, return_inverse=True)
    documents = _count_documents(texts, starts, pair_numbers, len(pairs))
    common_pairs = (divmod(key, width) for key in pairs[documents >= fewest].tolist())
    return {(texts.strings[negator], texts.strings[word]) for negator, word in common_pairs}


class _CollocationFinder:
    """Grows phrases from single words, a word at a time.

    A run is some consecutive words that belong together. The finder holds the occurrences of all
    the runs of one length, beginning with the single words that are frequent enough.
    """

    def __init__(self, texts: Sequences, is_negator: Mask, fewest: int, strict: bool) -> None:
        self._texts = texts
        self._fewest = fewest
        self._strict = strict
        self._width = len(texts.strings)

        self._word_counts = np.bincount(texts.entries, minlength=self._width)
        self._word_counts[is_negator] = 0
        self._word_counts[GAP_ENTRY] = 0
        numbers = np.arange(self._width, dtype=np.int32)
        numbers[self._word_counts < fewest] = GAP_ENTRY
        self._words = numbers[texts.entries]  # with gaps for the words that can be in no phrase

        self._starts: Ints = np.flatnonzero(self._words)  # of each occurrence
        self._runs: Ints = self._words[self._starts].astype(np.int64)  # which run each is
        self._run_counts: Ints = self._word_counts  # by run

    def find(self) -> set[Phrase]:
        """Return the runs of two words and more."""
        strings = np.array(self._texts.strings, object)
        phrases: set[Phrase] = set()
        for length in range(1, _MOST_WORDS):
            starts = self._starts_linked_to(offset=length)
            if length > 1:  # a run can also grow to the left
                starts = np.union1d(starts, self._starts_linked_to(offset=-1) - 1)
            longer_runs = self._advance(starts, length + 1)
            phrases.update(map(tuple, strings[longer_runs].tolist()))
        return phrases

    def _starts_linked_to(self, offset: int) -> Ints:
        """Return the starts of the occurrences whose word at `offset` belongs with their run."""
        with_neighbour = np.flatnonzero(self._words[self._starts + offset])
        starts = self._starts[with_neighbour]
        keys = self._runs[with_neighbour] * self._width + self._words[starts + offset]

        pairs, pair_counts = np.unique(keys, return_counts=True)
        is_frequent = pair_counts >= self._fewest
        pairs = pairs[is_frequent]
        pairs = pairs[self._are_linked(pairs, pair_counts[is_frequent], is_first_link=offset == 1)]

        is_linked = np.isin(keys, pairs)
        starts = starts[is_linked]
        pair_numbers = pairs.searchsorted(keys[is_linked])
        documents = _count_documents(self._texts, starts, pair_numbers, len(pairs))
        return starts[documents[pair_numbers] >= self._fewest]

    def _are_linked(self, pairs: Ints, pair_counts: Ints, is_first_link: bool) -> Mask:
        """Tell which pairs of a run and a word occur together often enough to be one phrase."""
        runs, words = np.divmod(pairs, self._width)
        run_counts = self._run_counts[runs]
        word_counts = self._word_counts[words]
        total = self._word_counts.sum()

        probability = pair_counts / total
        pmi = np.log(probability * total / run_counts * total / word_counts)
        is_linked = pmi > -_LEAST_NPMI * np.log(probability)
        if self._strict:
            is_linked &= pair_counts >= _STRICT_SHARE * np.maximum(run_counts, word_counts)
        if not is_first_link:  # or else "new york" would be spread over many rare phrases
            is_linked &= 2 * pair_counts > run_counts
        return is_linked

    def _advance(self, starts: Ints, length: int) -> Ints:
        """Move on to the runs of a greater length, and return a row of words for each."""
        occurrences = self._words[starts[:, None] + np.arange(length)]
        has_no_repeat = np.diff(np.sort(occurrences, axis=1), axis=1).all(axis=1)
        occurrences = occurrences[has_no_repeat]

        # Number the distinct rows, a column at a time, so that the keys stay small.
        runs = np.zeros(len(occurrences), np.int64)
        for column in occurrences.T:
            keys = runs * self._width + column
            _, first_occurrences, runs, run_counts = np.unique(
                keys, return_index=True, return_inverse=True, return_counts=True
            )
        self._starts = starts[has_no_repeat]
        self._runs = runs
        self._run_counts = run_counts
        return occurrences[first_occurrences]


def _count_documents(texts: Sequences, positions: Ints, phrases: Ints, num_phrases: int) -> Ints:
    """Count the texts that each phrase is in, given the phrase at each of some positions."""
    rows = texts.bounds.searchsorted(positions, side="right") - 1
    keys = np.sort(phrases * len(texts) + rows)  # `unique` would hash them, which is slower
    distinct_keys = keys[np.diff(keys, prepend=-1) > 0]
    return np.bincount(distinct_keys // len(texts), minlength=num_phrases)
