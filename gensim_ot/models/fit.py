"""Everything that a model has learned, as one value that is swapped whole."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gensim_ot.corpus.columns import Columns
from gensim_ot.solvers.base import SMALLEST_PROBABILITY, Solver, transient
from gensim_ot.support.arrays import Floats, shares

# Words that training never saw rank below all that it did. pyLDAvis cannot take an exact zero.
UNSEEN_PROBABILITY = SMALLEST_PROBABILITY / 1e4


@dataclass(eq=False)
class TopicState:
    """The part of gensim's ``LdaState`` that other libraries read and write.

    ``sstats`` is each topic times its mass. There is no prior, so ``eta`` is zero. A change takes
    effect at ``model.sync_state()``.
    """

    sstats: Floats
    eta: Floats
    numdocs: int

    def get_lambda(self) -> Floats:
        """Return the unnormalised topics."""
        return self.sstats + self.eta

    def get_Elogbeta(self) -> Floats:
        """Return the logarithms of the topics."""
        return np.log(shares(self.get_lambda()))


@dataclass(frozen=True, eq=False)
class Fit:
    """A solver, the words that its columns stand for, and the record of its training."""

    solver: Solver
    columns: Columns
    num_terms: int
    num_documents: int
    history: tuple[float, ...] = ()
    converged: bool = False
    checked: tuple[Any, int] | None = transient()  # the vocabulary that `columns` agrees with

    @cached_property
    def visible(self) -> Floats:
        """The topics over the columns, without the words that have left the vocabulary."""
        present = self.columns.present
        return self.solver.topics if present.all() else shares(self.solver.topics * present)

    @cached_property
    def topics(self) -> Floats:
        """The topics over all ids."""
        topics = self.columns.expand(self.visible, self.num_terms, UNSEEN_PROBABILITY)
        topics.flags.writeable = False
        return topics

    @property
    def mass(self) -> Floats:
        """Each topic's mass, kept above zero."""
        return np.maximum(self.solver.mass, 1e-9 * self.solver.mass.max())

    @cached_property
    def state(self) -> TopicState:
        """The topics in the form that gensim's neighbours expect."""
        sstats = (self.topics * self.mass[:, None]).astype(self.topics.dtype)
        return TopicState(sstats, np.zeros(self.num_terms, sstats.dtype), self.num_documents)
