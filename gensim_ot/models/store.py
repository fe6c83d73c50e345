"""Holds what a model has learned. Writers take turns; readers never wait, and never write."""

from __future__ import annotations

import operator
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from gensim_ot.models.dictionaries import followed
from gensim_ot.models.learned import Learned
from gensim_ot.models.pretrained.dictionary_vectors import followed_vectors
from gensim_ot.models.pretrained.vector_sources import VectorSource
from gensim_ot.models.state import TopicState


@dataclass(eq=False)
class View:
    """What a model has learned, in the ids that its dictionary had at one moment."""

    stored: Learned
    learned: Learned  # the same, in those ids
    mappings: tuple[Any, Any]  # a Dictionary replaces token2id or id2token when it reassigns ids
    size: int

    @cached_property
    def state(self) -> TopicState:
        """It lasts as long as the view, so that what a user writes to it stays."""
        return TopicState.of(self.learned)


class Store:
    """The one mutable part of a model's learning."""

    def __init__(self, learned: Learned | None = None) -> None:
        self.learned = learned
        self._view: View | None = None
        self._locks: dict[int, threading.RLock] = {}

    def view(self, id2word: Any, source: VectorSource | None) -> View | None:
        """Follow the dictionary to the ids that it has now. That is quick if they have stayed."""
        stored = self.learned
        if stored is None:
            return None
        mappings = getattr(id2word, "token2id", id2word), getattr(id2word, "id2token", None)
        size = len(id2word or ())
        view = self._view
        if view is None or view.stored is not stored:
            view = View(stored, _followed(stored, id2word, source), mappings, size)
        elif view.size == size and all(map(operator.is_, view.mappings, mappings)):
            return view
        else:
            learned = _followed(view.learned, id2word, source)
            if learned is view.learned:  # so the view keeps what was written to its state
                view.mappings = mappings
                view.size = size
                return view
            view = View(stored, learned, mappings, size)
        # Another thread may overwrite this with a stale view, which the next call discards.
        self._view = view
        return view

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Wait for other writers, and undo the change if the ``with`` block fails."""
        # A lock for each process, since a fork can copy one that another thread holds.
        with self._locks.setdefault(os.getpid(), threading.RLock()):
            learned = self.learned
            view = self._view
            try:
                yield
            except BaseException:
                self.learned = learned
                self._view = view
                raise
            if self.learned is not learned:
                self._view = None


def _followed(learned: Learned, id2word: Any, source: VectorSource | None) -> Learned:
    """Return the very same value if no id has changed, and no word needs a vector."""
    fit = followed(learned.fit, id2word)
    if fit.pretrained is not None:
        pretrained = followed_vectors(fit.pretrained, id2word, source)
        if pretrained is not fit.pretrained:
            fit = replace(fit, pretrained=pretrained)
    return learned if fit is learned.fit else replace(learned, fit=fit)
