"""Our models with a stage left out, for `agreement`."""

from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import numpy as np

from gensim_ot import OTLdaModel, StcModel
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.initialization.first_topics import find_clusters
from gensim_ot.core.solver import Solver, Start


@dataclass(frozen=True, eq=False, kw_only=True)
class Unmoved(Solver):
    """Topics that are the means of the start's parts."""

    tolerance, most_passes = 0.0, 0

    clusters: np.ndarray

    def memberships(self, block: Block) -> np.ndarray:
        """Keep each document in its cluster."""
        return np.eye(len(self.topics), dtype=np.float32)[self.clusters[block.positions]]


class StartAlone(StcModel):
    """Counts each topic's words straight from the start."""

    def _start(self, data: Any, geometry: None, start: Start) -> Solver:
        topics, mass = start.mean_topics(data.rng("spare topics"))
        given = {"frequencies": data.frequencies, "mixed": start.mixed, "clusters": start.topics}
        return Unmoved(topics=topics, mass=mass, **given)


def never_cut(*arguments: Any, **options: Any) -> OTLdaModel:
    def whole(data: Any, space: Any, count: int, seeds: None) -> Start:
        return Start(data.sample, find_clusters(data, space, count, seeds), count)

    with patch("gensim_ot.core.training.fitting.find_start", whole):
        return OTLdaModel(*arguments, **options)


def one_run(*arguments: Any, **options: Any) -> OTLdaModel:
    with patch(
        "gensim_ot.core.initialization.document_clusters.consensus", lambda runs, _: runs[0]
    ):
        return OTLdaModel(*arguments, **options)
