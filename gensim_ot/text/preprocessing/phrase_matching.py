"""Finds known phrases in texts, and puts each in the place of its words."""

from __future__ import annotations

from collections.abc import Container, Iterable
from functools import cached_property
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from gensim_ot.core.arrays import Ints, Mask
from gensim_ot.text.preprocessing.sequences import GAP_ENTRY, Sequences

Phrase = tuple[str, ...]

_SIEVE_SLOTS = 32  # per edge of the trie, so that about one absent edge in 32 passes the sieve


class PhraseMatches(NamedTuple):
    """Places where phrases occur, ordered by their start, and then longest first."""

    starts: Ints  # positions in the texts' entries
    stops: Ints
    phrases: Ints  # positions in `Phrases.all`

    def select(self, wanted: Mask | Ints) -> PhraseMatches:
        """Keep some of the matches."""
        return PhraseMatches(self.starts[wanted], self.stops[wanted], self.phrases[wanted])

    def without_overlaps(self) -> PhraseMatches:
        """Choose among the matches that overlap: the leftmost wins, and then the longest."""
        longest = self.select(np.diff(self.starts, prepend=-1) > 0)
        earlier_stops = np.maximum.accumulate(np.append(0, longest.stops))[:-1]
        wins = longest.starts >= earlier_stops

        # The few others win only if all that overlap them have lost, which is found in order.
        contested = np.flatnonzero(~wins)
        winners_stops = np.maximum.accumulate(np.where(wins, longest.stops, 0))
        latest_stop = 0  # of a contested match that has won
        for match, start, stop, winners_stop in zip(
            contested.tolist(),
            longest.starts[contested].tolist(),
            longest.stops[contested].tolist(),
            winners_stops[contested].tolist(),
            strict=True,
        ):
            if start >= latest_stop and start >= winners_stop:
                wins[match] = True
                latest_stop = stop
        return longest.select(wins)


class Phrases:
    """A set of phrases.

    Attributes
    ----------
    all : list of tuple of str
        The words of each phrase, in sorted order.
    names : list of str
        Each phrase as one term, such as ``new_york``.
    """

    def __init__(self, phrases: Iterable[Phrase] = ()) -> None:
        self.all = list(dict.fromkeys(sorted(phrases)))
        self.names = list(map("_".join, self.all))

    def among(self, *wanted: Container[str]) -> Phrases:
        """Keep the phrases whose names are in any of the containers. If all are, return self."""
        unwanted = set(self.names)
        for names in wanted:
            unwanted = {name for name in unwanted if name not in names}
        if not unwanted:
            return self
        named_phrases = zip(self.names, self.all, strict=True)
        return Phrases(phrase for name, phrase in named_phrases if name not in unwanted)

    def occurrences(self, texts: Sequences) -> PhraseMatches:
        """Find every occurrence of the phrases in some texts' words, even those that overlap."""
        return self._trie.occurrences(texts)

    def matches(self, texts: Sequences) -> PhraseMatches:
        """Find the occurrences that are read as phrases, of which no two overlap."""
        return self.occurrences(texts).without_overlaps()

    def join(self, texts: Sequences, matches: PhraseMatches | None = None) -> Sequences:
        """Put each phrase in the place of its first word, and gaps in those of the others."""
        if matches is None:
            matches = self.matches(texts)
        used_phrases, position_among_used = np.unique(matches.phrases, return_inverse=True)
        # A phrase may have a number already: the text itself may have had the word new_york.
        numbers = {word: number for number, word in enumerate(texts.strings)}
        used_numbers = [
            numbers.setdefault(self.names[phrase], len(numbers)) for phrase in used_phrases.tolist()
        ]

        entries = texts.entries.copy()
        entries[matches.starts] = np.array(used_numbers, np.int32)[position_among_used]
        lengths = matches.stops - matches.starts
        for offset in range(1, lengths.max(initial=0)):
            entries[matches.starts[lengths > offset] + offset] = GAP_ENTRY
        return Sequences(list(numbers), entries, texts.bounds)

    @cached_property
    def _trie(self) -> _PhraseTrie:
        return _PhraseTrie(self.all)


class _PhraseTrie:
    """A prefix tree of phrases, held in arrays so that all of a corpus is searched at once.

    The phrases' words are numbered from 1, and a first word's node is its number. The edge from a
    node through a word has the key ``node * width + word``.
    """

    def __init__(self, phrases: list[Phrase]) -> None:
        words = dict.fromkeys(chain.from_iterable(phrases))
        self._word_numbers = {word: number for number, word in enumerate(words, 1)}
        self._width = len(words) + 1

        child_by_key: dict[int, int] = {}
        phrase_by_node = {}
        for phrase, (first_word, *later_words) in enumerate(phrases):
            node = self._word_numbers[first_word]
            for word in later_words:
                key = node * self._width + self._word_numbers[word]
                node = child_by_key.setdefault(key, self._width + len(child_by_key))
            phrase_by_node[node] = phrase

        # By edge. The first is a sentinel, so that every search lands on some edge.
        keys = [0, *sorted(child_by_key)]
        children = [child_by_key.get(key, 0) for key in keys]
        self._keys = np.array(keys, np.int64)
        self._children = np.array(children, np.int64)
        self._phrases = np.array([phrase_by_node.get(child, -1) for child in children])
        # A hashed filter of the keys, which spares most of the searches.
        self._sieve = np.zeros(_SIEVE_SLOTS * len(keys) + 1, bool)
        self._sieve[self._keys % len(self._sieve)] = True

    def occurrences(self, texts: Sequences) -> PhraseMatches:
        """Walk down the tree from every position at once, one word at a time."""
        numbers = np.fromiter(map(self._word_numbers.get, texts.strings, repeat(0)), np.int32)
        words = numbers[texts.entries]  # 0 for a word that is in no phrase
        starts: Ints = np.flatnonzero(np.logical_and(words[:-1], words[1:]))
        nodes = words[starts].astype(np.int64)

        longest_first = [np.empty((3, 0), np.int64)]  # rows of starts, stops and phrases
        length = 1
        while len(starts):
            keys = nodes * self._width + words[starts + length]
            starts, edges = self._follow(starts, keys)
            nodes = self._children[edges]
            length += 1
            phrases = self._phrases[edges]
            reached = np.array([starts, starts + length, phrases])
            longest_first.insert(0, reached[:, phrases >= 0])

        starts, stops, phrases = np.hstack(longest_first)
        return PhraseMatches(starts, stops, phrases).select(starts.argsort(kind="stable"))

    def _follow(self, starts: Ints, keys: Ints) -> tuple[Ints, Ints]:
        """Return the starts whose key is an edge's, and those edges."""
        may_exist = self._sieve[keys % len(self._sieve)]
        starts = starts[may_exist]
        keys = keys[may_exist]
        edges = self._keys.searchsorted(keys, side="right") - 1
        exists = self._keys[edges] == keys
        return starts[exists], edges[exists]
