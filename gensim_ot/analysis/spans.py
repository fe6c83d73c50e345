"""Where the passages of some texts start and stop."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gensim_ot.core.arrays import Ints


class Spans(NamedTuple):
    """The places of some passages. They are in their texts' order, and every text has some."""

    texts: Ints  # the number of each passage's text
    starts: Ints  # in characters from the start of that text
    stops: Ints

    @classmethod
    def of(cls, by_text: Iterable[Iterable[tuple[int, int]]]) -> Spans:
        """Build them from each text's starts and stops."""
        rows = [(text, start, stop) for text, spans in enumerate(by_text) for start, stop in spans]
        texts, starts, stops = np.array(rows, np.int64).reshape(-1, 3).T
        return cls(texts, starts, stops)

    @classmethod
    def whole(cls, lengths: Sequence[int]) -> Spans:
        """Make each text one passage."""
        return cls(
            texts=np.arange(len(lengths)),
            starts=np.zeros(len(lengths), np.int64),
            stops=np.array(lengths, np.int64),
        )

    @property
    def num_texts(self) -> int:
        """How many texts there are."""
        return int(self.texts[-1]) + 1 if len(self.texts) else 0

    @property
    def are_cut(self) -> bool:
        """Whether any text has several passages."""
        return len(self.texts) > self.num_texts

    @property
    def lengths(self) -> Ints:
        """Each passage's number of characters."""
        return self.stops - self.starts

    def pieces(self, texts: Sequence[str]) -> list[str]:
        """Return the passages themselves."""
        rows = zip(self.texts.tolist(), self.starts.tolist(), self.stops.tolist(), strict=True)
        return [texts[text][start:stop] for text, start, stop in rows]

    def select(self, rows: slice) -> Spans:
        """Return the passages of some consecutive texts, which are then counted from zero."""
        texts = self.texts[rows]
        return Spans(texts - texts[0], self.starts[rows], self.stops[rows])

    def take(self, texts: Sequence[int]) -> tuple[Spans, Ints]:
        """Return the passages of some texts, in that order, and where they are among these."""
        bounds = self.texts.searchsorted(np.arange(self.num_texts + 1))
        rows = np.concatenate([np.arange(bounds[text], bounds[text + 1]) for text in texts])
        passages_per_text = np.diff(bounds)[list(texts)]
        new_numbers = np.arange(len(texts)).repeat(passages_per_text)
        return Spans(new_numbers, self.starts[rows], self.stops[rows]), rows

    def followed_by(self, later: Spans) -> Spans:
        """Append the passages of more texts."""
        return Spans(
            texts=np.concatenate((self.texts, later.texts + self.num_texts)),
            starts=np.concatenate((self.starts, later.starts)),
            stops=np.concatenate((self.stops, later.stops)),
        )
