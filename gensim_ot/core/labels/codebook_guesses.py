"""Weak labels from a codebook, which has a sentence about each class.

`cosines` are documents by the codebook's classes, which are the first of a classifier's.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, Mask, one_hot, shares


@dataclass(frozen=True, eq=False)
class CodebookGuesses:
    """A guessed label for each document that is clearly near one class's sentence."""

    cosines: Floats
    topics: Ints  # each document's main topic
    guesses: Ints  # by document: a class, or -1

    @classmethod
    def of(cls, cosines: Floats, topics: Ints) -> CodebookGuesses:
        """Guess each class for the nearer half of the documents that are nearest to it."""
        nearest = cosines.argmax(axis=1)
        best = cosines.max(axis=1)
        guesses = np.full(len(cosines), -1)
        for label in np.unique(nearest[best > 0]):
            is_member = (nearest == label) & (best > 0)
            guesses[is_member & (best >= np.median(best[is_member]))] = label
        return cls(cosines=cosines, topics=topics, guesses=guesses)

    def covered_topics(self, num_topics: int) -> Mask:
        """Mark the topics that the codebook speaks of.

        A topic is covered if it has half the usual share of guesses. It is also covered if it
        stands out for some class half as much as a class's best topic usually does.
        """
        averaging = shares(one_hot(self.topics, num_topics).T)  # takes each topic's mean
        has_guess = self.guesses >= 0
        is_often_guessed = averaging @ has_guess >= has_guess.mean() / 2

        leads = averaging @ self.cosines - self.cosines.mean(axis=0)  # topics by classes
        usual_best_lead = np.median(leads.max(axis=0))
        stands_out = leads.max(axis=1) >= usual_best_lead / 2
        return is_often_guessed | stands_out

    def upheld_by(self, indicators: Floats, is_labelled: Mask) -> Ints:
        """Return the guesses, less a class's in any topic where labels mostly contradict them.

        `indicators` are the documents by classes, as they were labelled.
        """
        nearest = self.cosines.argmax(axis=1)
        cells = self.topics * self.cosines.shape[1] + nearest  # one for each topic and class
        has_nearest = indicators[np.arange(len(nearest)), nearest] > 0
        votes = np.where(has_nearest, 1, -1) * is_labelled
        is_contradicted = np.bincount(cells, votes)[cells] < 0
        return np.where(is_contradicted, -1, self.guesses)
