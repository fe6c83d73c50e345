"""Where the passages of some texts are."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gensim_ot.core.arrays import Ints


class Spans(NamedTuple):
    """By passage. They are in their texts' order, and every text has at least one."""

    texts: Ints
    starts: Ints
    stops: Ints

    @classmethod
    def of(cls, by_text: Iterable[Iterable[tuple[int, int]]]) -> Spans:
        """Take each text's starts and stops."""
        rows = [(text, *span) for text, spans in enumerate(by_text) for span in spans]
        return cls(*np.array(rows, np.int64).reshape(-1, 3).T)

    @classmethod
    def whole(cls, lengths: Sequence[int]) -> Spans:
        """Make each text one passage."""
        count = len(lengths)
        return cls(np.arange(count), np.zeros(count, np.int64), np.array(lengths, np.int64))

    @property
    def num_texts(self) -> int:
        """How many texts there are."""
        return int(self.texts[-1]) + 1 if len(self.texts) else 0

    @property
    def are_cut(self) -> bool:
        """Whether any text has several passages."""
        return len(self.texts) > self.num_texts

    def pieces(self, texts: Sequence[str]) -> list[str]:
        """Return the passages themselves."""
        rows = zip(*(column.tolist() for column in self), strict=True)
        return [texts[text][start:stop] for text, start, stop in rows]

    def select(self, rows: slice) -> Spans:
        """Return the passages of some consecutive texts, which are then counted from zero."""
        texts, starts, stops = (column[rows] for column in self)
        return Spans(texts - texts[0], starts, stops)

    def take(self, texts: Sequence[int]) -> tuple[Spans, Ints]:
        """Return the passages of some texts, in that order, and where they are among these."""
        bounds = self.texts.searchsorted(np.arange(self.num_texts + 1))
        rows = np.concatenate([np.arange(bounds[text], bounds[text + 1]) for text in texts])
        numbers = np.arange(len(texts)).repeat(np.diff(bounds)[list(texts)])
        return Spans(numbers, self.starts[rows], self.stops[rows]), rows

    def followed_by(self, later: Spans) -> Spans:
        """Append the passages of more texts."""
        return Spans(*np.hstack((self, later._replace(texts=later.texts + self.num_texts))))
