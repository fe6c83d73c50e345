"""All that a model has learned, as one value that is replaced whole."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from gensim_ot.analysis.names import NAMING_WORDS, TopicNames
from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.labels.classifier import LabelClassifier
from gensim_ot.core.updating.recent import Recent


@dataclass(frozen=True, eq=False)
class Learned:
    """The core's `Fit`, and what users and updates have added to its topics."""

    fit: Fit
    names: TopicNames = field(default_factory=TopicNames)
    # By topic: its numbers before the latest edit or refit, if there has been one.
    origins: tuple[tuple[int, ...], ...] | None = None
    classifier: LabelClassifier | None = None  # if the user has given labels or a codebook
    recent: Recent | None = None  # the updates' evidence of new themes
    refit_advised: bool = False  # so that it is advised only once

    def renumbered(self, fit: Fit, transfer: Floats) -> Learned:
        """Take a fit whose topics have new numbers. `transfer` has new topics by old."""
        return replace(
            self,
            fit=fit,
            names=self.names.renumbered(transfer, self.fit.mass),
            origins=tuple(tuple(np.flatnonzero(row).tolist()) for row in transfer),
            classifier=self.classifier and self.classifier.renumbered(transfer),
        )

    @cached_property
    def naming_columns(self) -> list[Ints]:
        """Each topic's first few words, which stand in for a name."""
        topics = range(len(self.fit.tokens))
        return [self.fit.top_columns(topic, NAMING_WORDS) for topic in topics]
