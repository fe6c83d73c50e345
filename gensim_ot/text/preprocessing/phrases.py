"""Runs of words that act as one, such as ``new_york`` and ``magnetic_resonance_imaging``."""

from __future__ import annotations

from collections.abc import Container, Iterable, Set
from functools import cached_property
from itertools import chain, compress, count, repeat
from typing import NamedTuple

import numpy as np

from gensim_ot.core.arrays import Ints, Mask
from gensim_ot.text.preprocessing.sequences import Sequences
from gensim_ot.text.preprocessing.words import WordRules

Phrase = tuple[str, ...]

_MOST_WORDS, _SIEVE = 4, 32
_LEAST_DOCUMENTS = 5
# Normalised pointwise mutual information: 0 is chance, and 1 is words that only occur together.
_LEAST_SCORE = 0.5
# Short texts meet through few words, and "card_payment" would part a text from those with "card".
# So there, a phrase must account for this much of each of its words.
_STRICT_SHARE = 0.75


class Matches(NamedTuple):
    """The entries at which phrases start and stop, and which phrase each is."""

    starts: Ints
    stops: Ints
    phrases: Ints

    def only(self, wanted: Mask) -> Matches:
        """Keep some of them."""
        return Matches(*(column[wanted] for column in self))

    def winners(self) -> Matches:
        """Choose among those that overlap. They are ordered by start, and then longest first."""
        first = self.only(np.diff(self.starts, prepend=-1) > 0)
        wins = first.starts >= np.maximum.accumulate(np.append(0, first.stops))[:-1]
        # The few others win only if all that overlap them have lost, which is found in order.
        (late,) = np.nonzero(~wins)
        sure_ends, free = np.maximum.accumulate(first.stops * wins)[late], 0
        columns = late, first.starts[late], first.stops[late], sure_ends
        for i, start, stop, sure_end in zip(*(own.tolist() for own in columns), strict=True):
            if start >= free and start >= sure_end:
                wins[i], free = True, stop
        return first.only(wins)


class _Tree:
    """Phrases by their prefixes. A word's node is its number, and each step is an edge's key."""

    def __init__(self, phrases: list[Phrase]) -> None:
        words = dict.fromkeys(chain.from_iterable(phrases))
        self._numbers, self._width = dict(zip(words, count(1), strict=False)), len(words) + 1
        edges, ends = dict[int, int](), {}
        for i, (first, *others) in enumerate(phrases):
            node = self._numbers[first]
            for word in others:
                key = node * self._width + self._numbers[word]
                node = edges.setdefault(key, self._width + len(edges))
            ends[node] = i
        self._keys = np.array([0, *sorted(edges)], np.int64)
        self._children = np.array([edges.get(key, 0) for key in self._keys.tolist()], np.int64)
        self._ends = np.array([ends.get(node, -1) for node in self._children.tolist()])
        self._sieve = np.zeros(_SIEVE * len(self._keys) + 1, bool)  # spares most searches
        self._sieve[self._keys % len(self._sieve)] = True

    def occurrences(self, texts: Sequences) -> Matches:
        """Find every phrase, overlapping or not, as `Matches.winners` takes them."""
        numbers = np.fromiter(map(self._numbers.get, texts.strings, repeat(0)), np.int32)
        words = numbers[texts.entries]
        (starts,) = np.nonzero(np.logical_and(words[:-1], words[1:]))
        nodes, found = words[starts].astype(np.int64), [np.empty((3, 0), np.int64)]
        while len(starts):
            keys = nodes * self._width + words[starts + len(found)]
            starts, keys = starts[may := self._sieve[keys % len(self._sieve)]], keys[may]
            edges = np.searchsorted(self._keys, keys, side="right") - 1
            starts, edges = starts[goes_on := self._keys[edges] == keys], edges[goes_on]
            nodes, ends = self._children[edges], self._ends[edges]
            found.append(np.array([starts, starts + len(found) + 1, ends])[:, ends >= 0])
        longest_first = np.hstack(found[::-1])
        return Matches(*longest_first[:, longest_first[0].argsort(kind="stable")])


class Phrases:
    """The phrases of a fit. In a text, the leftmost wins, and then the longest."""

    def __init__(self, phrases: Iterable[Phrase] = ()) -> None:
        self.all = list(dict.fromkeys(sorted(phrases)))
        self.names = list(map("_".join, self.all))

    @cached_property
    def tree(self) -> _Tree:
        """What finds them."""
        return _Tree(self.all)

    def among(self, *wanted: Container[str]) -> Phrases:
        """Keep those whose names are wanted."""
        lost = set(self.names)
        for names in wanted:
            lost = {name for name in lost if name not in names}
        kept = (name not in lost for name in self.names)
        return Phrases(compress(self.all, kept)) if lost else self

    def matches(self, texts: Sequences) -> Matches:
        """Find the phrases in some texts' words."""
        return self.tree.occurrences(texts).winners()

    def join(self, texts: Sequences, matches: Matches | None = None) -> Sequences:
        """Put each phrase in the place of its first word, and breaks in those of the others."""
        matches = matches or self.matches(texts)
        used, which = np.unique(matches.phrases, return_inverse=True)
        # The text itself may have had the word new_york.
        numbers = {word: i for i, word in enumerate(texts.strings)}
        new = [numbers.setdefault(self.names[i], len(numbers)) for i in used.tolist()]
        entries = texts.entries.copy()
        entries[matches.starts] = np.array(new, np.int32)[which]
        for step in range(1, (matches.stops - matches.starts).max(initial=0)):
            entries[matches.starts[matches.starts + step < matches.stops] + step] = 0
        return Sequences(list(numbers), entries, texts.bounds)


