"""Our models with a stage left out, for `agreement`."""

from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import numpy as np

from gensim_ot import OTLdaModel, StcModel
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.initialization.document_clusters import find_clusters
from gensim_ot.core.solver import Initialization, Method, Solver


@dataclass(frozen=True, eq=False, kw_only=True)
class Unmoved(Solver):
    """Topics that are the means of the start's parts."""

    tolerance, most_passes = 0.0, 0

    clusters: np.ndarray

    def memberships(self, block: Block) -> np.ndarray:
        """Keep each document in its cluster."""
        return np.eye(len(self.topics), dtype=np.float32)[self.clusters[block.positions]]


class WithoutTraining(Method):
    """Counts each topic's words straight from the initialisation."""

    def first_solver(self, data: Any, geometry: None, initial: Initialization) -> Solver:
        """Return a solver that takes no pass."""
        topics, mass = initial.mean_topics(data.rng("spare topics"))
        return Unmoved(
            topics=topics,
            mass=mass,
            frequencies=data.frequencies,
            mixed=initial.mixed,
            clusters=initial.topics,
        )


class StartAlone(StcModel):
    """A model without a method of its own."""

    def _method(self, vocabulary: Any, classes: Any) -> Method:
        return WithoutTraining()


def never_cut(*arguments: Any, **options: Any) -> OTLdaModel:
    def whole(data: Any, space: Any, count: int, seeds: None) -> Initialization:
        return Initialization(data.sample, find_clusters(data, space, count, seeds), count)

    with patch("gensim_ot.core.training.fitting.find_first_topics", whole):
        return OTLdaModel(*arguments, **options)


def one_run(*arguments: Any, **options: Any) -> OTLdaModel:
    with patch("gensim_ot.core.geometry.clustering.consensus", lambda runs, _: runs[0]):
        return OTLdaModel(*arguments, **options)
