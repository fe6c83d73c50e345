"""Many texts' tokens or words in one array of numbers, with each string stored once."""

from __future__ import annotations

import struct
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, pairwise, repeat
from typing import Any

import numpy as np

from gensim_ot.core.arrays import Ints, Mask
from gensim_ot.text.preprocessing.tokenizer import BREAK

Bag = list[tuple[int, int]]

# What stands in for a token that is no word. A phrase can reach over GLUE, but not over a GAP.
GAP, GLUE = " ", ""
_SHORT_TEXT = 25
_NUMBER, _TILE_ENTRIES = struct.Struct("i"), 2**16


@dataclass(frozen=True)
class Sequences:
    """Text ``i`` is ``entries[bounds[i] : bounds[i + 1]]``, which are places in `strings`.

    String 0 is a break, and ends every text.
    """

    strings: list[str]
    entries: Ints
    bounds: Ints

    @classmethod
    def of(cls, texts: Iterable[Sequence[str]]) -> Sequences:
        """Take texts in as they come."""
        # A number is kept as its bytes, which are joined far sooner than integers are converted.
        numbers = defaultdict[str, bytes](map(_NUMBER.pack, count()).__next__)
        entries, bounds, end = bytearray(), [0], numbers[BREAK]
        for tokens in texts:
            entries += b"".join(map(numbers.__getitem__, tokens)) + end
            bounds.append(len(entries))
        return cls(list(numbers), np.frombuffer(entries, np.intc), np.array(bounds) // _NUMBER.size)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def renamed(self, names: Iterable[str]) -> Sequences:
        """Give each string a new name, which others may share. `GAP` is 0, and `GLUE` is -1."""
        numbers = defaultdict(count(1).__next__, {GAP: 0, GLUE: -1})
        entries = np.fromiter(map(numbers.__getitem__, names), np.int32)[self.entries]
        del numbers[GLUE]
        return Sequences(list(numbers), entries, self.bounds)

    def compact(self) -> Sequences:
        """Leave out `GLUE` and repeated breaks."""
        words = self.only(self.entries >= 0)
        wanted = words.entries > 0
        wanted[1:] |= wanted[:-1].copy()
        wanted[words.bounds[1:] - 1] = True
        return words.only(wanted)

    def expanded(self, parts: Iterable[Sequence[str]]) -> Sequences:
        """Put several strings in the place of each."""
        distinct = Sequences.of(parts)
        lengths, stops = np.diff(distinct.bounds) - 1, distinct.bounds[1:] - 1
        entries, bounds = [self.entries[:0]], [self.bounds[:1]]
        for tile in self._tiles():
            ends = (sizes := lengths[tile.entries]).cumsum()
            # A part's place among the distinct ones is a constant away from its place in the texts.
            places = (stops[tile.entries] - ends).repeat(sizes)
            entries.append(distinct.entries[places + np.arange(len(places))])
            bounds.append(bounds[-1][-1] + ends[tile.bounds[1:] - 1])
        return Sequences(distinct.strings, np.concatenate(entries), np.concatenate(bounds))

    def only(self, wanted: Mask) -> Sequences:
        """Keep some of the entries."""
        (places,) = np.nonzero(wanted)
        return Sequences(self.strings, self.entries[places], np.searchsorted(places, self.bounds))

    def select(self, wanted: Mask) -> Sequences:
        """Keep some of the texts."""
        sizes = np.diff(self.bounds)
        bounds = np.append(0, sizes[wanted].cumsum())
        return Sequences(self.strings, self.entries[wanted.repeat(sizes)], bounds)

    def hashes(self) -> Ints:
        """Return a number per text, which its copies share. It holds in this process only."""
        by_string = np.fromiter(map(hash, self.strings), np.int64, len(self.strings))
        by_string[0] = 0
        sums = [np.add.reduceat(by_string[t.entries], t.bounds[:-1]) for t in self._tiles()]
        return np.concatenate(sums)

    def joined(self, sources: Ints) -> Sequences:
        """Join the consecutive texts that have one source."""
        starts = np.flatnonzero(np.diff(sources, prepend=-1))
        return Sequences(
            self.strings, self.entries, np.append(self.bounds[starts], self.bounds[-1])
        )

    def lengths(self) -> Ints:
        """Count each text's entries, apart from breaks."""
        return np.add.reduceat(self.entries > 0, self.bounds[:-1], dtype=np.int32)

    def are_short(self) -> bool:
        """Tell whether most of the texts that have anything are no longer than a sentence."""
        lengths = self.lengths()
        return bool(lengths.any() and np.median(lengths[lengths > 0]) < _SHORT_TEXT)

    def document_frequencies(self, without: Container[str]) -> dict[str, int]:
        """Count the texts that each string is in, apart from the break and some others."""
        found = (tile.only(tile.entries > 0)._counts()[1] for tile in self._tiles())
        counts = zip(self.strings, np.bincount(np.concatenate(list(found))).tolist(), strict=False)
        return {string: n for string, n in counts if n and string not in without}

    def bags(self, ids: Mapping[str, int]) -> tuple[list[list[str]], list[Bag]]:
        """Keep the words that have ids, and count them as ``doc2bow`` would but faster."""
        numbers = np.fromiter(map(ids.get, self.strings, repeat(-1)), np.int32, len(self.strings))
        kept = self.only(numbers[self.entries] >= 0)
        rows, words, counts = Sequences([], numbers[kept.entries], kept.bounds)._counts()
        # Equal pairs share one tuple, which takes a tenth of the memory.
        width = int(counts.max(initial=0)) + 1
        keys, places = np.unique(words * width + counts, return_inverse=True)
        distinct = zip((keys // width).tolist(), (keys % width).tolist(), strict=True)
        pairs = np.fromiter(distinct, object, len(keys))
        return kept.tolist(), _lists(pairs, places, np.searchsorted(rows, np.arange(len(kept) + 1)))

    def tolist(self) -> list[list[str]]:
        """Return each text's strings."""
        return _lists(np.array(self.strings, object), self.entries, self.bounds)

    def _tiles(self) -> Iterator[Sequences]:
        """Yield a few texts at a time, whose arrays stay in the cache."""
        firsts = self.bounds.searchsorted(np.arange(0, self.bounds[-1], _TILE_ENTRIES))
        for first, last in pairwise(np.union1d(firsts, len(self))):
            bounds = self.bounds[first : last + 1]
            yield Sequences(self.strings, self.entries[bounds[0] : bounds[-1]], bounds - bounds[0])

    def _counts(self) -> tuple[Ints, Ints, Ints]:
        """Return the row, the entry and the count of each text's distinct entries, in order."""
        width = int(self.entries.max(initial=0)) + 1
        rows = np.repeat(np.arange(len(self), dtype=np.int64) * width, np.diff(self.bounds))
        keys, counts = np.unique(rows + self.entries, return_counts=True)
        return *np.divmod(keys, width), counts


def _lists(objects: np.ndarray, places: Ints, bounds: Ints) -> list[Any]:
    return [objects.take(places[start:stop]).tolist() for start, stop in pairwise(bounds.tolist())]
