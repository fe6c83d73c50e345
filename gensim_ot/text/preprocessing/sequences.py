"""Many texts' tokens or words as one array of numbers, with each distinct string stored once."""

from __future__ import annotations

import struct
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count, pairwise, repeat
from typing import Any

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Ints, Mask
from gensim_ot.text.preprocessing.tokens import BREAK

# A token that is no word is read as one of these two.
GAP = " "  # such as a comma or a stop word; no phrase reaches over it
GLUE = ""  # such as a hyphen; a phrase can reach over it
GAP_ENTRY = 0  # which is also the entry of a break
GLUE_ENTRY = -1

_SHORT_TEXT = 25  # tokens, or about one sentence
_TILE_ENTRIES = 2**16  # that are worked on at once, so that their arrays stay in the cache
_PACKED_ENTRY = struct.Struct("i")


@dataclass(frozen=True)
class Sequences:
    """Texts as sequences of strings. Work on a string is done once, however often it occurs.

    Attributes
    ----------
    strings : list of str
        The distinct strings. The first is a break, and every text ends with it.
    entries : array
        All the texts, one after the other, as positions in `strings`.
    bounds : array
        Text ``i`` is ``entries[bounds[i] : bounds[i + 1]]``.
    """

    strings: list[str]
    entries: Ints
    bounds: Ints

    @classmethod
    def of(cls, texts: Iterable[Sequence[str]]) -> Sequences:
        """Take in some texts as they come, so that only one is held at a time."""
        # A number is kept as its bytes, which are joined far sooner than integers are converted.
        packed_numbers = map(_PACKED_ENTRY.pack, count())
        numbers: defaultdict[str, bytes] = defaultdict(packed_numbers.__next__)
        end_of_text = numbers[BREAK]

        packed = bytearray()
        byte_bounds = [0]
        for text in texts:
            packed += b"".join(map(numbers.__getitem__, text)) + end_of_text
            byte_bounds.append(len(packed))
        return cls(
            strings=list(numbers),
            entries=np.frombuffer(packed, np.intc),
            bounds=np.array(byte_bounds) // _PACKED_ENTRY.size,
        )

    def __len__(self) -> int:
        return len(self.bounds) - 1

    # Changing the strings

    def renamed(self, names: Iterable[str]) -> Sequences:
        """Give each string a new name, which others may share, and which may be `GAP` or `GLUE`."""
        numbers = defaultdict(count(1).__next__, {GAP: GAP_ENTRY, GLUE: GLUE_ENTRY})
        new_numbers = np.fromiter(map(numbers.__getitem__, names), np.int32)
        del numbers[GLUE]
        return Sequences(list(numbers), new_numbers[self.entries], self.bounds)

    def expanded(self, parts: Iterable[Sequence[str]]) -> Sequences:
        """Replace each string by its parts. `parts` has a sequence for each of the `strings`."""
        parts = list(parts)
        part_counts = np.fromiter(map(len, parts), np.int32, len(parts))
        part_stops = part_counts.cumsum()
        numbers = defaultdict(count(1).__next__, {BREAK: GAP_ENTRY})
        all_parts = np.fromiter(map(numbers.__getitem__, chain.from_iterable(parts)), np.int32)

        entries = [self.entries[:0]]
        bounds = [self.bounds[:1]]
        for tile in self._tiles():
            sizes = part_counts[tile.entries]
            new_stops = sizes.cumsum()
            # All the parts of one entry move by the same offset, from `all_parts` to the result.
            offsets = (part_stops[tile.entries] - new_stops).repeat(sizes)
            entries.append(all_parts[offsets + np.arange(len(offsets))])
            earlier_entries = bounds[-1][-1]
            bounds.append(earlier_entries + new_stops[tile.bounds[1:] - 1])
        return Sequences(list(numbers), np.concatenate(entries), np.concatenate(bounds))

    # Choosing entries and texts

    def keep_entries(self, wanted: Mask) -> Sequences:
        """Keep some of the entries of each text."""
        positions = np.flatnonzero(wanted)
        return Sequences(self.strings, self.entries[positions], positions.searchsorted(self.bounds))

    def keep_texts(self, wanted: Mask) -> Sequences:
        """Keep some of the texts."""
        sizes = np.diff(self.bounds)
        bounds = np.append(0, sizes[wanted].cumsum())
        return Sequences(self.strings, self.entries[wanted.repeat(sizes)], bounds)

    def compact(self) -> Sequences:
        """Leave out all `GLUE`, and each `GAP` that neither follows a word nor ends a text."""
        unglued = self.keep_entries(self.entries != GLUE_ENTRY)
        is_word = unglued.entries > 0
        wanted = is_word.copy()
        wanted[1:] |= is_word[:-1]
        wanted[unglued.bounds[1:] - 1] = True
        return unglued.keep_entries(wanted)

    def joined(self, sources: Ints | None) -> Sequences:
        """Join the consecutive passages that have one source. None means that nothing was cut."""
        if sources is None:
            return self
        first_passages = np.flatnonzero(np.diff(sources, prepend=-1))
        bounds = np.append(self.bounds[first_passages], self.bounds[-1])
        return Sequences(self.strings, self.entries, bounds)

    # Counting

    def lengths(self) -> Ints:
        """Count each text's entries, apart from breaks."""
        return np.add.reduceat(self.entries > 0, self.bounds[:-1], dtype=np.int32)

    def are_short(self) -> bool:
        """Tell whether most of the texts that are not empty are no longer than a sentence."""
        lengths = self.lengths()
        return bool(lengths.any() and np.median(lengths[lengths > 0]) < _SHORT_TEXT)

    def hashes(self) -> Ints:
        """Return a number per text, which its copies share. It holds in this process only."""
        by_string = np.fromiter(map(hash, self.strings), np.int64, len(self.strings))
        by_string[GAP_ENTRY] = 0
        by_tile = [
            np.add.reduceat(by_string[tile.entries], tile.bounds[:-1]) for tile in self._tiles()
        ]
        return np.concatenate(by_tile)

    def document_frequencies(self, without: Container[str]) -> dict[str, int]:
        """Count the texts that each string is in, apart from the break and those left `without`."""
        once_per_text = []
        for tile in self._tiles():
            words = tile.keep_entries(tile.entries > 0)
            _, distinct_entries, _ = _count_by_text(words.entries, words.bounds)
            once_per_text.append(distinct_entries)
        frequencies = np.bincount(np.concatenate(once_per_text)).tolist()
        return {
            string: frequency
            for string, frequency in zip(self.strings, frequencies, strict=False)
            if frequency and string not in without
        }

    def counted(self, ids: Mapping[str, int]) -> tuple[Sequences, sparse.csr_matrix]:
        """Return the texts with only the strings that have ids, and their counts: texts by ids."""
        string_ids = np.fromiter(map(ids.get, self.strings, repeat(-1)), np.int32)
        known = self.keep_entries((string_ids >= 0)[self.entries])
        rows, word_ids, counts = _count_by_text(string_ids[known.entries], known.bounds)
        indptr = rows.searchsorted(np.arange(len(known) + 1))
        shape = len(known), word_ids.max(initial=0) + 1
        return known, sparse.csr_matrix((counts.astype(np.int32), word_ids, indptr), shape)

    def tolist(self) -> list[list[str]]:
        """Return each text's strings."""
        return as_lists(np.array(self.strings, object), self.entries, self.bounds)

    def _tiles(self) -> Iterator[Sequences]:
        """Yield a few whole texts at a time."""
        first_texts = self.bounds.searchsorted(np.arange(0, self.bounds[-1], _TILE_ENTRIES))
        for first, stop in pairwise(np.union1d(first_texts, len(self))):
            bounds = self.bounds[first : stop + 1]
            yield Sequences(self.strings, self.entries[bounds[0] : bounds[-1]], bounds - bounds[0])


def _count_by_text(entries: Ints, bounds: Ints) -> tuple[Ints, Ints, Ints]:
    """Return the text, the entry and the count of each text's distinct entries, in order."""
    width = int(entries.max(initial=0)) + 1
    text_offsets = np.arange(len(bounds) - 1, dtype=np.int64) * width
    keys, counts = np.unique(text_offsets.repeat(np.diff(bounds)) + entries, return_counts=True)
    rows, distinct_entries = np.divmod(keys, width)
    return rows, distinct_entries, counts


def as_lists(objects: np.ndarray, entries: Ints, bounds: Ints) -> list[list[Any]]:
    """Return a list per text, of the objects that its entries point to."""
    return [objects.take(entries[start:stop]).tolist() for start, stop in pairwise(bounds.tolist())]