def learn_phrases(
    texts: Sequences,
    known: Phrases,
    old_words: Set[str],
    rules: WordRules,
    no_below: int,
    strict: bool,
) -> tuple[Phrases, Sequences]:
    """Return the known phrases with the new ones, and the texts with all of them joined.

    None is made of `old_words` alone. Earlier texts had it too, and it would look like news.
    """
    old = set(known.all)
    is_negator = np.array([word in rules.negators for word in texts.strings])
    found = _negations(texts, is_negator, no_below)
    if rules.options.phrases:
        found |= _collocations(texts, is_negator, max(no_below, _LEAST_DOCUMENTS), strict)
    phrases = Phrases(old | {phrase for phrase in found if not set(phrase) <= old_words})
    occurrences, is_kept = phrases.tree.occurrences(texts), np.ones(len(phrases.all), bool)
    is_old = np.array([phrase in old for phrase in phrases.all], bool)
    while True:
        matches = occurrences.only(is_kept[occurrences.phrases]).winners()
        documents = _documents(texts, matches.starts, matches.phrases, len(phrases.all))
        # A phrase that is too rare for the dictionary would take its words out with it.
        if not (rare := (documents > 0) & (documents < no_below) & ~is_old).any():
            # One that always lost to an overlapping phrase would only swallow a new text's words.
            used = Phrases(compress(phrases.all, is_old | (documents > 0)))
            return used, phrases.join(texts, matches)
        is_kept &= ~rare


def _negations(texts: Sequences, is_negator: Mask, least: int) -> set[Phrase]:
    """Pair each negator with the word after it: "not good" is not a kind of "good"."""
    (starts,) = np.nonzero(is_negator[texts.entries])
    keys = texts.entries[starts] * np.int64(len(texts.strings)) + texts.entries[starts + 1]
    pairs, kinds = np.unique(keys, return_inverse=True)
    pairs = pairs[_documents(texts, starts, kinds, len(pairs)) >= least]
    words = (divmod(key, len(texts.strings)) for key in pairs.tolist())
    return {(texts.strings[negator], texts.strings[word]) for negator, word in words}


def _collocations(texts: Sequences, is_negator: Mask, least: int, strict: bool) -> set[Phrase]:
    """Grow phrases from single words, a word at a time."""
    counts = np.bincount(texts.entries, minlength=len(is_negator)) * ~is_negator
    counts[0] = 0
    words = np.where(counts >= least, np.arange(len(counts), dtype=np.int32), 0)[texts.entries]
    starts: Ints = np.flatnonzero(words)
    units, unit_counts = words[starts].astype(np.int64), counts
    found, strings = set[Phrase](), np.array(texts.strings, object)

    def extended(step: int) -> Ints:
        """Return the starts of those units to which the word so many steps on belongs."""
        (places,) = np.nonzero(words[starts + step])
        keys = units[places] * len(counts) + words[starts[places] + step]
        pairs, together = np.unique(keys, return_counts=True)
        pairs, together = pairs[together >= least], together[together >= least]
        unit, word = np.divmod(pairs, len(counts))
        pairs = pairs[
            _belong(together, unit_counts[unit], counts[word], counts.sum(), step == 1, strict)
        ]
        belongs = np.isin(keys, pairs)
        chosen, kinds = starts[places[belongs]], np.searchsorted(pairs, keys[belongs])
        return chosen[_documents(texts, chosen, kinds, len(pairs))[kinds] >= least]

    for size in range(1, _MOST_WORDS):
        starts = extended(1) if size == 1 else np.union1d(extended(size), extended(-1) - 1)
        windows = words[starts[:, None] + np.arange(size + 1)]
        has_no_repeat = np.diff(np.sort(windows, axis=1), axis=1).all(axis=1)
        starts, windows = starts[has_no_repeat], windows[has_no_repeat]
        units = np.zeros(len(starts), np.int64)
        for column in windows.T:
            _, first, units, unit_counts = np.unique(units * len(counts) + column, True, True, True)
        found.update(zip(*strings[windows[first].T], strict=True))
    return found


def _belong(
    together: Ints, unit: Ints, word: Ints, total: int, is_pair: bool, strict: bool
) -> Mask:
    share = together / total
    is_linked = np.log(share * total / unit * total / word) > -_LEAST_SCORE * np.log(share)
    if strict:
        is_linked &= together >= _STRICT_SHARE * np.maximum(unit, word)
    if is_pair:
        return is_linked
    return is_linked & (2 * together > unit)  # else "new york" would be spread over rare phrases


def _documents(texts: Sequences, places: Ints, kinds: Ints, size: int) -> Ints:
    """Count the texts that each kind of thing is in."""
    rows = np.searchsorted(texts.bounds, places, side="right") - 1
    keys = np.sort(kinds * len(texts) + rows)  # `unique` would hash them, which is slower
    return np.bincount(keys[np.diff(keys, prepend=-1) > 0] // len(texts), minlength=size)
