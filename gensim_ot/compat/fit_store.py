"""Holds a model's fit. Writers take turns; readers never wait, and never write it."""

from __future__ import annotations

import operator
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from gensim_ot.compat.state import TopicState
from gensim_ot.compat.vector_sources import VectorSource
from gensim_ot.compat.vocabulary import followed
from gensim_ot.compat.word_vectors import followed_vectors
from gensim_ot.inference.fit import Fit


@dataclass(eq=False)
class View:
    """A stored fit, in the ids that a vocabulary had at one moment."""

    stored: Fit
    fit: Fit
    mappings: tuple[Any, Any]  # a Dictionary replaces token2id or id2token when it reassigns ids
    size: int

    @cached_property
    def state(self) -> TopicState:
        """It lasts as long as the view, so that what a user writes to it stays."""
        return TopicState.of(self.fit)


class FitStore:
    """The one mutable part of a model's learning."""

    def __init__(self, fit: Fit | None = None) -> None:
        self.fit = fit
        self._view: View | None = None
        self._locks: dict[int, threading.RLock] = {}

    def view(self, id2word: Any, source: VectorSource | None) -> View | None:
        """Return the fit in the ids that the vocabulary has now. That is quick if they stayed."""
        stored, view = self.fit, self._view
        if stored is None:
            return None
        mappings = getattr(id2word, "token2id", id2word), getattr(id2word, "id2token", None)
        size = len(id2word or ())
        if view is None or view.stored is not stored:
            latest = stored
        elif all(map(operator.is_, view.mappings, mappings)) and view.size == size:
            return view
        else:
            latest = view.fit
        # Another thread may overwrite this with a stale view, which the next call discards.
        fit = followed(latest, id2word)
        if fit.pretrained is not None:
            pretrained = followed_vectors(fit.pretrained, id2word, source)
            fit = fit if pretrained is fit.pretrained else replace(fit, pretrained=pretrained)
        if view is not None and view.stored is stored and view.fit is fit:
            view.mappings, view.size = mappings, size  # it keeps what was written to its state
        else:
            self._view = view = View(stored, fit, mappings, size)
        return view

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Wait for other writers, and put the fit back if the ``with`` block fails."""
        # By process, since a fork can copy a lock that another thread holds.
        with self._locks.setdefault(os.getpid(), threading.RLock()):
            before = self.fit, self._view
            try:
                yield
            except BaseException:
                self.fit, self._view = before
                raise
            if self.fit is not before[0]:
                self._view = None
